"""The compiled EM, with a sample or a bootstrap in each SIMD lane.

Each connected component runs many rounds while it is in the cache, and stops once it converges.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from spikebench.core.arrays import Floats32, Integers, Mask
from spikebench.quantify.classes.casts import int64
from spikebench.quantify.classes.graph import Graph
from spikebench.quantify.classes.hashing import hash_integer
from spikebench.quantify.classes.simd import Vectors, load_vector, maximum, minimum, store_vector
from spikebench.runtime.kernels import define_kernel

SAMPLE_LANES, BOOTSTRAP_LANES = 16, 56
MIN_ESTIMATE = 1e-12
"""Estimates stay above this, so that no class loses all its sources and no value is subnormal."""
ROUNDS_PER_CHECK = 8
# kallisto continues while an estimate above the first of these changes by the second, relatively.
MIN_MONITORED_ESTIMATE, MAX_RELATIVE_CHANGE = 0.01, 0.01
ESTIMATE_TOLERANCE = 3e-6
"""An estimate has converged if its relative change is below this, or it falls by less than this.
A tiny estimate that rises has not: it can grow large, and keep kallisto running."""
BOOTSTRAP_TOLERANCE = 0.01
"""The root mean square change of a bootstrap in one round, in Poisson standard deviations. Stopping
there changes the standard deviation of the bootstraps by about 0.1%."""

MIN_NORMAL_COUNT = 64
"""Poisson quantiles are tabulated below this mean, and from a skew-corrected normal above it."""
QUANTILE_BITS = 12
DRAWS_PER_HASH = 4


class State(NamedTuple):
    """The first two have a row for each transcript, and `ratios` has one for each class."""

    estimates: Vectors
    rates: Vectors
    """Estimates over effective lengths."""
    ratios: Vectors
    """A class's count over the sum of its members' rates."""


@define_kernel(_nrt=False)
def iterate_estimates(
    graph: Graph,
    counts: Vectors,
    inverse_lengths: Vectors,
    state: State,
    is_converged: Mask,
    stopping_margins: Vectors,
    scratch: Vectors,
) -> None:
    """Run one round for each row of `stopping_margins`, on the components that have not converged.

    A margin turns positive if kallisto would not stop after that round.
    """
    for component in range(len(is_converged)):
        first_class, end_class = graph.component_classes[component : component + 2]
        first, end = graph.component_transcripts[component : component + 2]
        estimates, rates = state.estimates[first:], state.rates[first:]
        for step in range(0 if is_converged[component] else len(stopping_margins)):
            _update_ratios(graph, first_class, end_class, counts[first_class:], rates, state.ratios)
            margin = load_vector(stopping_margins, step)
            excess = margin * 0
            for row in range(end - first):
                old = load_vector(estimates, row)
                new = _compute_estimate(graph, first + row, load_vector(rates, row), state.ratios)
                store_vector(estimates, row, new)
                store_vector(rates, row, new * load_vector(inverse_lengths, first + row))
                rise, fall = new - old, old - new
                change = maximum(rise, fall) - new * MAX_RELATIVE_CHANGE
                margin = maximum(margin, minimum(new - MIN_MONITORED_ESTIMATE, change))
                change = maximum(rise, fall - ESTIMATE_TOLERANCE) - new * ESTIMATE_TOLERANCE
                excess = maximum(excess, change)
            store_vector(stopping_margins, step, margin)
            if step % ROUNDS_PER_CHECK == 1 and _sum_lanes(excess, scratch) <= 0:
                is_converged[component] = True
                break


@define_kernel(_nrt=False)
def iterate_bootstraps(
    graph: Graph,
    counts: Integers,
    inverse_lengths: Floats32,
    momenta: Floats32,
    quantile_tables: tuple[np.ndarray, Floats32],
    seed: int,
    state: State,
    resampled: Vectors,
    scratch: Vectors,
    output_rows: Integers,
    out: Floats32,
    first_column: int,
) -> None:
    """Resample `counts` in each lane, and run one round from the uniform for each of `momenta`.

    Transcript i's results go to `out[output_rows[i], first_column:]`. `state` and `resampled` need
    rows for the largest component only.
    """
    estimates, rates, ratios = state
    for component in range(len(graph.component_classes) - 1):
        first_class, end_class = graph.component_classes[component : component + 2]
        first, end = graph.component_transcripts[component : component + 2]
        for row in range(end_class - first_class):
            counter = seed + int64(first_class + row) * BOOTSTRAP_LANES
            _draw_poisson(counts[first_class + row], quantile_tables, counter, resampled[row].lanes)
        for row in range(end - first):
            for lane in range(BOOTSTRAP_LANES):
                estimates[row].lanes[lane] = 1
                rates[row].lanes[lane] = inverse_lengths[first + row]
        for step in range(len(momenta)):
            _update_ratios(graph, first_class, end_class, resampled, rates, ratios)
            is_converged = step % ROUNDS_PER_CHECK == 1
            for row in range(end - first):
                old = load_vector(estimates, row)
                new = _compute_estimate(graph, first + row, load_vector(rates, row), ratios)
                store_vector(estimates, row, new)
                # About new * (new / old) ** momentum, which unlike a linear step stays positive.
                change, total = new - old, new + old
                push = change * momenta[step]
                extrapolated = new * ((total + push) / (total - push))
                store_vector(rates, row, extrapolated * inverse_lengths[first + row])
                if is_converged:
                    squares = _sum_lanes(change * change / (new + 0.5), scratch)
                    is_converged = bool(squares < BOOTSTRAP_LANES * BOOTSTRAP_TOLERANCE**2)
            if is_converged:
                break
        for row in range(end - first):
            for lane in range(min(BOOTSTRAP_LANES, out.shape[1] - first_column)):
                out[output_rows[first + row], first_column + lane] = estimates[row].lanes[lane]


@define_kernel(inline="always")
def _update_ratios(
    graph: Graph, first_class: int, end_class: int, counts: Vectors, rates: Vectors, ratios: Vectors
) -> None:
    bounds, members = graph.class_bounds, graph.class_members
    for index in range(uint64(first_class), uint64(end_class)):
        total = load_vector(rates, members[bounds[index]])
        for entry in range(bounds[index] + uint64(1), uint64(bounds[index + uint64(1)])):
            total = total + load_vector(rates, members[entry])
        store_vector(ratios, index - first_class, load_vector(counts, index - first_class) / total)


@define_kernel(inline="always")
def _compute_estimate(graph: Graph, transcript: int, rate: Any, ratios: Vectors) -> Any:
    bounds, classes = graph.transcript_bounds, graph.transcript_classes
    index = uint64(transcript)
    total = load_vector(ratios, classes[bounds[index]])
    for entry in range(bounds[index] + uint64(1), uint64(bounds[index + uint64(1)])):
        total = total + load_vector(ratios, classes[entry])
    return maximum(rate * total, MIN_ESTIMATE)


@define_kernel(inline="always")
def _sum_lanes(vector: Any, scratch: Vectors) -> np.float32:
    store_vector(scratch, 0, vector)
    total = np.float32(0)
    for value in scratch[0].lanes:
        total += value
    return total


@define_kernel(_nrt=False)
def _draw_poisson(
    mean: int, quantile_tables: tuple[np.ndarray, Floats32], counter: int, out: Floats32
) -> None:
    """Fill `out` from the random numbers that follow `counter`."""
    poisson, normal = quantile_tables
    sd = np.float32(np.sqrt(mean))
    for start in range(0, BOOTSTRAP_LANES, DRAWS_PER_HASH):
        bits = hash_integer(counter + start)
        for draw in range(DRAWS_PER_HASH):
            quantile = bits >> uint64(QUANTILE_BITS * draw) & uint64(2**QUANTILE_BITS - 1)
            if mean < MIN_NORMAL_COUNT:
                out[start + draw] = poisson[uint64(mean), quantile]
            else:
                score = normal[quantile]
                out[start + draw] = mean + sd * score + (score * score - 1) * (1 / 6)
