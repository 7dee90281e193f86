"""The depth of a calibration, which follows from the config before any file is read."""

from collections.abc import Container
from pathlib import Path

from spikebench.config.reference import FULL_SIZE, Reference
from spikebench.config.simulation import READS_PER_TRANSCRIPT
from spikebench.config.study import Setting
from spikebench.io.files import estimate_text_bytes

DEPTH_FACTOR = 4
BYTES_PER_BASELINE_ROW, BYTES_PER_SEQUENCE = 50, 1500


def choose_calibration_depth(setting: Setting, transcript_count: int) -> int:
    """Round the depth of `setting` up to a power of DEPTH_FACTOR times the default depth.

    Studies thus share a calibration without depending on each other.
    """
    depth = READS_PER_TRANSCRIPT * transcript_count
    while depth < setting.get_depth(transcript_count):
        depth *= DEPTH_FACTOR
    return depth


def estimate_transcript_count(reference: Reference, downloads: Container[Path] = ()) -> int:
    """Return the number of transcripts, estimated from file sizes for a user's reference."""
    if reference.transcripts:
        return reference.transcripts
    if reference.dataset or reference.baseline in downloads or reference.fasta in downloads:
        return FULL_SIZE  # The jobs must not change when the files arrive.
    files = (reference.baseline, BYTES_PER_BASELINE_ROW), (reference.fasta, BYTES_PER_SEQUENCE)
    estimates = [estimate_text_bytes(path) // size for path, size in files if path]
    return max(estimates[-1], 100)
