"""The source transcript, position and strand of each fragment."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.reads.model import ReadModel
from spikebench.runtime.kernels import define_kernel

SHUFFLE_BATCH_SIZE = 2**20
FRAGMENT_BATCH_SIZE = 2**17


@dataclass(frozen=True)
class Fragments:
    """A batch of fragments, with one array element for each."""

    sources: Integers
    starts: Integers
    """Zero-based offsets into the source transcripts."""
    lengths: Integers
    antisense: Mask

    def __getitem__(self, rows: slice | Mask) -> Fragments:
        return Fragments(
            self.sources[rows], self.starts[rows], self.lengths[rows], self.antisense[rows]
        )


def build_fragments(
    sources: Integers, transcript_lengths: Integers, model: ReadModel, uniforms: Floats
) -> Fragments:
    """Compute lengths, starts and strands from the three rows of `uniforms`, in [0, 1).

    As in polyester, a fragment that is longer than its transcript is the whole transcript.
    """
    starts, lengths = np.empty((2, len(sources)), np.int64)
    tables = transcript_lengths, model.fragment_lengths, model.positions
    _compute_positions(sources, *tables, uniforms, starts, lengths)
    return Fragments(sources, starts, lengths, uniforms[2] < model.antisense_probability)


@define_kernel(_nrt=False)
def _compute_positions(
    sources: Integers,
    transcript_lengths: Integers,
    length_quantiles: Integers,
    start_quantiles: Floats,
    uniforms: Floats,
    starts: Integers,
    lengths: Integers,
) -> None:
    for read in range(len(sources)):
        drawn_length = length_quantiles[int(uniforms[0, read] * len(length_quantiles))]
        lengths[read] = min(drawn_length, transcript_lengths[sources[read]])
        relative_start = uniforms[1, read]
        if len(start_quantiles):
            relative_start = start_quantiles[int(relative_start * len(start_quantiles))]
        starts[read] = int(relative_start * (transcript_lengths[sources[read]] - lengths[read] + 1))


def draw_fragments(
    counts: Integers, transcript_lengths: Integers, model: ReadModel, rng: np.random.Generator
) -> Iterator[Fragments]:
    """Yield batches with exactly `counts` fragments of each transcript, in random order."""
    for batch in _shuffle_sources(counts, rng):
        for start in range(0, len(batch), FRAGMENT_BATCH_SIZE):
            sources = batch[start : start + FRAGMENT_BATCH_SIZE]
            yield build_fragments(sources, transcript_lengths, model, rng.random((3, len(sources))))


def _shuffle_sources(counts: Integers, rng: np.random.Generator) -> Iterator[Integers]:
    """Yield a uniform permutation of the source indices, in batches.

    Items are assigned to batches at random and each batch is shuffled, so only one is in memory.
    """
    sources = np.flatnonzero(counts).astype(np.int32)
    remaining = counts[sources]
    for remaining_batch_count in range(-(-int(counts.sum()) // SHUFFLE_BATCH_SIZE), 0, -1):
        batch_counts = rng.binomial(remaining, 1 / remaining_batch_count)
        remaining = remaining - batch_counts
        batch = np.repeat(sources, batch_counts)
        _shuffle_items(batch, rng.random(len(batch)))
        yield batch


@define_kernel(_nrt=False)
def _shuffle_items(items: Integers, uniforms: Floats) -> None:
    """Apply the Fisher-Yates shuffle.

    With `uniforms` drawn in advance, it has three times NumPy's speed.
    """
    for last in range(1, len(items)):
        other = int(uniforms[last] * (last + 1))
        items[last], items[other] = items[other], items[last]
