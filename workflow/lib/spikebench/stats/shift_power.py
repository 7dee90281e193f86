"""The probability that spike-ins show a global shift of a given size."""

import numpy as np
from scipy.special import chdtri, ndtr, stdtrit

from spikebench.core.arrays import Floats
from spikebench.core.weighted_scale import TYPICAL_DISPERSION
from spikebench.stats.heterogeneity import Heterogeneity
from spikebench.stats.shift_fit import add_heterogeneity

QUANTILE_COUNT = 40
"""The number of quantiles of each group's estimated variance, over which power is averaged."""


def compute_counting_variance(control_means: Floats) -> float:
    """Compute the Poisson variance of the natural logarithm of a weighted scale."""
    means = control_means[control_means > 0]
    weights = 1 / (1 / means + TYPICAL_DISPERSION)
    return float((weights**2 / means).sum() / weights.sum() ** 2)


def compute_shift_power(
    fold: float, group_variances: Floats, replicates: int, heterogeneity: Heterogeneity
) -> float:
    """Compute the probability that the 95% interval of `fit_shift` is on the side of `fold`.

    `group_variances` holds each group's variance, between replicates, of the natural logarithm of
    endogenous RNA per control. Each group has `replicates` samples.
    """
    variances, df = group_variances / np.log(2) ** 2 / replicates, replicates - 1
    ratios = chdtri(df, (np.arange(QUANTILE_COUNT) + 0.5) / QUANTILE_COUNT) / df
    first, second = np.meshgrid(variances[0] * ratios, variances[1] * ratios)
    welch_df = df * (first + second) ** 2 / (first**2 + second**2)
    estimated_variance, total_df = add_heterogeneity(first + second, welch_df, heterogeneity)
    true_variance, _ = add_heterogeneity(variances.sum(), np.inf, heterogeneity)
    half_widths = np.sqrt(estimated_variance) * stdtrit(total_df, 0.975)
    return float(ndtr((abs(np.log2(fold)) - half_widths) / np.sqrt(true_variance)).mean())
