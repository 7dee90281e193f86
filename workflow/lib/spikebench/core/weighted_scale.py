"""Estimate each sample's scale against the samples' average profile."""

import numpy as np

from spikebench.core.arrays import Floats
from spikebench.core.scale import center_factors

TYPICAL_DISPERSION = 0.1
MAX_FEATURES = 20_000
"""More features add time, and no precision that a test could use."""


def estimate_weighted_scale(counts: Floats) -> Floats:
    """Estimate each sample's precision-weighted mean ratio to the average profile.

    `counts` has shape (feature_count, sample_count). Outlying ratios are capped. Unlike a total,
    the estimate does not depend on the few largest counts, and it is more efficient than a median.
    All samples get the same weights, so that replicates stay comparable at any depth, even where
    the profile fits their group badly.
    """
    counts = _select_top_features(counts)
    factors = center_factors(counts.sum(axis=0))
    for _ in range(4):
        means = (counts / factors).mean(axis=1, keepdims=True)
        expected = means * factors
        ratios = np.minimum(counts / expected, 1 + 4 * np.sqrt(1 / expected + TYPICAL_DISPERSION))
        weights = 1 / (1 / means[:, 0] + TYPICAL_DISPERSION)
        factors = center_factors(factors * (weights @ ratios))
    return factors


def _select_top_features(counts: Floats) -> Floats:
    """Return the non-zero rows of `counts` with the `MAX_FEATURES` largest totals, and ties."""
    totals = counts.sum(axis=1)
    minimum = np.sort(totals)[-MAX_FEATURES:][0]
    return counts[(totals > 0) & (totals >= minimum)]
