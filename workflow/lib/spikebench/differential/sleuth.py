"""sleuth (Pimentel et al. 2017) and, with a log-ratio normalization, sleuth-ALR (McGee et al.)."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from scipy.special import chdtrc, ndtr

from spikebench.core.arrays import Floats, Mask
from spikebench.core.count_data import CountData, compute_rates
from spikebench.core.design import Design
from spikebench.core.errors import MethodError
from spikebench.core.result import Result, adjust_pvalues
from spikebench.core.scale import Scale, center_factors
from spikebench.stats.inferential_variance import ScaledBootstraps, compute_log_variances
from spikebench.stats.linear import LinearFit, fit_least_squares
from spikebench.stats.smoothing import fit_loess
from spikebench.stats.zeros import compute_positive_geometric_mean, impute_zeros

BIN_COUNT = 100
MIN_FEATURE_COUNT = 8


def run_sleuth(
    data: CountData,
    design: Design,
    scale: Scale,
    unit: Literal["tpm", "counts"] | None = None,
    imputation: Literal["multiplicative", "additive"] | None = None,
    delta: PositiveFloat | None = None,
    denominator_variance: bool = False,
) -> dict[str, Result]:
    """Run the Wald test and the likelihood-ratio test. sleuth has no fold-change threshold."""
    log_ratio = scale.denominator is not None
    tpm = (unit or ("tpm" if log_ratio else "counts")) == "tpm"
    logs, inferential = _compute_logs_and_variances(
        data,
        scale,
        tpm,
        imputation or ("multiplicative" if log_ratio else "additive"),
        delta or (0.01 * data.tpm_inflation if tpm and log_ratio else 0.5),
        denominator_variance,
    )
    is_tested = np.ones(len(logs), bool)
    if scale.denominator is not None and scale.denominator.sum() == 1:
        is_tested = ~scale.denominator
    logs, inferential = logs[is_tested], inferential[is_tested]
    if design.residual_df < 1 or len(logs) < MIN_FEATURE_COUNT:
        raise MethodError(f"sleuth needs replicates, and at least {MIN_FEATURE_COUNT} features")

    full, variance = _fit_model(logs, inferential, design.matrix)
    reduced, reduced_variance = _fit_model(logs, inferential, design.reduced)
    change = full.coefficients[:, -1]
    se = np.sqrt(variance * full.unscaled_variance)
    deviance = logs.shape[1] * np.log(reduced_variance / variance)
    deviance += reduced.rss / reduced_variance - full.rss / variance

    def expand(values: Floats) -> Floats:
        expanded = np.full(len(is_tested), np.nan)
        expanded[is_tested] = values
        return expanded

    log2fc = expand(change / np.log(2))
    log2_se = expand(se / np.log(2))
    wald = expand(2 * ndtr(-np.abs(change / se)))
    lrt = expand(chdtrc(1, np.maximum(deviance, 0)))
    return {
        "wald": Result(log2fc, wald, adjust_pvalues(wald), log2_se, df=np.inf),
        "lrt": Result(log2fc, lrt, adjust_pvalues(lrt), log2_se),
    }


def _compute_logs_and_variances(
    data: CountData,
    scale: Scale,
    tpm: bool,
    imputation: str,
    delta: float,
    denominator_variance: bool,
) -> tuple[Floats, Floats]:
    """Return the normalized natural logarithms, and each feature's mean bootstrap variance.

    Size factors are applied before zeros are imputed, and a denominator after.
    """
    observed, factors = data.tpm if tpm else data.counts, np.ones(len(data.samples))
    if scale.denominator is None:
        factors = scale.size_factors
        if tpm:
            assert data.rate_totals is not None
            factors = center_factors(factors / data.rate_totals)
    logs = np.log(impute_zeros(observed / factors, delta, imputation))
    if scale.denominator is not None and denominator_variance:
        logs -= logs[scale.denominator].mean(axis=0)
    elif scale.denominator is not None:
        logs -= np.log(compute_positive_geometric_mean(observed[scale.denominator]))
    if scale.denominator_amounts is not None:
        logs += np.log(scale.denominator_amounts)
    denominator = scale.denominator if denominator_variance else None
    variances = [
        compute_log_variances(
            _scale_bootstraps(data, sample, tpm, factor), delta, imputation, denominator
        )
        for sample, factor in enumerate(factors)
    ]
    return logs, np.mean(variances, axis=0)


def _scale_bootstraps(data: CountData, sample: int, tpm: bool, factor: float) -> ScaledBootstraps:
    """Return the bootstraps of `sample`, as counts or as TPM, divided by `factor`."""
    assert data.bootstraps and data.effective_lengths is not None
    replicates = data.bootstraps[sample]
    row_factors, column_factors = map(np.ones, replicates.counts.shape)
    if tpm:
        row_factors = compute_rates(np.array(1e6), data.effective_lengths[:, sample])
        column_factors = 1 / replicates.rate_totals
    arrays = replicates.counts, row_factors, column_factors / factor
    return ScaledBootstraps(*(np.require(array, np.float32, ["C", "W"]) for array in arrays))


def _fit_model(logs: Floats, inferential: Floats, matrix: Floats) -> tuple[LinearFit, Floats]:
    """Return a linear fit and the variances, whose biological part is at least the trend."""
    fit = fit_least_squares(logs, matrix)
    means = logs.mean(axis=1)
    biological = np.maximum(fit.variance - inferential, 0)
    is_typical = _select_interquartile_variances(means, biological)
    if len(np.unique(means[is_typical])) < MIN_FEATURE_COUNT:
        raise MethodError(f"{len(means)} features are too few to fit sleuth's variance trend")
    trend = fit_loess(means[is_typical], biological[is_typical] ** 0.25)(means) ** 4
    return fit, np.maximum(trend, biological) + inferential


def _select_interquartile_variances(means: Floats, variances: Floats) -> Mask:
    """Select the interquartile range of the positive `variances` in each bin of `means`."""
    _, inverse, ties = np.unique(means, return_inverse=True, return_counts=True)
    ranks = np.cumsum(ties)[inverse] / len(means)
    # A rank can lie exactly on an edge, so the edges are computed in R's order of operations.
    edges = ranks.min() + np.arange(1, BIN_COUNT) * ((ranks.max() - ranks.min()) / BIN_COUNT)
    bins = np.searchsorted(edges, ranks)
    positive = pd.Series(np.where(variances > 0, variances, np.nan)).groupby(bins)
    quantile_levels = positive.rank(method="max", pct=True)
    return (quantile_levels.between(0.25, 0.75) | (positive.transform("count") == 0)).to_numpy()
