"""Transcripts as paths through the contigs of their de Bruijn graph.

A contig is a maximal run of k-mers that always occur together, and so in the same transcripts.
An oriented contig is `2 * contig` on the strand of its first occurrence, and `2 * contig + 1` on
the other.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from spikebench.core.arrays import Bytes, Integers
from spikebench.core.errors import InputError
from spikebench.io.fasta import Sequences
from spikebench.quantify.classes.kmers import (
    AMBIGUOUS,
    CONTIG_BOUNDARY,
    K,
    KmerTable,
    build_kmer_table,
    encode_kmer,
    find_kmer,
)
from spikebench.runtime.kernels import define_kernel

NO_CONTIG = -1
BRANCH_SITE = 32
"""Flag of a base at which the graph may branch, so that a substitution may match another contig."""
MIN_POLY_A_LENGTH = 10
"""kallisto does not index a poly-A tail of at least this length."""
MAX_BASES = 2**31 - 1

_BASE_CODES = np.full(256, AMBIGUOUS, np.uint8)
_BASE_CODES[list(b"ACGT")] = range(4)


class ContigIndex(NamedTuple):
    """All positions are offsets into the concatenated transcripts, `table.bases`."""

    table: KmerTable
    transcript_starts: Integers
    contig_bounds: Integers
    """The first occurrences of contig i's k-mers start at `contig_bounds[i:i + 2]`, half open."""
    segment_bounds: Integers
    """Likewise for segments: the occurrences of contigs, in order along the transcripts."""
    segment_contigs: Integers
    """The oriented contig of each segment, or NO_CONTIG where k-mers are not indexed."""


def build_contig_index(sequences: Sequences) -> ContigIndex:
    """Index the k-mers of `sequences` that kallisto would index."""
    if len(sequences.bases) > MAX_BASES:
        raise InputError(
            f"the reference has {len(sequences.bases):,} bases; "
            f"the limit of the classes engine is {MAX_BASES:,}"
        )
    starts = sequences.starts
    lengths = [_get_indexed_length(sequences[row].tobytes()) for row in range(len(starts))]
    ends = starts + np.array(lengths, np.int64)
    bases = _BASE_CODES[sequences.bases]
    table = build_kmer_table(bases, starts, ends)
    contig_bounds = _find_contig_bounds(bases)
    segment_starts, segment_contigs = _trace_segments(table, contig_bounds, starts, ends)
    # The last base of a segment's first k-mer follows a fork, and the base before that k-mer
    # precedes a join.
    for offset in (K - 1, -1):
        bases[np.clip(segment_starts + offset, 0, len(bases) - 1)] |= BRANCH_SITE
    segment_bounds = np.append(segment_starts, len(bases))
    return ContigIndex(table, starts, contig_bounds, segment_bounds, segment_contigs)


def find_compatible_transcripts(index: ContigIndex, stranded: bool) -> csr_array:
    """Return the transcripts that contain each contig, as oriented contigs x transcripts.

    Unless `stranded`, a transcript may contain the contig in either orientation.
    """
    is_indexed = index.segment_contigs != NO_CONTIG
    contigs = index.segment_contigs[is_indexed]
    starts = index.segment_bounds[:-1][is_indexed]
    transcripts = (np.searchsorted(index.transcript_starts, starts, "right") - 1).astype(np.int32)
    shape = 2 * len(index.contig_bounds), len(index.transcript_starts)
    matrix = csr_array((np.ones(len(contigs), bool), (contigs, transcripts)), shape)
    return matrix if stranded else matrix + matrix[np.arange(shape[0]) ^ 1]


@define_kernel(_nrt=False)
def find_contig(table: KmerTable, contig_bounds: Integers, kmer: int) -> tuple[int, int]:
    """Return the oriented contig of `kmer`, or NO_CONTIG, and how many k-mers follow it there."""
    position, strand = find_kmer(table, kmer)
    if strand == 0:
        return NO_CONTIG, 0
    contig, end = 0, len(contig_bounds)
    while end - contig > 1:
        middle = (contig + end) >> 1
        contig, end = (middle, end) if contig_bounds[middle] <= position else (contig, middle)
    if strand > 0:
        return 2 * contig, contig_bounds[end] - 1 - position
    return 2 * contig + 1, position - contig_bounds[contig]


def _get_indexed_length(sequence: bytes) -> int:
    has_tail = sequence.endswith(b"A" * MIN_POLY_A_LENGTH)
    return len(sequence.rstrip(b"A") if has_tail else sequence)


@define_kernel()
def _find_contig_bounds(bases: Bytes) -> Integers:
    bounds = []
    for position in range(len(bases)):
        if bases[position] & CONTIG_BOUNDARY:
            bounds.append(np.int32(position))
    return np.asarray(bounds)


@define_kernel()
def _trace_segments(
    table: KmerTable, contig_bounds: Integers, starts: Integers, ends: Integers
) -> tuple[Integers, Integers]:
    """Return the start and the oriented contig of every segment."""
    segment_starts, segment_contigs = [], []
    for transcript in range(len(starts)):
        position = starts[transcript]
        while position + K <= ends[transcript]:
            kmer = encode_kmer(table.bases, position)
            contig, remaining = find_contig(table, contig_bounds, kmer)
            segment_starts.append(position)
            segment_contigs.append(np.int32(contig))
            position += remaining + 1
        segment_starts.append(position)
        segment_contigs.append(np.int32(NO_CONTIG))
    return np.asarray(segment_starts), np.asarray(segment_contigs)
