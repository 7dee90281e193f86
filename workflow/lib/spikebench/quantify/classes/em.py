"""kallisto's EM (Bray et al. 2016) from the counts of equivalence classes."""

from functools import cache

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri, pdtr

from spikebench.core.arrays import Floats, Floats32, Integers
from spikebench.quantify.classes.em_kernels import (
    BOOTSTRAP_LANES,
    MIN_NORMAL_COUNT,
    QUANTILE_BITS,
    SAMPLE_LANES,
    State,
    iterate_bootstraps,
    iterate_estimates,
)
from spikebench.quantify.classes.graph import build_graph
from spikebench.quantify.classes.simd import Vectors, allocate_vectors, view_lanes

MIN_ROUNDS, MAX_ROUNDS = 50, 10_000
ROUNDS_PER_CALL = 26
ZERO_THRESHOLD = 1e-8
"""kallisto reports a smaller estimate as 0."""
ROUNDS_WITHOUT_MOMENTUM = 6
MAX_MOMENTUM = 0.9


def estimate(classes: csr_array, counts: Integers, lengths: Floats) -> tuple[Floats, Integers]:
    """Return the estimates (transcripts x samples), and the rounds that each sample took.

    `classes` is classes x transcripts, `counts` classes x samples, and the effective `lengths`
    transcripts x samples. kallisto stops well short of convergence, so this follows its initial
    values and its stopping rule.
    """
    estimates, rounds = np.zeros(lengths.shape), np.zeros(counts.shape[1], np.int64)
    for start in range(0, counts.shape[1], SAMPLE_LANES):
        batch = slice(start, start + SAMPLE_LANES)
        estimates[:, batch], rounds[batch] = _estimate_batch(
            classes, counts[:, batch], lengths[:, batch]
        )
    return np.where(estimates < ZERO_THRESHOLD, 0, estimates), rounds


def bootstrap(
    classes: csr_array,
    counts: Integers,
    lengths: Floats,
    rounds: int,
    replicate_count: int,
    rng: np.random.Generator,
) -> Floats32:
    """Return one sample's bootstraps, transcripts x replicates.

    Each starts from the uniform, as kallisto's do, since a warm start would shrink their variance.
    With momentum, far fewer rounds are equivalent to `rounds` plain ones.
    """
    graph, class_rows, transcripts = build_graph(classes, counts > 0)
    max_classes = np.diff(graph.component_classes).max(initial=0)
    max_transcripts = np.diff(graph.component_transcripts).max(initial=0)
    estimates, rates, ratios, resampled, scratch = (
        allocate_vectors(int(row_count), BOOTSTRAP_LANES)
        for row_count in (max_transcripts, max_transcripts, max_classes, max_classes, 1)
    )
    replicates = np.zeros((len(lengths), replicate_count), np.float32)
    for first_column in range(0, replicate_count, BOOTSTRAP_LANES):
        iterate_bootstraps(
            graph,
            counts[class_rows].astype(np.int64),
            (1 / lengths[transcripts]).astype(np.float32),
            _schedule_momenta(rounds),
            _tabulate_quantiles(),
            int(rng.integers(2**62)),
            State(estimates, rates, ratios),
            resampled,
            scratch,
            transcripts,
            replicates,
            first_column,
        )
    # Poisson counts scaled to a fixed total vary as kallisto's multinomial ones do.
    totals = np.maximum(replicates.sum(axis=0, dtype=float), 1)
    replicates *= (counts.sum() / totals).astype(np.float32)
    replicates *= replicates >= ZERO_THRESHOLD
    return replicates


def _estimate_batch(
    classes: csr_array, counts: Integers, lengths: Floats
) -> tuple[Floats, Integers]:
    graph, class_rows, transcripts = build_graph(classes, counts.any(axis=1))
    lane_counts = _to_sample_lanes(counts[class_rows])
    inverse_lengths = _to_sample_lanes(1 / lengths[transcripts])
    state = State(
        estimates=_to_sample_lanes(np.ones((len(transcripts), 1))),
        rates=_to_sample_lanes(view_lanes(inverse_lengths)),
        ratios=allocate_vectors(int(np.diff(graph.component_classes).max(initial=0)), SAMPLE_LANES),
    )
    is_converged = np.zeros(len(graph.component_classes) - 1, bool)
    scratch = allocate_vectors(1, SAMPLE_LANES)
    estimates, rounds = np.zeros(lengths.shape), np.zeros(counts.shape[1], np.int64)
    round_count = 0
    while not rounds.all():
        margins = allocate_vectors(ROUNDS_PER_CALL, SAMPLE_LANES)
        iterate_estimates(
            graph, lane_counts, inverse_lengths, state, is_converged, margins, scratch
        )
        round_count += ROUNDS_PER_CALL
        has_stopped = (view_lanes(margins).min(axis=0) <= 0) & (round_count > MIN_ROUNDS)
        has_stopped |= round_count >= MAX_ROUNDS
        for sample in np.flatnonzero(has_stopped[: len(rounds)] & (rounds == 0)):
            estimates[transcripts, sample] = view_lanes(state.estimates)[:, sample]
            rounds[sample] = round_count
    return estimates, rounds


def _to_sample_lanes(matrix: np.ndarray) -> Vectors:
    """Copy the columns of `matrix` to the lanes, and its last column to the spare lanes."""
    vectors = allocate_vectors(len(matrix), SAMPLE_LANES)
    view_lanes(vectors)[:] = matrix[:, -1:]
    view_lanes(vectors)[:, : matrix.shape[1]] = matrix
    return vectors


def _schedule_momenta(rounds: int) -> Floats32:
    """Return Nesterov's momenta, capped, for as many steps as equal `rounds` plain ones."""
    momenta = [0.0] * ROUNDS_WITHOUT_MOMENTUM
    step_size, equivalent_rounds = 1.0, float(ROUNDS_WITHOUT_MOMENTUM)
    while equivalent_rounds < rounds:
        step = len(momenta) - ROUNDS_WITHOUT_MOMENTUM
        momenta.append(min(step / (step + 3), MAX_MOMENTUM))
        step_size = 1 + momenta[-1] * step_size
        equivalent_rounds += step_size
    return np.array(momenta, np.float32)


@cache
def _tabulate_quantiles() -> tuple[np.ndarray, Floats32]:
    """Return evenly spaced quantiles of the Poisson (means x quantiles) and standard normal."""
    grid = (np.arange(2**QUANTILE_BITS) + 0.5) / 2**QUANTILE_BITS
    values = np.arange(2 * MIN_NORMAL_COUNT)
    poisson = [np.searchsorted(pdtr(values, mean), grid) for mean in range(MIN_NORMAL_COUNT)]
    return np.array(poisson, np.uint8), ndtri(grid).astype(np.float32)
