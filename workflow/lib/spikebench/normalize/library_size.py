"""The library size, alone or with one of edgeR's corrections."""

import numpy as np

from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.scale import Scale, center_factors
from spikebench.normalize.checks import require_positive
from spikebench.stats.tmm import compute_tmm_library_sizes


def compute_total_scale(data: CountData, design: Design) -> Scale:
    """Scale by each sample's total count."""
    totals = data.rounded_counts.sum(axis=0)
    return Scale(center_factors(totals), totals**-0.5, estimator="total")


def compute_upper_quartile_scale(data: CountData, design: Design) -> Scale:
    """Scale by the 75th percentile of the detected features (Bullard et al. 2010)."""
    counts = data.rounded_counts
    quartiles = np.quantile(counts[counts.any(axis=1)], 0.75, axis=0)
    return Scale(
        center_factors(
            require_positive(quartiles, data, "has an upper quartile of 0; try poscounts")
        )
    )


def compute_tmm_scale(data: CountData, design: Design) -> Scale:
    """Scale by the trimmed mean of M-values (Robinson and Oshlack 2010)."""
    return Scale(center_factors(compute_tmm_library_sizes(data.rounded_counts)), estimator="tmm")
