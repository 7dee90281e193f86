"""Validation and quantification of a dataset's FASTQ files."""

import json
import logging
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from spikebench.config.datasets import Dataset
from spikebench.config.library import FastqLibrary
from spikebench.core.errors import InputError, ToolError
from spikebench.core.seeds import derive_seed
from spikebench.datasets.quantifications import read_estimates
from spikebench.datasets.read_qc import LaneScan, ReadQc, ReadScan, check_scans, infer_strand
from spikebench.datasets.samples import Samples, get_declared_strands
from spikebench.io.cache import get_or_build_entry
from spikebench.io.digests import DigestCache
from spikebench.io.file_names import to_file_name
from spikebench.io.files import write_directory_atomically
from spikebench.quantify.index import get_or_build_index
from spikebench.quantify.programs import Quantifier, compute_fragment_moments
from spikebench.quantify.runner import NoAlignmentError, quantify_sample
from spikebench.quantify.scan import scan_lane
from spikebench.quantify.sketch import KmerSketch
from spikebench.quantify.trimming import trim_reads
from spikebench.runtime.source_digest import get_library_versions, hash_sources

log = logging.getLogger(__name__)
STREAMED_SUFFIXES = ".bz2", ".xz", ".zst"
"""Compression formats that the quantifiers cannot read."""


def quantify_lanes(
    quantifier: Quantifier,
    index: Path,
    lanes: list[list[Path]],
    library: FastqLibrary,
    strand: str | None,
    bootstraps: int,
    seed: int,
    output_directory: Path,
) -> None:
    """Validate one sample's `lanes` (lanes x mates), and quantify them into `output_directory`.

    If `strand` is None, it is inferred from the reads.
    """
    sketch = KmerSketch.from_directory(index)
    scan = _create_read_scan([scan_lane(files, sketch) for files in lanes], strand)
    with write_directory_atomically(output_directory) as directory:
        _run_quantifier(quantifier, index, scan, library, bootstraps, seed, directory)
        _measure_alignment(quantifier, scan, library, directory).save(directory)


def quantify_dataset(
    dataset: Dataset,
    samples: Samples,
    quantifier: Quantifier,
    seed: int,
    output_directory: Path,
    digest: DigestCache,
) -> list[Path]:
    """Validate all samples, quantify those that are not cached, and return their directories."""
    strands = get_declared_strands(dataset, samples)
    library = dataset.library
    quantifier.check_version(bootstraps=dataset.bootstraps, pipes=bool(library.trim_end))
    index = get_or_build_index(quantifier, dataset.fasta)
    sketch = KmerSketch.from_directory(index)
    source_path = Path(__file__)
    # The name of the index's cache entry covers the transcripts and the quantifier's version.
    base_key = [index.parent.name, hash_sources([source_path]), get_library_versions([source_path])]

    def load_lane_scan(files: list[Path]) -> LaneScan:
        def write_scan(path: Path) -> None:
            log.info("checking %s", " and ".join(map(str, files)))
            path.write_text(json.dumps(asdict(scan_lane(files, sketch))), encoding="utf-8")

        fields = json.loads(
            get_or_build_entry("scan", [base_key, *map(digest, files)], write_scan).read_bytes()
        )
        return replace(LaneScan(**fields), files=list(map(str, files)))

    scans = {
        name: _create_read_scan(list(map(load_lane_scan, lanes)), strand)
        for name, lanes, strand in zip(
            samples.covariates.index, samples.fastqs, strands, strict=True
        )
    }
    check_scans(scans)

    def write_quantification(name: str, sample_seed: int, path: Path) -> None:
        log.info("quantifying %s", name)
        options = library, dataset.bootstraps, sample_seed
        _run_quantifier(quantifier, index, scans[name], *options, path)

    settings = [
        library.model_dump(exclude={"strand", "min_aligned_fraction"}),
        library.fragment_length.table and digest(library.fragment_length.table),
        dataset.bootstraps,
        quantifier.native_bootstraps,
    ]
    directories = [output_directory / "samples" / to_file_name(name) for name in scans]
    for (name, scan), lanes, sample_directory in zip(
        scans.items(), samples.fastqs, directories, strict=True
    ):
        sample_seed = derive_seed(seed, sample_directory.name)
        read_digests = [list(map(digest, files)) for files in lanes]
        key = [base_key, settings, read_digests, scan.strand, sample_seed]
        source = get_or_build_entry(
            "quantification", key, partial(write_quantification, name, sample_seed)
        )
        with write_directory_atomically(sample_directory) as directory:
            # Unlike copytree, this does not copy the permissions of a read-only cache entry.
            for child in source.iterdir():
                child.copy_into(directory)
            _measure_alignment(quantifier, scan, library, directory).save(directory)
    return directories


