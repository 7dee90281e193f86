"""The top level of the config, and its validation before any job runs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from spikebench.config.base import ExistingPath, Name, OutputDirectory, Section, validate_section
from spikebench.config.datasets import Dataset, Download, Fetching
from spikebench.config.methods import MAX_METHODS, Custom, MethodEntry
from spikebench.config.programs import Programs
from spikebench.config.reference import DEFAULT_SIZE, Reference
from spikebench.config.scenarios import expand_scenarios
from spikebench.config.simulation import MAX_READS
from spikebench.config.study import MAX_EXPERIMENTS, Setting, Study
from spikebench.config.sweeps import SweepPoint, count_sweep_points, expand_sweep, merge_settings
from spikebench.core.errors import InputError, prefix_errors, quote_names

DEFAULT_SEED = 645175
DEFAULT_STUDIES: dict[str, dict[str, Any]] = {
    "small": {"changed_fraction": 0.05, "up_fraction": 0.3, "total_rna_change": [0.98, 1.02]},
    "down": {"changed_fraction": 0.2, "up_fraction": 0.1},
    "up": {"changed_fraction": 0.2, "up_fraction": 0.9},
}


@dataclass(frozen=True)
class ResolvedStudy:
    """A study with its defaults applied and its sweep expanded."""

    repeats: int
    """The number of experiments for each sweep point."""
    raw_settings: dict[str, Any]
    """The study as a config section, with the defaults filled in."""
    points: list[SweepPoint]
    methods: list[MethodEntry] | None
    """The study's methods, if they override the top-level `methods`."""
    reference: Reference
    """The study's reference, or else the top-level `reference`."""


class Config(Section):
    """The configuration of a spikebench run."""

    seed: int = Field(DEFAULT_SEED, ge=0)
    """The root seed. Every other seed is derived from it and from names."""
    results: OutputDirectory = Path("results")
    """The output directory."""
    reference: Reference = Reference()
    defaults: dict[str, Any] = Field({})
    """Settings for every study."""
    studies: dict[Name, dict[str, Any]] | None = None
    """Settings by study name. By default small, down and up, unless there are `datasets`."""
    scenarios: list[str] | Literal["all"] = Field([])
    """Simulated scenarios of the shipped panel.yaml, by name or `all`. Each becomes a study, and
    the panel's `seed` and `reference` become the defaults."""
    methods: list[MethodEntry] | None = Field(None, min_length=1, max_length=MAX_METHODS)
    """`<test>+<normalization>`, or a section with options.

    By default all five tools, each with its default and its compositional normalization, as far as
    the data allow.
    """
    custom: Custom = Custom()
    datasets: dict[Name, Dataset] = Field({})
    """Real data, by name."""
    downloads: dict[str, Download] = Field({})
    """Files to fetch, by their name in `fetching.folder`."""
    fetching: Fetching = Fetching()
    target_sensitivity: float = Field(0.8, gt=0, le=1)
    """The planning table lists the settings of a sweep that reach it at q < 0.05."""
    programs: Programs = Programs()
    custom_rules: list[ExistingPath] = Field([])
    """Additional Snakemake files, included after the workflow's rules."""

    @model_validator(mode="before")
    @classmethod
    def _expand_scenarios(cls, raw_config: Any) -> Any:
        has_scenarios = isinstance(raw_config, dict) and raw_config.get("scenarios")
        return expand_scenarios(raw_config) if has_scenarios else raw_config

    @field_validator("studies", mode="before")
    @classmethod
    def _fill_empty_studies(cls, raw_studies: Any) -> Any:
        if isinstance(raw_studies, dict):
            return {name: {} if study is None else study for name, study in raw_studies.items()}
        return raw_studies

    @cached_property
    def resolved_studies(self) -> dict[str, ResolvedStudy]:
        """The studies by name, with `defaults` applied and sweeps expanded."""
        studies = self.studies
        if studies is None:
            studies = {} if self.datasets and not self.reference.dataset else DEFAULT_STUDIES
        raw_studies = {
            name: merge_settings(self.defaults, study) for name, study in studies.items()
        }
        _check_experiment_count(raw_studies)
        resolved = {}
        for name, raw_study in raw_studies.items():
            with prefix_errors(f"studies.{name}"):
                resolved[name] = self._resolve_study(raw_study)
        return resolved

    @cached_property
    def files_to_fetch(self) -> dict[Path, Download]:
        """The downloads by destination path, with `each` expanded."""
        files = {}
        for name, download in self.downloads.items():
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise InputError(f"downloads: '{name}' must lie inside `fetching.folder`")
            for substitution in download.each or ["{}"]:
                checksum = (
                    download.each[substitution]
                    if isinstance(download.each, dict)
                    else download.sha256
                )
                file_download = Download(
                    url=download.url.replace("{}", substitution), sha256=checksum
                )
                files[self.fetching.folder / name.replace("{}", substitution)] = file_download
        return files

    def to_resolved_dict(self) -> dict[str, Any]:
        """Return the config with every default filled in. Parsing it gives the same results."""
        settings = self.model_dump(
            mode="json", exclude={"defaults", "scenarios", "studies", "reference", "datasets"}
        )
        unused = {"builtin"} if self.reference.is_user_supplied else set()
        return settings | {
            "reference": self.reference.model_dump(mode="json", exclude=unused),
            "datasets": {
                name: dataset.model_dump(mode="json", exclude_unset=True)
                for name, dataset in self.datasets.items()
            },
            "studies": {name: study.raw_settings for name, study in self.resolved_studies.items()},
        }

    def _resolve_study(self, raw_study: dict[str, Any]) -> ResolvedStudy:
        """Validate `raw_study`, expand its sweep, and check the depth and engine of each point."""
        base = {key: value for key, value in raw_study.items() if key in Setting.model_fields}
        study = _parse_study_keys(raw_study)
        points = list(expand_sweep(base, study.sweep))
        settings = [point.setting for point in points]
        reference = study.reference or self.reference
        max_read_count = max(
            setting.get_depth(reference.transcripts or DEFAULT_SIZE)
            * max(setting.relative_depths or [1])
            for setting in settings
        )
        if max_read_count > MAX_READS:
            raise InputError(
                f"a sample would have {max_read_count:,.0f} reads; the limit is {MAX_READS:,}"
            )
        if reference.is_user_supplied and not reference.fasta:
            for engine in {setting.engine for setting in settings} - {"counts"}:
                raise InputError(f"the {engine} engine needs `reference.fasta`")
        swept_keys = {key.partition(".")[0] for key in study.sweep}
        raw_settings = settings[0].model_dump(mode="json", exclude=swept_keys)
        raw_settings |= {key: raw_study[key] for key in swept_keys & raw_study.keys()}
        raw_settings |= study.model_dump(mode="json", include={"experiments", "methods", "sweep"})
        if study.reference:
            raw_settings["reference"] = study.reference.model_dump(mode="json", exclude_unset=True)
        return ResolvedStudy(study.experiments, raw_settings, points, study.methods, reference)


