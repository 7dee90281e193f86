"""Tests of the validation pass over FASTQ files."""

import numpy as np
import pytest

from spikebench.datasets.read_qc import get_strand_fraction
from spikebench.io.fastq import RECORDS_PER_BLOCK
from spikebench.quantify import scan
from spikebench.quantify.sketch import KmerSketch
from spikebench.reference.splicing import draw_random_bases


@pytest.mark.parametrize("read_length", [36, 100])
@pytest.mark.parametrize("forward_fraction", [0.1, 0.5, 0.75])
def test_scan_lane_estimates_strand_of_sorted_reads(
    tmp_path, monkeypatch, read_length, forward_fraction
):
    """The forward reads come first, and a blank line follows the last full block."""
    monkeypatch.setattr(scan, "MAX_SAMPLED_FRAGMENTS", 3000)
    rng, read_count = np.random.default_rng(0), 64 * RECORDS_PER_BLOCK
    transcript = draw_random_bases(50_000, 0.5, rng).tobytes()
    antisense = transcript.translate(bytes.maketrans(b"ACGT", b"TGCA"))[::-1]
    with (path := tmp_path / "r.fq").open("wb") as file:
        for index, start in enumerate(rng.integers(len(transcript) - read_length, size=read_count)):
            source = transcript if index < forward_fraction * read_count else antisense
            bases = source[start : start + read_length]
            file.write(b"@%d\n%s\n+\n%s\n" % (index, bases, b"I" * read_length))
        file.write(b"\n")
    lane = scan.scan_lane([path], KmerSketch.from_transcripts([transcript]))
    assert (lane.read_count, lane.sampled_count) == (read_count, read_count // 4)
    assert get_strand_fraction([lane], "forward") == pytest.approx(forward_fraction, abs=0.04)
