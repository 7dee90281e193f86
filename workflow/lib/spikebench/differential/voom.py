"""limma-voom (Law et al. 2014) with moderated t-statistics (Smyth 2004)."""

import numpy as np

from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.errors import MethodError
from spikebench.core.result import Result, adjust_pvalues, compute_wald_pvalues
from spikebench.core.scale import Scale, compute_library_sizes
from spikebench.stats.linear import fit_least_squares
from spikebench.stats.moderation import moderate_variances
from spikebench.stats.smoothing import fit_lowess


def run_voom(data: CountData, design: Design, scale: Scale, log2_threshold: float = 0) -> Result:
    """Run the moderated t-test or, with `log2_threshold`, limma's `treat`."""
    counts = data.rounded_counts
    log_sizes = np.log2(compute_library_sizes(counts, scale.factors) + 1)
    log_proportions = np.log2(counts + 0.5) - log_sizes

    unweighted = fit_least_squares(log_proportions, design.matrix)
    has_reads = counts.any(axis=1)
    if unweighted.df < 1 or np.count_nonzero(unweighted.rss[has_reads] > 1e-12) < 3:
        raise MethodError("voom needs at least 3 features that vary between replicates")
    mean_log_counts = log_proportions.mean(axis=1) + log_sizes.mean()
    trend = fit_lowess(mean_log_counts[has_reads], unweighted.variance[has_reads] ** 0.25, span=0.5)
    weights = trend(unweighted.coefficients @ design.matrix.T + log_sizes)
    if not (weights > 0).all():
        raise MethodError("too many features do not vary between replicates to fit voom's trend")
    weights = np.reciprocal(np.square(np.square(weights, out=weights), out=weights), out=weights)

    fit = fit_least_squares(log_proportions, design.matrix, weights)
    variances, prior_df = moderate_variances(fit.variance, fit.df)
    df = min(fit.df + prior_df, fit.df * len(counts))
    log2fc = fit.coefficients[:, -1]
    se = np.sqrt(variances * fit.unscaled_variance)
    pvalues = compute_wald_pvalues(log2fc, se, df, log2_threshold)
    return Result(log2fc, pvalues, adjust_pvalues(pvalues), se, df=df)
