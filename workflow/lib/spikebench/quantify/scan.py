"""One pass over a lane's FASTQ files before they are quantified."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spikebench.core.arrays import Integers
from spikebench.core.errors import InputError
from spikebench.datasets.read_qc import LaneScan
from spikebench.io.fastq import read_blocks
from spikebench.quantify.sketch import UNMATCHED, KmerSketch

MAX_SAMPLED_FRAGMENTS = 10_000
MIN_LOCATED_PAIRS = 200
MIN_MATE_AGREEMENT = 0.15
"""Cohen's kappa between the transcripts of the two mates. It is 0 for unrelated files."""


def scan_lane(files: Sequence[Path], sketch: KmerSketch) -> LaneScan:
    """Validate the FASTQ `files`, and return their read count, digests and strand fractions.

    The digests and the fractions come from a sample of the reads, which `sketch` matches to the
    transcripts. Raise `InputError` if two files are not mates.
    """
    read_count, mates = _sample_fragments(files)
    # Shape (mate, orientation, read). A second mate's reverse complement has the first's strand.
    locations = np.array([sketch.locate_reads(reads) for reads in mates])
    locations[1:] = locations[1:, ::-1]
    if len(files) == 2:
        _check_mates(files, locations.min(axis=1))
    is_forward, is_reverse = (locations != UNMATCHED).any(axis=0)
    return LaneScan(
        files=list(map(str, files)),
        sequence_digests=[hashlib.sha256(b"\n".join(reads)).hexdigest() for reads in mates],
        read_count=read_count,
        forward_fraction=float((is_forward & ~is_reverse).mean()),
        reverse_fraction=float((is_reverse & ~is_forward).mean()),
        sampled_count=len(mates[0]),
    )


def _sample_fragments(files: Sequence[Path]) -> tuple[int, list[list[bytes]]]:
    """Return the number of fragments and, for each mate, the sequences of evenly spaced ones.

    The first reads would not represent a file that was made from a sorted BAM file.
    """
    # Lines in one buffer: retaining small objects fragments the heap, and doubles the parsing time.
    buffers = [bytearray() for _ in files]
    stride, read_count = 1, 0
    for block in read_blocks(files):
        for buffer, records in zip(buffers, block, strict=True):
            for record in records[-read_count % stride :: stride]:
                buffer += record.sequence.encode() + b"\n"
        read_count += len(block[0])
        if read_count > MAX_SAMPLED_FRAGMENTS * stride:
            buffers = [bytearray().join(buffer.splitlines(True)[::2]) for buffer in buffers]
            stride *= 2
    return read_count, [bytes(buffer).upper().splitlines() for buffer in buffers]


def _check_mates(files: Sequence[Path], transcripts: Integers) -> None:
    """Raise `InputError` if mates match the same transcript no more often than by chance.

    Read names cannot show this if the reads were renamed by number. `transcripts` has shape (2,
    pair_count).
    """
    first, second = transcripts[:, (transcripts != UNMATCHED).all(axis=0)]
    if len(first) < MIN_LOCATED_PAIRS:
        return
    observed = np.mean(first == second)
    expected = np.bincount(first, minlength=second.max() + 1)[second].mean() / len(first)
    if observed - expected < MIN_MATE_AGREEMENT * (1 - expected) and observed < 0.75:
        raise InputError(
            f"{files[0]} and {files[1]} are not mates: {observed:.0%} of the pairs match one "
            f"transcript, and unrelated reads would give {expected:.0%}"
        )
