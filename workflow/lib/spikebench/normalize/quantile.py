"""Quantile normalization (Bolstad et al. 2003), with ties treated as limma treats them."""

import numpy as np

from spikebench.core.arrays import Floats
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.scale import Scale, center_factors


def compute_quantile_scale(data: CountData, design: Design) -> Scale:
    """Normalize quantiles, then restore each depth, so that count models see the precision."""
    depths = center_factors(data.rounded_counts.sum(axis=0))
    return Scale(depths, counts=normalize_quantiles(data.rounded_counts) * depths)


def normalize_quantiles(counts: Floats) -> Floats:
    """Give every column of `counts` the mean distribution. Ties take their mean rank."""
    mean_quantiles, columns = np.sort(counts.T).mean(axis=0), []
    for sample in counts.T:
        _, value_indices, ties = np.unique(sample, return_inverse=True, return_counts=True)
        ranks = np.cumsum(ties) - (ties + 1) / 2
        columns.append(np.interp(ranks, np.arange(len(counts)), mean_quantiles)[value_indices])
    return np.column_stack(columns)
