"""Trimming reads as they are streamed to the quantifier."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import dnaio
import numpy as np

from spikebench.io.fastq import read_blocks
from spikebench.reads.output import Block


def trim_reads(lanes: Sequence[Sequence[Path]], base_count: int) -> Iterator[Block]:
    """Yield the reads of `lanes` without their last `base_count` bases, as blocks of FASTQ text.

    Every read keeps at least one base, as FASTQ requires.
    """
    for files in lanes:
        for block in read_blocks(files):
            yield [_format_trimmed_reads(mates, base_count) for mates in block]


def _format_trimmed_reads(reads: Sequence[dnaio.SequenceRecord], base_count: int) -> np.ndarray:
    text = b"".join(read[: max(len(read) - base_count, 1)].fastq_bytes() for read in reads)
    return np.frombuffer(text, np.uint8)
