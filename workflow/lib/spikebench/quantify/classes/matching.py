"""The contigs that kallisto's pseudoalignment (Bray et al. 2016) finds in simulated reads.

A read is given as its position and its substitutions. It matches each segment of its transcript in
which it has an error-free k-mer, so its bases are needed only if an erroneous k-mer is indexed.
"""

from typing import NamedTuple

import numpy as np

from spikebench.core.arrays import Bytes, Integers, Mask
from spikebench.quantify.classes.casts import int64
from spikebench.quantify.classes.contigs import BRANCH_SITE, NO_CONTIG, ContigIndex, find_contig
from spikebench.quantify.classes.kmers import (
    AMBIGUOUS,
    BASE_MASK,
    K,
    KmerTable,
    encode_kmer,
    find_kmer,
)
from spikebench.quantify.classes.substitutions import Substitutions
from spikebench.reads.placement import Fragments
from spikebench.runtime.kernels import define_kernel

# kallisto skips to the end of a contig, and falls back on its middle, from these distances.
MIN_SKIP, MIN_BISECTED_SKIP = 2, 5


class Matches(NamedTuple):
    """The contigs that each fragment of a batch matches."""

    bounds: Integers
    """Fragment i matches `contigs[bounds[i]:bounds[i + 1]]`."""
    contigs: Integers
    """Oriented as the source transcript is."""
    spans_one_contig: Mask
    """Whether both mates first match the same contig, as kallisto needs to measure a length."""


class _Read(NamedTuple):
    first_base: int
    """The position in the index of the first base that is sequenced."""
    strand: int
    length: int
    first_error: int
    end_error: int


def match_fragments(
    index: ContigIndex,
    fragments: Fragments,
    substitutions: Substitutions,
    mate_count: int,
    read_length: int,
) -> Matches:
    """Match the reads of `fragments`, which should be sorted by position for speed."""
    fragment_count = len(fragments.sources)
    matches = Matches(
        np.zeros(fragment_count + 1, np.int64),
        np.empty(fragment_count * mate_count * read_length, np.int32),
        np.zeros(fragment_count, bool),
    )
    starts = index.transcript_starts[fragments.sources] + fragments.starts
    first_segment = np.searchsorted(index.segment_bounds, starts[0], "right") - 1
    _match_reads(
        index,
        starts,
        fragments.lengths,
        fragments.antisense,
        substitutions,
        mate_count,
        np.empty(read_length, np.uint8),
        first_segment,
        matches,
    )
    return matches


@define_kernel(_nrt=False)
def _match_reads(
    index: ContigIndex,
    starts: Integers,
    lengths: Integers,
    antisense: Mask,
    substitutions: Substitutions,
    mate_count: int,
    read_buffer: Bytes,
    segment: int,
    matches: Matches,
) -> None:
    contigs = matches.contigs
    size = end_error = 0
    for fragment in range(len(starts)):
        start, length = starts[fragment], lengths[fragment]
        for mate in range(mate_count):
            first_error = end_error
            while (
                end_error < len(substitutions.reads)
                and substitutions.reads[end_error] == fragment * mate_count + mate
            ):
                end_error += 1
            first_base, strand = (
                (start, 1) if antisense[fragment] == mate else (start + length - 1, -1)
            )
            read = _Read(first_base, strand, min(length, len(read_buffer)), first_error, end_error)
            end = -1
            if not _has_matching_error(index.table, read, substitutions):
                end, segment = _match_by_position(
                    index, read, substitutions, segment, contigs, size
                )
            if end < 0:
                _write_read_bases(index.table.bases, read, substitutions, read_buffer)
                end = _match_by_sequence(index, read, read_buffer, contigs, size)
            if matches.bounds[fragment] < size < end:
                first_contig = contigs[matches.bounds[fragment]]
                matches.spans_one_contig[fragment] = contigs[size] == first_contig
            size = end
        matches.bounds[fragment + 1] = size


@define_kernel(_nrt=False, forceinline=True)
def _has_matching_error(table: KmerTable, read: _Read, substitutions: Substitutions) -> bool:
    """Return whether a substitution leads into another branch of the graph."""
    for error in range(read.first_error, read.end_error):
        if substitutions.offsets[error] >= read.length:
            break
        position = read.first_base + read.strand * substitutions.offsets[error]
        if table.bases[position] & BRANCH_SITE:
            for offset in (0, K - 1):
                if 0 <= position - offset <= len(table.bases) - K:
                    mask = int64(substitutions.masks[error]) << 2 * (K - 1 - offset)
                    if find_kmer(table, encode_kmer(table.bases, position - offset) ^ mask)[1]:
                        return True
    return False


@define_kernel(_nrt=False, forceinline=True)
def _match_by_position(
    index: ContigIndex,
    read: _Read,
    substitutions: Substitutions,
    segment: int,
    contigs: Integers,
    size: int,
) -> tuple[int, int]:
    """Append to `contigs[:size]` those of the read's error-free k-mers, searching from `segment`.

    Return the new size, or -1 if the read leaves the indexed sequence, and the last segment.
    """
    bounds = index.segment_bounds
    first_kmer = read.first_base if read.strand > 0 else read.first_base - K + 1
    offset, error = 0, read.first_error
    while offset + K <= read.length:
        if error < read.end_error and substitutions.offsets[error] < offset + K:
            offset = max(offset, substitutions.offsets[error] + 1)
            error += 1
            continue
        position = first_kmer + read.strand * offset
        while bounds[segment] > position:
            segment -= 1
        while bounds[segment + 1] <= position:
            segment += 1
        if index.segment_contigs[segment] == NO_CONTIG:
            return -1, segment
        contigs[size] = index.segment_contigs[segment]
        size += 1
        offset += (
            bounds[segment + 1] - position if read.strand > 0 else position - bounds[segment] + 1
        )
    return size, segment


@define_kernel(_nrt=False)
def _write_read_bases(bases: Bytes, read: _Read, substitutions: Substitutions, out: Bytes) -> None:
    complement = BASE_MASK if read.strand < 0 else 0
    for offset in range(read.length):
        base = bases[read.first_base + read.strand * offset]
        out[offset] = base & (BASE_MASK | AMBIGUOUS) ^ complement
    for error in range(read.first_error, read.end_error):
        out[substitutions.offsets[error]] ^= substitutions.masks[error]


@define_kernel(_nrt=False)
def _match_by_sequence(
    index: ContigIndex, read: _Read, bases: Bytes, contigs: Integers, size: int
) -> int:
    """Append to `contigs[:size]` those that kallisto finds in `bases`, and return the new size.

    After a match it skips to the contig's last k-mer in the read. If that k-mer is in another
    contig, it skips only if the k-mer halfway is in one of the two.
    """
    table, bounds = index.table, index.contig_bounds
    offset, last_offset = 0, read.length - K
    while offset <= last_offset:
        contig, remaining = find_contig(table, bounds, encode_kmer(bases, offset))
        if contig != NO_CONTIG:
            contigs[size] = contig ^ (read.strand < 0)
            size += 1
        if remaining >= MIN_SKIP:
            target = min(offset + remaining, last_offset)
            target_contig = find_contig(table, bounds, encode_kmer(bases, target))[0]
            if target_contig in (NO_CONTIG, contig):
                offset = target
            elif remaining >= MIN_BISECTED_SKIP:
                middle = (offset + target) // 2
                middle_contig = find_contig(table, bounds, encode_kmer(bases, middle))[0]
                if middle_contig in (contig, target_contig):
                    contigs[size] = middle_contig ^ (read.strand < 0)
                    size += 1
                    offset = target
        offset += 1
    return size
