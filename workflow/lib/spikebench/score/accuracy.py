"""The accuracy of a method's p-values, fold changes and ranking, at no particular q-value."""

import numpy as np
from scipy.special import stdtrit

from spikebench.core.arrays import Floats
from spikebench.core.result import Result
from spikebench.score.calls import FDR_THRESHOLD, CumulativeCalls

MAX_FALSE_POSITIVE_RATE = 0.1
MEASURES = ["null_p_below_0.05", "null_ks", "bias", "rmse", "coverage", "partial_auc"]


def measure_accuracy(result: Result, truth: Floats, ranking: CumulativeCalls) -> dict[str, float]:
    """Compare `result` with `truth`, the true log2 fold changes. An undefined measure is NaN."""
    null_pvalues = np.sort(result.pvalue[(truth == 0) & ~np.isnan(result.pvalue)])
    errors = result.log2fc - truth
    is_finite = np.isfinite(errors)
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "null_p_below_0.05": np.sum(null_pvalues < 0.05) / np.float64(len(null_pvalues)),
            "null_ks": _compute_ks_statistic(null_pvalues),
            "bias": errors[is_finite].sum() / is_finite.sum(),
            "rmse": np.sqrt((errors[is_finite] ** 2).sum() / is_finite.sum()),
            "coverage": _compute_coverage(result, errors),
            "partial_auc": _compute_partial_auc(ranking, truth),
            "sensitivity_at_true_fdr": _compute_oracle_sensitivity(ranking, truth),
        }


def _compute_ks_statistic(sorted_pvalues: Floats) -> float:
    """Return the Kolmogorov-Smirnov distance from the uniform distribution."""
    if not len(sorted_pvalues):
        return np.nan
    gaps = np.arange(1, len(sorted_pvalues) + 1) / len(sorted_pvalues) - sorted_pvalues
    return max(gaps.max(), (1 / len(sorted_pvalues) - gaps).max())


def _compute_coverage(result: Result, errors: Floats) -> float:
    """Return the fraction of the 95% intervals that contain the true fold change."""
    if result.se is None or np.isnan(result.se).all():
        return np.nan
    inverse_df = np.nan_to_num(1 / np.asarray(np.inf if result.df is None else result.df))
    quantiles = np.interp(inverse_df, _INVERSE_DF, _QUANTILES)
    scores = np.abs(errors) / (quantiles * result.se)
    return np.sum(scores <= 1) / np.sum(~np.isnan(scores))


def _compute_partial_auc(ranking: CumulativeCalls, truth: Floats) -> float:
    """Return the mean signed sensitivity up to `MAX_FALSE_POSITIVE_RATE`."""
    changed = np.count_nonzero(truth)
    if changed in (0, len(truth)):
        return np.nan
    rates = (ranking.calls - ranking.changed) / (len(truth) - changed)
    steps = (np.arange(200) + 0.5) / 200 * MAX_FALSE_POSITIVE_RATE
    return np.interp(steps, rates, ranking.correct / changed).mean()


def _compute_oracle_sensitivity(ranking: CumulativeCalls, truth: Floats) -> float:
    """Return the highest signed sensitivity of any cutoff that controls the true FDR."""
    controls_fdr = ranking.calls - ranking.correct <= FDR_THRESHOLD * ranking.calls
    return ranking.correct[controls_fdr].max() / np.float64(np.count_nonzero(truth))


# Student's quantile is smooth in 1 / df, and far too slow to compute for every feature.
_INVERSE_DF = np.linspace(0, 1, 401)
_QUANTILES = stdtrit(1 / np.maximum(_INVERSE_DF, 1e-9), 0.975)
