"""edgeR's quasi-likelihood fits."""

import math

import numpy as np
from edgepython import WLEB, squeeze_var
from edgepython.limma_port import choose_lowess_span

from spikebench.core.arrays import Floats
from spikebench.core.errors import MethodError
from spikebench.stats.deviance_moments import compute_deviance_moments
from spikebench.stats.edger import EdgerFit
from spikebench.stats.edger_dispersions import (
    estimate_cox_reid_dispersion,
    select_informative_features,
)
from spikebench.stats.edger_model import EdgerModel
from spikebench.stats.interpolant import maximize_interpolant
from spikebench.stats.negative_binomial import compute_leverages_and_variances
from spikebench.stats.smoothing import fit_lowess
from spikebench.stats.sparse_design import allocate_workspace

MAX_DISPERSION = 4


def fit_legacy_quasi_likelihood(model: EdgerModel) -> EdgerFit:
    """Fit as edgeR 3's `estimateDisp` and `glmQLFit` do (Lund et al. 2012)."""
    trend, abundances = _fit_smooth_trend(model)
    means, df = model.predict_means(model.fit_coefficients(trend)), np.zeros(len(trend))
    for rows, submodel in model.split_by_fitted_zeros(means):
        df[rows] = submodel.residual_df
    deviance = model.compute_unit_deviances(means, trend).sum(axis=1)
    return EdgerFit(
        model,
        trend,
        *_moderate_variances(model, deviance, df, abundances, True),
        poisson_bound=True,
    )


def fit_quasi_likelihood(model: EdgerModel, from_trend: bool = False) -> EdgerFit:
    """Fit as edgeR 4's `glmQLFit` does (Chen et al. 2025).

    All features get the dispersion of the most abundant ones. With `from_trend`, that comes from
    `estimateDisp`.
    """
    select_informative_features(model)
    if from_trend:
        trend, abundances = _fit_smooth_trend(model)
        dispersion = min(trend[_select_most_abundant(abundances, 0.1)].mean(), MAX_DISPERSION)
    else:
        abundances = model.compute_log2_cpm()
        size = len(abundances) * math.sqrt(model.residual_df)
        fraction = choose_lowess_span(size, small_n=20, min_span=0.02)
        dispersion = estimate_cox_reid_dispersion(
            model.select_rows(_select_most_abundant(abundances, fraction))
        )
    means = model.predict_means(model.fit_coefficients(dispersion))
    average_variance = 1.0
    for _ in range(2):
        deviance, df = _compute_adjusted_deviance(model, means, dispersion, average_variance)
        average_variance = _estimate_average_variance(deviance, df, abundances)
    means = model.predict_means(model.fit_coefficients(dispersion / average_variance))
    deviance, df = _compute_adjusted_deviance(model, means, dispersion, average_variance)
    return EdgerFit(
        model,
        dispersion / average_variance,
        *_moderate_variances(model, deviance, df, abundances, False),
    )


def _fit_smooth_trend(model: EdgerModel) -> tuple[Floats, Floats]:
    """Return the trend of locally averaged likelihoods, and the abundances: `estimateDisp`."""
    is_informative = select_informative_features(model)
    informative_model = model.select_rows(is_informative)
    grid = np.linspace(-10, 10, 21)
    likelihoods = np.zeros((is_informative.sum(), len(grid)))
    for rows, submodel in informative_model.split_by_fitted_zeros(
        informative_model.predict_means(informative_model.fit_coefficients(0.05))
    ):
        likelihoods[rows] = np.column_stack(
            [submodel.compute_likelihoods(0.1 * 2**step) for step in grid]
        )
    abundances = model.compute_log2_cpm(
        0.1 * 2 ** maximize_interpolant(grid, likelihoods.sum(axis=0, keepdims=True))[0]
    )
    steps = WLEB(
        grid, likelihoods, covariate=abundances[is_informative], legacy_span=True, individual=False
    )["trend"]
    trend = np.full(len(is_informative), steps[abundances[is_informative].argmin()])
    trend[is_informative] = steps
    return 0.1 * 2**trend, abundances


def _select_most_abundant(abundances: Floats, fraction: float) -> np.ndarray:
    """Return the indices of the largest `fraction` of `abundances`, in descending order."""
    return np.argsort(-abundances, kind="stable")[: math.ceil(fraction * len(abundances))]


def _compute_adjusted_deviance(
    model: EdgerModel, means: Floats, dispersion: float, average_variance: float
) -> tuple[Floats, Floats]:
    """Return the deviances and degrees of freedom, adjusted to be chi-square at small counts."""
    design, leverages = model.simplest_design, np.empty(means.shape)
    weights = means / (1 + means * dispersion / average_variance)
    compute_leverages_and_variances(
        weights, design, 1e-30, allocate_workspace(design), leverages, np.empty(len(means))
    )
    residual_fractions = np.where(leverages < 1 - 1e-4, 1 - leverages, 0)
    multipliers, unit_df = compute_deviance_moments(means, dispersion, average_variance)
    deviances = model.compute_unit_deviances(means, dispersion / average_variance)
    return (deviances * multipliers).sum(axis=1, where=residual_fractions > 0), (
        residual_fractions * unit_df
    ).sum(axis=1)


def _estimate_average_variance(deviance: Floats, df: Floats, abundances: Floats) -> float:
    """Return the 90th percentile of the quasi-dispersion trend, and at least 1."""
    is_replicated = _select_replicated(df)
    trend = fit_lowess(
        abundances[is_replicated], (deviance[is_replicated] / df[is_replicated]) ** 0.25, span=0.5
    )
    return max(float(np.quantile(trend(abundances[is_replicated]), 0.9)), 1.0) ** 4


def _moderate_variances(
    model: EdgerModel, deviance: Floats, df: Floats, abundances: Floats, legacy: bool
) -> tuple[Floats, Floats]:
    """Return the posterior quasi-dispersions, and their total degrees of freedom."""
    variances = deviance / np.where(_select_replicated(df), df, np.inf)
    if np.count_nonzero(variances > 1e-8) < 3:
        raise MethodError("the replicates do not differ, so there is no variance to estimate")
    if not legacy and np.quantile(df, 0.75) < 0.01:
        raise MethodError("three quarters of the features have no reads; filter them out")
    moderated = squeeze_var(variances, df, abundances, legacy=legacy)
    return moderated["var_post"], np.minimum(
        df + moderated["df_prior"], model.residual_df * len(df)
    )


def _select_replicated(df: Floats) -> np.ndarray:
    """Return a mask of the features with residual `df`. Raise `MethodError` for fewer than 3."""
    if np.count_nonzero(is_replicated := df >= 1e-4) < 3:
        raise MethodError("too few features have reads in a group with replicates")
    return is_replicated
