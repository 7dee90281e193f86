"""The quality metrics of each sample's FASTQ files, and the checks that compare samples."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import pandas as pd

from spikebench.config.datasets import Dataset
from spikebench.core.errors import InputError, quote_names
from spikebench.datasets.samples import Samples
from spikebench.datasets.strands import MIN_STRANDED_FRACTION, STRANDED_FRACTION

READ_QC_FILE, SAMPLE_FILE = "read_qc.tsv", "read_qc.json"
MAX_UNSTRANDED_FRACTION = 0.6
MIN_Z_SCORE = 3
"""A strand fraction differs from a threshold only if it is this many standard errors away."""


@dataclass(frozen=True)
class LaneScan:
    """The statistics of one lane's FASTQ file or pair of files."""

    files: list[str]
    sequence_digests: list[str]
    """The digest of each file's sampled sequences, independent of compression and read names."""
    read_count: int
    """The number of single reads, or of pairs."""
    sampled_count: int
    forward_fraction: float
    """The fraction of the sampled reads that match the transcripts only in forward orientation."""
    reverse_fraction: float


@dataclass(frozen=True)
class ReadScan:
    """The lanes of one sample, and its strand."""

    lanes: list[LaneScan]
    stated_strand: str | None

    @property
    def read_count(self) -> int:
        """The number of reads or pairs in all lanes."""
        return sum(lane.read_count for lane in self.lanes)

    @property
    def strand(self) -> str:
        """The strand that the sample is quantified with."""
        return self.stated_strand or infer_strand(self.lanes)

    def check_strand(self) -> None:
        """Reject a lane that would lose over a third of its reads. `unstranded` loses none."""
        if (strand := self.strand) == "unstranded":
            return
        for lane in self.lanes:
            if _compute_z_score([lane], strand, MIN_STRANDED_FRACTION) < -MIN_Z_SCORE:
                source = "the stated strand" if self.stated_strand else "the other lanes' strand"
                raise InputError(
                    f"{' and '.join(lane.files)}: only {get_strand_fraction([lane], strand):.0%} "
                    f"of the matching reads align with {source}, '{strand}'; their strand is "
                    f"'{infer_strand([lane])}'"
                )


@dataclass(frozen=True)
class ReadQc:
    """A sample's FASTQ statistics and alignment metrics."""

    scan: ReadScan
    aligned_count: int
    mean_fragment_length: float

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        """Read the metrics that `save` wrote to `directory`."""
        fields = json.loads((directory / SAMPLE_FILE).read_bytes())
        scan = fields.pop("scan")
        lanes = [LaneScan(**lane) for lane in scan["lanes"]]
        return cls(ReadScan(lanes, scan["stated_strand"]), **fields)

    def save(self, directory: Path) -> None:
        """Write the metrics to `directory` as JSON."""
        (directory / SAMPLE_FILE).write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")


def load_read_qc(sample_names: Iterable[str], directories: Sequence[Path]) -> pd.DataFrame:
    """Return read_qc.tsv for the quantified samples in `directories`."""
    return pd.DataFrame(
        {
            "sample": name,
            "read_count": qc.scan.read_count,
            "aligned_count": qc.aligned_count,
            "aligned_fraction": qc.aligned_count / qc.scan.read_count,
            "strand": qc.scan.strand,
            "mean_fragment_length": qc.mean_fragment_length,
        }
        for name, qc in zip(sample_names, map(ReadQc.from_directory, directories), strict=True)
    )


def infer_strand(lanes: Sequence[LaneScan]) -> str:
    """Return `forward` or `reverse` if most matching reads are on it, and else `unstranded`."""
    for strand in ("forward", "reverse"):
        is_significant = _compute_z_score(lanes, strand, 0.5) > MIN_Z_SCORE
        if is_significant and get_strand_fraction(lanes, strand) >= STRANDED_FRACTION:
            return strand
    return "unstranded"


def get_strand_fraction(lanes: Sequence[LaneScan], strand: str) -> float:
    """Return the fraction on `strand` of the reads that match one strand; 0.5 if none does."""
    forward = sum(lane.read_count * lane.forward_fraction for lane in lanes)
    reverse = sum(lane.read_count * lane.reverse_fraction for lane in lanes)
    if not forward + reverse:
        return 0.5
    return (forward if strand == "forward" else reverse) / (forward + reverse)


def _compute_z_score(lanes: Sequence[LaneScan], strand: str, null_fraction: float) -> float:
    """Return the binomial z-score of the read fraction on `strand` against `null_fraction`."""
    matched_count = sum(
        lane.sampled_count * (lane.forward_fraction + lane.reverse_fraction) for lane in lanes
    )
    difference = get_strand_fraction(lanes, strand) - null_fraction
    return difference * (matched_count / (null_fraction * (1 - null_fraction))) ** 0.5


def check_fastq_table(dataset: Dataset, samples: Samples) -> None:
    """Check the FASTQ settings, and that no path is listed twice, without reading the files."""
    if not dataset.fasta:
        raise InputError(f"{dataset.samples}: FASTQ files need the transcripts, as `fasta`")
    names = samples.covariates.index
    single_end = names[[len(lanes[0]) == 1 for lanes in samples.fastqs]]
    fragments = dataset.library.fragment_length
    has_length = "mean" in fragments.model_fields_set or fragments.distribution != "normal"
    if len(single_end) and not has_length:
        raise InputError(
            f"{dataset.samples}: sample {quote_names(single_end)} has single reads, which need the "
            "library's fragment length: give --fragment-length MEAN SD, or "
            "`library.fragment_length` in a config"
        )
    for file in chain.from_iterable(samples.files):
        if file.exists() and not file.is_file():
            raise InputError(f"{file}: expected a regular file, since reads are read twice")
    _check_unique_files(
        (file.resolve(), name, str(file))
        for name, files in zip(names, samples.files, strict=True)
        for file in files
    )


def check_scans(scans: Mapping[str, ReadScan]) -> None:
    """Reject copies of a file, and inferred strands that differ only by a threshold."""
    _check_unique_files(
        ((lane.read_count, digest), name, file)
        for name, scan in scans.items()
        for lane in scan.lanes
        for file, digest in zip(lane.files, lane.sequence_digests, strict=True)
    )
    strands = {scan.strand for scan in scans.values()} - {"unstranded"}
    for name, scan in scans.items():
        if scan.stated_strand or scan.strand != "unstranded":
            continue
        for strand in strands:
            if _compute_z_score(scan.lanes, strand, MAX_UNSTRANDED_FRACTION) > MIN_Z_SCORE:
                raise InputError(
                    f"sample '{name}': {get_strand_fraction(scan.lanes, strand):.0%} of the "
                    f"matching reads are '{strand}', too few to infer the strand that other "
                    "samples have; state the strand with --strand or in the column strandedness"
                )


def _check_unique_files(entries: Iterable[tuple[Hashable, str, str]]) -> None:
    """Reject two entries of (key, sample name, file) that have the same key."""
    seen: dict[Hashable, str] = {}
    for key, name, file in entries:
        description = f"{file} of sample '{name}'"
        if key in seen:
            raise InputError(
                f"{description} has the same reads as {seen[key]}; expected each file once"
            )
        seen[key] = description
