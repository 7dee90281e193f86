"""A sample of the transcripts' k-mers, which locates reads without loading a quantifier's index.

Only k-mers that start with `ANCHOR` are kept, about one in 16. A read and its transcript select
the same ones, so most reads of 50 bases or more have a match.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Self

import numpy as np

from spikebench.core.arrays import Integers

ANCHOR = b"CT"
KMER_LENGTH = 25
TRANSCRIPTS_PER_BATCH = 5000
UNMATCHED = np.iinfo(np.int32).max
ARRAY_FILES = "kmers.npy", "kmer_transcripts.npy"
_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


@dataclass(frozen=True)
class KmerSketch:
    """A sorted table that maps anchored k-mers to transcripts."""

    kmers: Integers
    """Sorted and unique, at two bits per base, from the sense strand."""
    transcripts: Integers
    """For each k-mer, the index of the first transcript that contains it."""

    @classmethod
    def from_transcripts(cls, sequences: Iterable[bytes]) -> Self:
        """Build the sketch of the upper-case transcript `sequences`."""
        kmers, transcripts = [], []
        for index, batch in enumerate(batched(sequences, TRANSCRIPTS_PER_BATCH, strict=False)):
            batch_kmers, sources = _extract_kmers(batch)
            kmers.append(batch_kmers)
            transcripts.append((sources + index * TRANSCRIPTS_PER_BATCH).astype(np.int32))
        unique, first_indices = np.unique(np.concatenate(kmers), return_index=True)
        return cls(unique, np.concatenate(transcripts)[first_indices])

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        """Memory-map the sketch that `save` wrote to `directory`."""
        return cls(*(np.load(directory / name, mmap_mode="r") for name in ARRAY_FILES))

    def save(self, directory: Path) -> None:
        """Write the arrays to `directory`."""
        for name, array in zip(ARRAY_FILES, (self.kmers, self.transcripts), strict=True):
            np.save(directory / name, array)

    def locate_reads(self, reads: Sequence[bytes]) -> Integers:
        """Return the first transcript that shares a k-mer with each read, or `UNMATCHED`.

        The shape is (2, read_count): the read as it is, then its reverse complement.
        """
        locations = np.full((2, len(reads)), UNMATCHED)
        complements = [read.translate(_COMPLEMENT)[::-1] for read in reads]
        for row, sequences in zip(locations, (reads, complements), strict=True):
            kmers, sources = _extract_kmers(sequences)
            indices = np.searchsorted(self.kmers, kmers)
            matches = indices < len(self.kmers)
            matches[matches] = self.kmers[indices[matches]] == kmers[matches]
            np.minimum.at(row, sources[matches], self.transcripts[indices[matches]])
        return locations


def _extract_kmers(sequences: Sequence[bytes]) -> tuple[Integers, Integers]:
    """Return the anchored k-mers of upper-case `sequences`, and the index of each one's source."""
    bases = np.frombuffer(b"".join(sequences), np.uint8)
    ends = np.cumsum([len(sequence) for sequence in sequences])
    starts = np.flatnonzero((bases[:-1] == ANCHOR[0]) & (bases[1:] == ANCHOR[1]))
    sources = np.searchsorted(ends, starts, side="right")
    is_complete = starts + KMER_LENGTH <= ends[sources]
    starts = starts[is_complete]
    kmers = np.zeros(len(starts), np.int64)
    for offset in range(len(ANCHOR), KMER_LENGTH):
        # Bits 1 and 2 of the ASCII code tell A, C, G and T apart.
        kmers = kmers << 2 | bases[starts + offset] >> 1 & 3
    return kmers, sources[is_complete]
