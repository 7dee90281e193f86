"""Quantifying samples from their true counts and a calibration."""

from functools import partial

import numpy as np
import pandas as pd

from spikebench.core.arrays import Floats, Floats32, Integers
from spikebench.core.estimates import Estimates
from spikebench.quantify.classes import em
from spikebench.quantify.classes.calibration import Calibration
from spikebench.reference.fragments import compute_truncated_means
from spikebench.runtime.kernels import define_kernel

MAX_MEASURED_FRAGMENTS = 10_000
"""kallisto takes its effective lengths from this many pairs."""
STEPS_PER_SD, STEPS_PER_VALUE = 8, 16
"""Bootstraps are rounded at least this finely."""
_EXPONENT_MASK = 0x7F800000


def quantify_counts(
    calibration: Calibration,
    features: pd.Index,
    lengths: Integers,
    counts: Integers,
    bootstrap_count: int,
    seeds: list[int],
) -> list[Estimates]:
    """Simulate kallisto's result for each column of the true `counts` (transcripts x samples)."""
    class_columns, length_columns = [], []
    for column, seed in zip(counts.T, seeds, strict=True):
        rng = np.random.default_rng(seed)
        class_columns.append(draw_classes(calibration, column, rng))
        length_columns.append(_draw_effective_lengths(calibration, lengths, column.sum(), rng))
    estimates, rounds = em.estimate(
        calibration.classes, np.column_stack(class_columns), np.column_stack(length_columns)
    )

    def compute_bootstraps(sample: int) -> Floats32:
        rng = np.random.default_rng([seeds[sample], 1])
        inputs = class_columns[sample], length_columns[sample], rounds[sample]
        replicates = em.bootstrap(calibration.classes, *inputs, bootstrap_count, rng)
        round_bootstraps(replicates)
        return replicates

    return [
        Estimates(
            features,
            estimates[:, sample],
            lengths.astype(float),
            length_columns[sample],
            partial(compute_bootstraps, sample) if bootstrap_count > 1 else None,
        )
        for sample in range(len(seeds))
    ]


def draw_classes(calibration: Calibration, counts: Integers, rng: np.random.Generator) -> Integers:
    """Draw each transcript's reads into its classes, and return the count of each class.

    The multinomial is drawn as a binary tree of binomials, one level for all transcripts at a time.
    """
    if counts[calibration.read_counts == 0].any():
        raise ValueError("`counts` is positive for a transcript without calibration reads")
    outcomes = calibration.outcomes
    cumulative = np.concatenate([[0], np.cumsum(outcomes.data)])
    starts, ends = outcomes.indptr[:-1], outcomes.indptr[1:]
    aligned = (cumulative[ends] - cumulative[starts]) / np.maximum(calibration.read_counts, 1)
    counts = rng.binomial(counts, aligned)
    entry_counts = np.zeros(outcomes.nnz)
    while len(counts):
        leaves = np.flatnonzero(ends - starts == 1)
        entry_counts[starts[leaves]] = counts[leaves]
        branches = np.flatnonzero((ends - starts > 1) & (counts > 0))
        starts, ends, counts = starts[branches], ends[branches], counts[branches]
        middles, offsets = (starts + ends) // 2, cumulative[starts]
        left = rng.binomial(counts, (cumulative[middles] - offsets) / (cumulative[ends] - offsets))
        starts = np.concatenate([starts, middles])
        ends = np.concatenate([middles, ends])
        counts = np.concatenate([left, counts - left])
    return np.bincount(outcomes.indices, entry_counts, outcomes.shape[1]).astype(np.int64)


@define_kernel(fastmath={"reassoc"})
def round_bootstraps(replicates: Floats32) -> None:
    """Round in place to multiples of a power of two, which compress to a third of the size.

    That changes their variance, and that of their logarithms, by about 1%.
    """
    for values in replicates:
        total = square_total = 0.0
        for column in range(len(values)):
            total += values[column]
            square_total += np.float64(values[column]) ** 2
        variance = square_total / len(values) - (total / len(values)) ** 2
        max_step = np.float32(max(variance, em.ZERO_THRESHOLD**2) ** 0.5 / STEPS_PER_SD)
        for column in range(len(values) if total else 0):
            step = min(max_step, (values[column] + np.float32(0.5)) / np.float32(STEPS_PER_VALUE))
            step = np.uint32(np.float32(step).view(np.uint32) & _EXPONENT_MASK).view(np.float32)
            values[column] = np.rint(values[column] / step) * step


def _draw_effective_lengths(
    calibration: Calibration, lengths: Integers, read_count: int, rng: np.random.Generator
) -> Floats:
    weights = calibration.fragment_weights
    if calibration.paired and (probability := weights.sum()):
        measured_count = min(rng.binomial(read_count, min(probability, 1)), MAX_MEASURED_FRAGMENTS)
        weights = rng.multinomial(measured_count, weights / probability).astype(float)
    return lengths - compute_truncated_means(lengths, weights) + 1
