"""Run `spikebench analyze`, from input files to an output directory."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from spikebench.config.datasets import Dataset
from spikebench.config.root import Config
from spikebench.core.errors import InputError
from spikebench.datasets.comparisons import read_validated_samples
from spikebench.datasets.formulas import build_designs
from spikebench.datasets.read_qc import READ_QC_FILE, load_read_qc
from spikebench.datasets.samples import Samples
from spikebench.datasets.sources import read_sources
from spikebench.datasets.technical_replicates import merge_sample_rows
from spikebench.io.digests import DigestCache, hash_path
from spikebench.io.output_directory import open_output_directory
from spikebench.io.tsv import write_tsv
from spikebench.pipelines.analysis import COMMAND, list_output_names, run_analysis, select_methods
from spikebench.report.figures.renderer import BackgroundRenderer
from spikebench.score.result_tables import write_results

log = logging.getLogger(__name__)
QUANTIFIED_DIRECTORY = Path("quantified")


def list_input_files(dataset: Dataset, samples: Samples) -> list[Path]:
    """List the files that `dataset` and its sample table name."""
    sample_files = (file for files in samples.files for file in files)
    return [*dataset.files, *dataset.fasta, *dataset.truth_files, *sample_files]


def compute_checksums(
    inputs: list[Path], digest: Callable[[Path], str] = hash_path
) -> dict[Path, str]:
    """Return the SHA-256 of each of `inputs`, except pipes, which cannot be read twice."""
    return {path.absolute(): digest(path) for path in inputs if path.is_file() or path.is_dir()}


def analyze_files(
    config: Config,
    dataset: Dataset,
    *,
    threads: int,
    command: str,
    earlier_checksums: dict[Path, str],
    announce: Callable[[str], None],
) -> dict[str, str]:
    """Analyze `dataset` into `config.results`, and return the error of each failed method.

    `announce` receives the verdict before the report is written, since the figures take longer.
    """
    if dataset.resampling:
        raise InputError("resampling needs the workflow: give the config to `spikebench run`")
    output_directory, renderer = config.results, BackgroundRenderer()
    methods = select_methods(config.methods or [], config.custom)
    samples = read_validated_samples(dataset)
    designs = build_designs(merge_sample_rows(samples.covariates, dataset), dataset)
    contrasts = [design.name for design in designs]
    scripts = (file for method in methods.possible for spec in method.specs for file in spec.files)
    inputs = [*list_input_files(dataset, samples), *scripts]
    planned_names = list_output_names(contrasts, (method.name for method in methods.possible))
    if samples.fastqs:
        planned_names += [QUANTIFIED_DIRECTORY, Path(READ_QC_FILE)]
    digests = DigestCache()
    with open_output_directory(output_directory, COMMAND, planned_names, inputs) as output:
        quantified, versions = _quantify_samples(
            config, dataset, samples, threads, digests, output.staging / QUANTIFIED_DIRECTORY
        )
        estimates = read_sources(dataset, samples, quantified)
        analysis = run_analysis(estimates, samples.covariates, dataset, methods, config.seed)
        del estimates
        read_qc = load_read_qc(samples.covariates.index, quantified) if quantified else None
        analysis = replace(analysis, estimates=(), read_qc=read_qc)
        wait_for_figures = renderer.submit(analysis.findings.tables)
        if read_qc is not None:
            write_tsv(read_qc, output.staging / READ_QC_FILE)
        write_results(analysis.runs, output.staging)
        announce(analysis.verdict)
        checksums = compute_checksums(inputs, digests)
        for path, checksum in checksums.items():
            if earlier_checksums.get(path.resolve(), checksum) != checksum:
                log.warning("%s has changed since the config was written", path)
        remarks = [f"It was run as: {command}"]
        programs = {"programs": config.programs.model_dump(exclude_none=True)} if versions else {}
        provenance = analysis.build_provenance(
            output_directory, remarks, checksums, versions, **programs
        )
        analysis.write_report(output.staging, provenance, wait_for_figures())
    return analysis.failures


def _quantify_samples(
    config: Config,
    dataset: Dataset,
    samples: Samples,
    threads: int,
    digest: DigestCache,
    output_directory: Path,
) -> tuple[list[Path], dict[str, str]]:
    """Return each sample's directory and the quantifier's version; both empty without FASTQ."""
    if not samples.fastqs:
        return [], {}
    from spikebench.quantify.fastq import quantify_dataset  # Slow to import.
    from spikebench.quantify.programs import configure_quantifier

    quantifier = configure_quantifier(dataset.quantifier, config.programs, threads)
    directories = quantify_dataset(
        dataset, samples, quantifier, config.seed, output_directory, digest
    )
    return directories, {quantifier.name: quantifier.query_version()}
