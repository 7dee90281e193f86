"""A hash table from each canonical k-mer of a reference to its first occurrence."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from spikebench.core.arrays import Bytes, Integers
from spikebench.quantify.classes.casts import int64
from spikebench.quantify.classes.hashing import hash_integer
from spikebench.runtime.kernels import define_kernel

K = 31
"""kallisto's default k-mer length."""

# A base is one byte: A, C, G and T are 0 to 3, and the higher bits are flags.
BASE_MASK = 3
AMBIGUOUS = 4
FIRST_OCCURRENCE = 8
"""The k-mer that starts at this base is the one that the table points to."""
CONTIG_BOUNDARY = 16
"""The k-mers that start at this base and at the previous one are in different contigs."""

SAMPLING_RATE = 256
SLOTS_PER_KMER = 1.35
_KMER_MASK = 4**K - 1


class KmerTable(NamedTuple):
    """Open addressing with linear probing. The keys are read from `bases`, not stored."""

    bases: Bytes
    fingerprints: Bytes
    """Eight bits of each slot's hash, or 0 if the slot is empty."""
    positions: np.ndarray


def build_kmer_table(bases: Bytes, starts: Integers, ends: Integers) -> KmerTable:
    """Insert the k-mers of each `bases[start:end]`, and set the flags of `bases` in place."""
    sample_size = len(np.unique(_sample_kmers(bases)))
    # The constant covers the sampling error of a small reference.
    slot_count = int(SLOTS_PER_KMER * SAMPLING_RATE * (sample_size + 100))
    table = KmerTable(bases, np.zeros(slot_count, np.uint8), np.zeros(slot_count, np.uint32))
    _insert_kmers(table, starts, ends)
    return table


@define_kernel(_nrt=False)
def encode_kmer(bases: Bytes, start: int) -> int:
    """Pack `bases[start:start + K]` into two bits each. Return -1 if any is ambiguous."""
    kmer = flags = 0
    for offset in range(K):
        base = bases[uint64(start + offset)]
        kmer |= (base & BASE_MASK) << 2 * (K - 1 - offset)
        flags |= base
    return -1 if flags & AMBIGUOUS else kmer


@define_kernel(_nrt=False)
def find_kmer(table: KmerTable, kmer: int) -> tuple[int, int]:
    """Return the first occurrence of `kmer` and its strand: 1, -1, or 0 if it is absent."""
    if kmer < 0:
        return 0, 0
    slot, _, strand = _probe_table(table, kmer, _reverse_complement(kmer))
    return (int64(table.positions[slot]) if strand else 0), strand


@define_kernel(_nrt=False)
def _reverse_complement(kmer: int) -> int:
    bits = ~uint64(kmer)
    for width, mask in (
        (2, 0x3333333333333333),
        (4, 0x0F0F0F0F0F0F0F0F),
        (8, 0x00FF00FF00FF00FF),
        (16, 0x0000FFFF0000FFFF),
        (32, 0x00000000FFFFFFFF),
    ):
        bits = (bits >> uint64(width)) & uint64(mask) | (bits & uint64(mask)) << uint64(width)
    return int64(bits >> uint64(64 - 2 * K))


@define_kernel(_nrt=False, forceinline=True)
def _probe_table(table: KmerTable, forward: int, reverse: int) -> tuple[int, int, int]:
    """Return a k-mer's slot, fingerprint and strand. The strand is 0 if the slot is empty."""
    digest = hash_integer(min(forward, reverse))
    slot_count = len(table.fingerprints)
    slot = int64((digest >> uint64(32)) * uint64(slot_count) >> uint64(32))
    fingerprint = max(int64(digest) >> 8 & 255, 1)
    while table.fingerprints[slot]:
        if table.fingerprints[slot] == fingerprint:
            stored = encode_kmer(table.bases, int64(table.positions[slot]))
            if stored == forward:
                return slot, fingerprint, 1
            if stored == reverse:
                return slot, fingerprint, -1
        slot = slot + 1 if slot + 1 < slot_count else 0
    return slot, fingerprint, 0


@define_kernel(_nrt=False)
def _append_base(forward: int, reverse: int, base: int) -> tuple[int, int]:
    """Advance a k-mer and its reverse complement by one base."""
    return (forward << 2 | base) & _KMER_MASK, reverse >> 2 | (BASE_MASK - base) << 2 * (K - 1)


@define_kernel()
def _sample_kmers(bases: Bytes) -> Integers:
    """Return every occurrence of about one in SAMPLING_RATE distinct canonical k-mers."""
    sample = []
    forward = reverse = 0
    for base in bases:
        forward, reverse = _append_base(forward, reverse, base & BASE_MASK)
        if int64(hash_integer(min(forward, reverse))) % SAMPLING_RATE == 0:
            sample.append(min(forward, reverse))
    return np.asarray(sample, np.int64)


@define_kernel(_nrt=False)
def _insert_kmers(table: KmerTable, starts: Integers, ends: Integers) -> None:
    """Map each k-mer to its first occurrence, and flag the contig boundaries.

    There is one on both sides wherever consecutive k-mers do not map to consecutive first
    occurrences.
    """
    bases = table.bases
    for sequence in range(len(starts)):
        forward = reverse = unambiguous_count = 0
        previous = previous_strand = 0
        for end in range(starts[sequence], ends[sequence]):
            base = bases[end] & BASE_MASK
            forward, reverse = _append_base(forward, reverse, base)
            unambiguous_count = 0 if bases[end] & AMBIGUOUS else unambiguous_count + 1
            position, strand = previous + previous_strand, previous_strand
            if unambiguous_count < K:
                position = strand = 0
            elif not _can_extend_match(bases, position, strand, base):
                slot, fingerprint, strand = _probe_table(table, forward, reverse)
                if strand:
                    position = int64(table.positions[slot])
                else:
                    position, strand = end - K + 1, 1
                    table.fingerprints[slot] = fingerprint
                    table.positions[slot] = position
                    bases[position] |= FIRST_OCCURRENCE
            if strand != previous_strand or position != previous + strand:
                bases[previous + (previous_strand > 0)] |= CONTIG_BOUNDARY
                bases[position + (strand < 0)] |= CONTIG_BOUNDARY
            previous, previous_strand = position, strand
        bases[previous + (previous_strand > 0)] |= CONTIG_BOUNDARY


@define_kernel(_nrt=False, forceinline=True)
def _can_extend_match(bases: Bytes, position: int, strand: int, base: int) -> bool:
    """Return whether `base` extends a match to the first occurrence at `position`.

    Isoforms share most of their k-mers, so this avoids most probes of the table.
    """
    if strand == 0 or not bases[position] & FIRST_OCCURRENCE:
        return False
    if strand > 0:
        return bases[position + K - 1] & BASE_MASK == base
    return bases[position] & BASE_MASK == BASE_MASK - base