def parse_config(raw_config: Mapping[str, Any], source: str = "the config") -> Config:
    """Parse and validate `raw_config`, naming `source` in errors.

    An empty section has its defaults.
    """
    with prefix_errors(source):
        non_empty = {key: value for key, value in raw_config.items() if value is not None}
        config = validate_section(Config, non_empty)
        _check_consistency(config)
    return config


def _check_consistency(config: Config) -> None:
    """Check the constraints between sections, and that the input files exist."""
    # Their values are checked in each study, which may change them.
    with prefix_errors("defaults"):
        validate_section(Study, dict.fromkeys(config.defaults.keys() - Study.model_fields))
    for name, dataset in config.datasets.items():
        files = [*dataset.files, *dataset.fasta, *dataset.truth_files]
        _check_files(config, f"datasets.{name}", files)
    _check_files(config, "reference", config.reference.files)
    studies = config.resolved_studies
    references = {f"studies.{name}.reference": study.reference for name, study in studies.items()}
    for location, reference in {"reference": config.reference, **references}.items():
        _check_files(config, location, reference.files)
        if reference.dataset and reference.dataset not in config.datasets:
            raise InputError(f"{location}.dataset: no dataset is called '{reference.dataset}'")
    for name, study in studies.items():
        tables = {file for point in study.points for file in point.setting.files}
        _check_files(config, f"studies.{name}", sorted(tables))
    if not (config.files_to_fetch or studies or config.datasets):
        raise InputError("there is no study and no dataset")
    names = Counter(name.casefold() for name in [*studies, *config.datasets])
    if duplicates := [name for name, count in names.items() if count > 1]:
        raise InputError(f"two studies or datasets are called {quote_names(duplicates)}")


def _parse_study_keys(raw_study: dict[str, Any]) -> Study:
    """Validate the keys that apply to the whole study, not to a point of its sweep."""
    keys = [key for key in raw_study if key not in Setting.model_fields]
    return validate_section(Study, {key: raw_study[key] for key in keys})


def _check_experiment_count(raw_studies: dict[str, dict[str, Any]]) -> None:
    """Apply `MAX_EXPERIMENTS` before any sweep is expanded."""
    if len(raw_studies) > MAX_EXPERIMENTS:
        raise InputError(
            f"{len(raw_studies):,} studies; the limit is {MAX_EXPERIMENTS:,} experiments"
        )
    experiment_count = 0
    for name, raw_study in raw_studies.items():
        with prefix_errors(f"studies.{name}"):
            study = _parse_study_keys(raw_study)
            experiment_count += study.experiments * count_sweep_points(study.sweep)
    if experiment_count > MAX_EXPERIMENTS:
        raise InputError(f"{experiment_count:,} experiments; the limit is {MAX_EXPERIMENTS:,}")


def _check_files(config: Config, location: str, files: list[Path]) -> None:
    """Raise `InputError` if one of `files` neither exists nor is a download."""
    for file in files:
        if file not in config.files_to_fetch and not file.exists():
            raise InputError(f"{location}: '{file}' does not exist")
