"""Find the samples whose controls failed, and those that contradict their replicates."""

import numpy as np

from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.stats.robust_contrast import RANK_TOLERANCE, compute_basis, compute_leverages

MIN_READS, MIN_READ_FRACTION = 20, 0.02
"""Controls are absent below both: a count, and a fraction of the samples' upper quartile."""
STRAY_FOLD, MAX_STRAY_RATIO = 500, 1e-3
"""Control reads are stray, as from index hopping, if their ratio to the endogenous reads is
`STRAY_FOLD` times below the second highest sample's, and below `MAX_STRAY_RATIO`."""
OUTLIER_FOLD, OUTLIER_SD = 4, 5
"""An outlier exceeds both: a fold from its prediction, and the other samples' deviations."""
EXTREME_FOLD = 20
"""Beyond this fold `OUTLIER_SD` does not apply, since a second outlier inflates the deviation."""
MIN_REPLICATES, DECISIVE_REPLICATES = 2, 5
"""Other replicates that are needed to exclude an outlier, and to do so whatever its direction."""


def find_absent_controls(control_reads: Floats, endogenous_reads: Floats) -> Mask:
    """Return a mask of the samples whose control reads are absent, negligible or stray."""
    minimum = min(MIN_READS, MIN_READ_FRACTION * np.quantile(control_reads, 0.75))
    ratios = control_reads / endogenous_reads
    stray_ratio = min(np.sort(ratios)[-2:][0] / STRAY_FOLD, MAX_STRAY_RATIO)
    return (control_reads == 0) | (control_reads < minimum) | (ratios < stray_ratio)


def find_outliers(log2_ratios: Floats, matrix: Floats, groups: Integers) -> tuple[Mask, Mask]:
    """Flag the outliers that may be excluded, and the groups whose contradiction is unresolved.

    `log2_ratios` is each sample's endogenous RNA per control. Both masks are by sample.
    """
    excluded, contradictory = np.zeros((2, len(groups)), bool)
    while True:
        indices = np.flatnonzero(~(excluded | contradictory))
        outlier = _find_worst_outlier(log2_ratios[indices], matrix[indices], groups[indices])
        if outlier is None:
            return excluded, contradictory
        index, prediction = outlier
        if _is_excludable(index, prediction, log2_ratios[indices], groups[indices]):
            excluded[indices[index]] = True
        else:
            # The group's earlier exclusions rested on a majority that is now in doubt.
            contradictory |= groups == groups[indices[index]]
            excluded &= ~contradictory


def _find_worst_outlier(
    log2_ratios: Floats, matrix: Floats, groups: Integers
) -> tuple[int, float] | None:
    """Find the sample with the largest studentized residual, if it is an outlier.

    Return its index and its leave-one-out prediction.
    """
    if len(groups) < 3:
        return None
    basis = compute_basis(matrix)
    df = len(basis) - basis.shape[1]
    if df < 2:
        return None
    residuals = log2_ratios - basis @ (basis.T @ log2_ratios)
    complements = np.maximum(1 - compute_leverages(basis), RANK_TOLERANCE)
    explained = residuals**2 / complements
    # The two samples of a pair tie. The one that is further from its group is the outlier.
    index = int(
        max(
            np.flatnonzero(np.isclose(explained, explained.max())),
            key=lambda tied: abs(
                log2_ratios[tied] - np.median(log2_ratios[groups == groups[tied]])
            ),
        )
    )
    other_variance = max(residuals @ residuals - explained[index], 0) / (df - 1)
    is_significant = explained[index] > OUTLIER_SD**2 * other_variance
    error = residuals[index] / complements[index]
    if abs(error) <= np.log2(OUTLIER_FOLD if is_significant else EXTREME_FOLD):
        return None
    return index, log2_ratios[index] - error


def _is_excludable(index: int, prediction: float, log2_ratios: Floats, groups: Integers) -> bool:
    """Return whether the error lies in the outlier at `index` rather than in its replicates.

    An outlier that is nearer to another group than its replicates are may be the one good sample
    of its group. Excluding it would enlarge a shift and narrow its interval.
    """
    replicate_count = np.count_nonzero(groups == groups[index]) - 1
    levels = np.array(
        [np.median(log2_ratios[groups == group]) for group in set(groups) - {groups[index]}]
    )
    enlarges_shift = np.any(np.abs(log2_ratios[index] - levels) < np.abs(prediction - levels))
    return bool(replicate_count >= (DECISIVE_REPLICATES if enlarges_shift else MIN_REPLICATES))