def _create_read_scan(lanes: list[LaneScan], stated_strand: str | None) -> ReadScan:
    """Combine the scans of one sample's `lanes`, and check them against `stated_strand`."""
    scan = ReadScan(lanes, stated_strand)
    scan.check_strand()
    if stated_strand == "unstranded" and (strand := infer_strand(lanes)) != stated_strand:
        log.warning("%s: the strand is '%s', but 'unstranded' is stated", lanes[0].files[0], strand)
    return scan


def _run_quantifier(
    quantifier: Quantifier,
    index: Path,
    scan: ReadScan,
    library: FastqLibrary,
    bootstraps: int,
    seed: int,
    output_directory: Path,
) -> None:
    """Quantify the files of `scan`, through pipes if they need trimming or decompression."""
    lanes = [list(map(Path, lane.files)) for lane in scan.lanes]
    paired = len(lanes[0]) == 2
    library = library.model_copy(update={"paired": paired, "strand": scan.strand})
    quantifier = replace(quantifier, overhang=paired or library.overhang)
    files = [file for lane in lanes for file in lane]
    is_streamed = library.trim_end or any(file.suffix in STREAMED_SUFFIXES for file in files)
    reads = trim_reads(lanes, library.trim_end) if is_streamed else files
    options = library, bootstraps, seed, output_directory, scan.read_count
    try:
        quantify_sample(quantifier, index, reads, *options)
    except NoAlignmentError:
        raise InputError(_format_alignment_error(scan, 0)) from None
    except ToolError as error:
        raise ToolError(f"{_join_file_names(scan)}: {error}") from None


def _measure_alignment(
    quantifier: Quantifier, scan: ReadScan, library: FastqLibrary, directory: Path
) -> ReadQc:
    """Read the quantifier's output, and reject a sample below `library.min_aligned_fraction`."""
    estimates = read_estimates(directory)
    aligned_count = round(estimates.counts.sum())
    if aligned_count < library.min_aligned_fraction * scan.read_count:
        raise InputError(
            f"{_format_alignment_error(scan, aligned_count)}, or lower --min-aligned-fraction "
            f"(`library.min_aligned_fraction`) from {library.min_aligned_fraction:g}"
        )
    if len(scan.lanes[0].files) == 1:
        return ReadQc(scan, aligned_count, compute_fragment_moments(library)[0])
    # Neither program reports it in every output format, but the effective lengths imply it.
    assert estimates.lengths is not None and estimates.effective_lengths is not None
    longest = estimates.lengths.argmax()
    difference = estimates.lengths[longest] - estimates.effective_lengths[longest]
    return ReadQc(scan, aligned_count, float(difference + quantifier.effective_length_offset))


def _format_alignment_error(scan: ReadScan, aligned_count: int) -> str:
    """Return the error message for a sample of which only `aligned_count` reads align."""
    return (
        f"{_join_file_names(scan)}: {aligned_count:,} of {scan.read_count:,} reads "
        f"({aligned_count / scan.read_count:.1%}) align to the transcripts; check that the reads "
        "and the FASTA files are of the same species"
    )


def _join_file_names(scan: ReadScan) -> str:
    return ", ".join(file for lane in scan.lanes for file in lane.files)
