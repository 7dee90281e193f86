"""The change of the median feature, and the scale under which it has none."""

import numpy as np

from spikebench.core.arrays import Floats
from spikebench.core.count_data import CountData
from spikebench.core.scale import center_factors
from spikebench.stats.linear import fit_least_squares


def compute_median_changes(counts: Floats, factors: Floats, matrix: Floats) -> Floats:
    """Compute the median feature's log2 fold change under `factors`, for each coefficient."""
    logs = np.log2(counts + 0.5 * factors) - np.log2(factors)
    return np.median(fit_least_squares(logs, matrix).coefficients, axis=0)


def compute_relative_factors(data: CountData, matrix: Floats) -> Floats:
    """Compute factors under which the median feature does not change with the last coefficient."""
    counts, factors = data.endogenous_counts, data.endogenous_scale
    return center_factors(
        factors * 2 ** (compute_median_changes(counts, factors, matrix)[-1] * matrix[:, -1])
    )
