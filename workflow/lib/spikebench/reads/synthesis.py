"""Synthesis of FASTQ text, one block at a time."""

from collections.abc import Iterable, Iterator

import numpy as np

from spikebench.config.library import Library
from spikebench.core.arrays import Bytes, Floats, Integers
from spikebench.io.fasta import Sequences
from spikebench.reads.kernels import add_errors, format_names, format_reads
from spikebench.reads.model import ReadModel, build_read_model
from spikebench.reads.output import Block
from spikebench.reads.placement import Fragments, draw_fragments

BASES_PER_BLOCK = 2**20
"""Small enough for a block to stay in the CPU cache."""
NAME_BYTES = 64
"""The maximum length of a read's name, excluding its source."""


def synthesize_reads(
    sequences: Sequences, counts: Integers, library: Library, seed: int, name_sources: bool = False
) -> Iterator[Block]:
    """Yield exactly `counts` reads, or pairs, of each sequence, shuffled.

    With `name_sources`, each read's name has its transcript, coordinates and strand.
    """
    rng = np.random.default_rng(seed)
    model = build_read_model(library)
    fragments = draw_fragments(counts, sequences.lengths, model, rng)
    return _format_fragments(fragments, sequences, model, rng, name_sources)


def _format_fragments(
    batches: Iterable[Fragments],
    sequences: Sequences,
    model: ReadModel,
    rng: np.random.Generator,
    name_sources: bool = False,
) -> Iterator[Block]:
    labels = [name.encode() for name in sequences.names] if name_sources else []
    label_text = np.frombuffer(bytearray().join(labels), np.uint8)
    label_bounds = np.cumsum([0, *map(len, labels)])
    max_name_length = NAME_BYTES + max(map(len, labels), default=0)
    qualities = model.qualities
    first_read_number = 1
    for block, starts in _split_blocks(batches, sequences, model):
        read_count = len(block.sources)
        names = np.empty(read_count * max_name_length, np.uint8)
        name_bounds = np.empty(read_count + 1, np.int64)
        read_starts = np.empty(read_count, np.int64)
        coordinates = block.sources, block.starts, block.lengths, block.antisense
        format_names(first_read_number, *coordinates, label_text, label_bounds, names, name_bounds)
        first_read_number += read_count
        mates = []
        for mate, quality in enumerate(qualities):
            is_reversed = block.antisense != bool(mate)
            text = np.empty(name_bounds[-1] + read_count * (2 * len(quality) + 4), np.uint8)
            fragments = sequences.bases, starts, block.lengths, is_reversed
            size = format_reads(*fragments, names, name_bounds, quality, text, read_starts)
            rates = model.error_rates[mate]
            variates = _draw_error_variates(rates, read_count, rng)
            add_errors(text, read_starts, block.lengths, rates, *variates)
            mates.append(text[:size])
        yield mates


def _split_blocks(
    batches: Iterable[Fragments], sequences: Sequences, model: ReadModel
) -> Iterator[tuple[Fragments, Integers]]:
    """Yield blocks of fragments, each with its fragments' offsets into `sequences.bases`."""
    size = BASES_PER_BLOCK // max(model.error_rates.shape[1], 100)
    for fragments in batches:
        starts = sequences.starts.take(fragments.sources) + fragments.starts
        for first in range(0, len(starts), size):
            yield fragments[first : first + size], starts[first : first + size]


def _draw_error_variates(
    rates: Floats, read_count: int, rng: np.random.Generator
) -> tuple[Floats, Bytes]:
    """Draw a gap and a base shift for each position and each error.

    Fewer than 1 block in 10^20 needs more than are drawn.
    """
    expected_error_count = read_count * rates.sum()
    size = len(rates) + int(expected_error_count + 10 * expected_error_count**0.5) + 40
    return rng.standard_exponential(size), rng.integers(1, 4, size, np.uint8)
