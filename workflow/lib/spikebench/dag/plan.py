"""The jobs of a config, and their files. `w` is always the wildcards of a job."""

import re
from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from spikebench.config.root import Config
from spikebench.core.errors import InputError
from spikebench.dag.chunks import Chunk, split_into_chunks
from spikebench.dag.method_sets import MethodSet
from spikebench.dag.real_datasets import RealDataset, SampleFiles
from spikebench.dag.references import PlannedCalibration, plan_reference
from spikebench.io.file_names import to_file_name
from spikebench.methods.selection import select_dataset_methods, select_study_methods

DATASET_CHUNK = "real"
"""A study has numbered chunks, and a dataset has this one."""
STUDY_TABLES = "scores", "experiments", "summary", "differences", "accuracy", "scale_errors"
DATASET_TABLES = {None: "calls", "self_consistency": "consistency", "null": "null_calls"}
"""By the kind of resampling."""


def match_any(names: Iterable[str]) -> str:
    """Return a wildcard constraint that matches each of `names`."""
    return "|".join(map(re.escape, names)) or "(?!)"


class WorkflowPlan:
    """The references, chunks, datasets and methods of a config."""

    def __init__(self, config: Config, results: Path | None = None) -> None:
        """`results` replaces `config.results`, as in a module with a prefix."""
        self.config, self.results = config, results or config.results
        studies = config.resolved_studies
        plan_for_config = partial(plan_reference, config, str(self.results))
        references = {name: plan_for_config(study.reference) for name, study in studies.items()}
        self.references = {
            reference.directory_name: reference
            for reference in (plan_for_config(config.reference), *references.values())
        }
        self.chunks = {
            chunk.path: chunk
            for name, study in studies.items()
            for chunk in split_into_chunks(name, study, config.seed, references[name])
        }
        self.datasets = {
            to_file_name(name): RealDataset(
                name, data, MethodSet(select_dataset_methods(config, data)), config.seed
            )
            for name, data in config.datasets.items()
        }
        self.method_sets = {
            to_file_name(name): MethodSet(select_study_methods(config, name)) for name in studies
        }
        self.method_sets |= {name: dataset.methods for name, dataset in self.datasets.items()}

    # Targets

    @cached_property
    def chunk_paths(self) -> list[str]:
        """The directory of each chunk and dataset within a stage."""
        return [*self.chunks, *(f"{name}/{DATASET_CHUNK}" for name in self.datasets)]

    @cached_property
    def public_tables(self) -> list[str]:
        """The file names of the top-level tables."""
        names = list(STUDY_TABLES) if self.chunks else []
        if any(chunk.experiments[0].swept for chunk in self.chunks.values()):
            names.append("planning")
        for dataset in self.config.datasets.values():
            names.append(DATASET_TABLES[dataset.resampling.kind if dataset.resampling else None])
        return [f"{name}.tsv" for name in dict.fromkeys([*names, "runs"])]

    @cached_property
    def side_tables(self) -> list[str]:
        """The file names of each study's first iCOBRA table, and of the tables requested before."""
        tables = [f"icobra/{to_file_name(name)}/1" for name in self.config.resolved_studies]
        logs = self.results / "logs"
        for log in sorted([*logs.glob("icobra/*/*.log"), *logs.glob("baseline/*.log")]):
            table = str(log.relative_to(logs).with_suffix(""))
            if self.has_job(f"logs/{table}.log") and (self.results / f"{table}.tsv").exists():
                tables.append(table)
        return [f"{table}.tsv" for table in dict.fromkeys(tables)]

    def has_job(self, log_name: str) -> bool:
        """Return whether the config has the job with this log, such as logs/simulate/up/001.log."""
        match log_name.removesuffix(".log").split("/")[1:]:
            case [reference, _] if reference.startswith("reference"):
                return reference in self.references
            case ["quantify", calibration]:
                return calibration.removeprefix("calibration-") in self.calibrations
            case ["quantify", name, "files" | "index"] | ["baseline", name]:
                return name in self.datasets
            case ["quantify", name, "samples", sample]:
                path = self.results / f"quantify/{name}/files.json"
                return name in self.datasets and (
                    not path.exists() or sample in map(to_file_name, SampleFiles.read(path).lanes)
                )
            case ["simulate" | "quantify" | "score", name, number]:
                return f"{name}/{number}" in self.chunk_paths
            case ["reads", name, number, part]:
                chunk = self.chunks.get(f"{name}/{number}")
                return chunk is not None and int(part) <= len(chunk.read_jobs)
            case ["normalize" | "differential" as stage, name, number, group]:
                if f"{name}/{number}" not in self.chunk_paths:
                    return False
                methods = self.method_sets[name].groups.get(group)
                return methods is not None and (stage == "differential" or methods.is_custom)
            case ["icobra", name, number]:
                return (name, number) in self._chunks_by_experiment
        return True

    # Downloads and programs

    @property
    def download_pattern(self) -> str:
        """Only missing files match: Snakemake would fetch the others again after an upgrade."""
        missing = (path for path in self.config.files_to_fetch if not path.exists())
        return match_any(str(path.relative_to(self.config.fetching.folder)) for path in missing)

    def get_download(self, w: Any) -> dict[str, Any]:
        """Return the URL and the checksum of the file `w.file`."""
        return self.config.files_to_fetch[self.config.fetching.folder / w.file].model_dump()

    def list_pending_paths(self, dataset_name: str) -> list[Path]:
        """List what a sample table may name before it exists: downloads and quantifier outputs."""
        quantified = [
            self.results / "quantify" / name / "samples"
            for name, dataset in self.datasets.items()
            if dataset.config.fasta and name != dataset_name
            if not self.datasets[dataset_name].config.fastq
        ]
        return [*self.config.files_to_fetch, *quantified]

    def get_programs(self, quantifier: str, quantifies: bool = False) -> dict[str, Any]:
        """Return the keys of the `programs` section that matter to a job."""
        keys = {quantifier, *[f"{quantifier}_bootstraps"] * quantifies}
        return self.config.programs.model_dump(include=keys)

    def list_compile_markers(self, *families: str) -> list[str]:
        """List the outputs of the rule `compile` for `families`."""
        return [f"{self.results}/compiled/{family}" for family in families]

    # Chunks of experiments

    @cached_property
    def calibrations(self) -> dict[str, PlannedCalibration]:
        """The distinct calibrations, by key."""
        calibrations = (chunk.calibration for chunk in self.chunks.values())
        return {calibration.key: calibration for calibration in calibrations if calibration}

    def get_chunk(self, w: Any) -> Chunk:
        """Return the chunk `w.chunk` of the study `w.name`."""
        return self.chunks[f"{w.name}/{w.chunk}"]

    def get_reference_file(self, w: Any, file_name: str) -> str:
        """Return a file of the reference of a chunk or a calibration."""
        owner = self.calibrations[w.key] if hasattr(w, "key") else self.get_chunk(w)
        return f"{self.results}/{owner.reference.directory_name}/{file_name}"

    def list_engine_inputs(self, w: Any) -> list[str]:
        """List a chunk's calibration, or the outputs of its `reads` jobs."""
        chunk = self.get_chunk(w)
        if chunk.calibration:
            return [f"{self.results}/quantify/calibration-{chunk.calibration.key}.npz"]
        parts = range(1, len(chunk.read_jobs) + 1)
        return [f"{self.results}/reads/{chunk.path}/{part}" for part in parts]

    def find_chunk_wildcards(self, w: Any) -> Any:
        """Return the wildcards of the chunk that holds the experiment `w.experiment`."""
        if path := self._chunks_by_experiment.get((w.name, w.experiment)):
            return SimpleNamespace(name=w.name, chunk=path.partition("/")[2])
        raise InputError(f"study '{w.name}' has no experiment {w.experiment}")

    @cached_property
    def _chunks_by_experiment(self) -> dict[tuple[str, str], str]:
        return {
            (to_file_name(chunk.study), str(experiment.number)): path
            for path, chunk in self.chunks.items()
            for experiment in chunk.experiments
        }

    # Methods, of chunks and datasets alike

    def get_methods(self, w: Any) -> MethodSet:
        """Return the methods of a study or a dataset, or those of its group `w.group`."""
        methods = self.method_sets[w.name]
        return methods.groups[w.group] if hasattr(w, "group") else methods

    def get_scale_directory(self, w: Any) -> list[str]:
        """Return the output of the rule `normalize`, which only custom methods have."""
        directory = f"{self.results}/normalize/{w.name}/{w.chunk}/{w.group}"
        return [directory] if self.get_methods(w).is_custom else []

    def list_imported_tables(self, w: Any) -> list[Path]:
        """List the results that were computed elsewhere. A missing one fails only its method."""
        chunk = self.chunks.get(f"{w.name}/{w.chunk}")
        paths = (
            method.get_table_path(str(experiment.number))
            for method in self.get_methods(w).methods
            for experiment in (chunk.experiments if chunk else ())
        )
        return sorted({path for path in paths if path and path.exists()})

    def list_result_directories(self, w: Any) -> list[str]:
        """List the outputs of the `differential` jobs of a chunk or a dataset."""
        directory = f"{self.results}/differential/{w.name}/{getattr(w, 'chunk', DATASET_CHUNK)}"
        return [f"{directory}/{group}" for group in self.get_methods(w).groups]
