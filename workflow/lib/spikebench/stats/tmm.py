"""The trimmed mean of M-values (Robinson and Oshlack 2010), with edgeR's defaults."""

import numpy as np

from spikebench.core.arrays import Floats, Mask
from spikebench.core.scale import center_factors

RATIO_TRIM, ABUNDANCE_TRIM = 0.3, 0.05


def compute_tmm_library_sizes(counts: Floats) -> Floats:
    """Return effective library sizes: each column's sum times its TMM factor.

    `counts` has shape (feature_count, sample_count).
    """
    samples = np.ascontiguousarray(counts[counts.any(axis=1)].T)
    totals = samples.sum(axis=1)
    quartiles = np.quantile(samples, 0.75, axis=1) / totals
    if np.median(quartiles) > 0:
        reference = np.abs(quartiles - quartiles.mean()).argmin()
    else:
        reference = np.sqrt(samples).sum(axis=1).argmax()
    return totals * center_factors(
        np.array([_compute_tmm_factor(sample, samples[reference]) for sample in samples])
    )


def _compute_tmm_factor(sample: Floats, reference: Floats) -> float:
    is_positive = (sample > 0) & (reference > 0)
    proportions = sample[is_positive] / sample.sum(), reference[is_positive] / reference.sum()
    ratios = np.log2(proportions[0] / proportions[1])
    if not (np.abs(ratios) >= 1e-6).any():
        return 1
    abundances = np.log2(proportions[0]) + np.log2(proportions[1])
    kept = _select_untrimmed(ratios, RATIO_TRIM) & _select_untrimmed(abundances, ABUNDANCE_TRIM)
    variances = (1 - proportions[0]) / sample[is_positive] + (1 - proportions[1]) / reference[
        is_positive
    ]
    return 2 ** np.average(ratios[kept], weights=1 / variances[kept]) if kept.any() else 1


def _select_untrimmed(values: Floats, trim_fraction: float) -> Mask:
    """Return a mask of the `values` that remain after trimming `trim_fraction` from each end.

    Ties are kept or trimmed together, by their average rank.
    """
    ordered, trim_count = np.sort(values), int(trim_fraction * len(values))
    limits = ordered[[trim_count, -1 - trim_count]]
    ranks = (np.searchsorted(ordered, limits) + np.searchsorted(ordered, limits, "right") - 1) / 2
    above = values >= limits[0] if ranks[0] >= trim_count else values > limits[0]
    below = values <= limits[1] if ranks[1] <= len(values) - 1 - trim_count else values < limits[1]
    return above & below
