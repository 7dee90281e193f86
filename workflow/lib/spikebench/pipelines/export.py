"""Simulated experiments, one at a time: for debugging in Python, and as files for other tools."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from spikebench.core.comparison import Comparison
from spikebench.core.count_data import CountData
from spikebench.core.data_properties import DataProperties
from spikebench.core.design import Design
from spikebench.io.file_names import to_file_name
from spikebench.io.output_directory import open_output_directory
from spikebench.methods.custom import get_table_builders
from spikebench.methods.runner import Results, Scales, normalize_comparisons, run_tests
from spikebench.methods.selection import Method, MethodList
from spikebench.simulate.experiment import Experiment
from spikebench.storage.comparisons import read_comparisons

WRITER = "export"
INPUT_TABLES = "counts", "features", "samples", "design", "controls"
"""The exported tables that equal a custom command's placeholder files of the same names."""
FILE_NAMES = [f"{name}.tsv" for name in (*INPUT_TABLES, "size_factors", "truth")]


@dataclass(frozen=True, repr=False)
class BenchmarkExperiment:
    """One experiment of a study. Its methods run when their results are first requested."""

    experiment: Experiment
    comparison: Comparison
    methods: Sequence[Method]

    @property
    def data(self) -> CountData:
        """The counts, as a method receives them."""
        return self.comparison.data

    @property
    def design(self) -> Design:
        """The design, as a method receives it."""
        return self.comparison.design

    @property
    def seed(self) -> int:
        """The seed that a method's `seed` parameter receives."""
        return self.comparison.seed

    @property
    def truth(self) -> pd.DataFrame:
        """A row for each feature, filtered or not. `scored` marks those that enter the scores."""
        truth = self.experiment.truth.rename_axis("target_id")
        return truth.assign(scored=truth.index.isin(self.data.features[self.data.is_endogenous]))

    @property
    def size_factors(self) -> pd.DataFrame:
        """Samples x normalizations, without those that failed."""
        scales = self._scales.items()
        columns = {key: outcome.value.size_factors for key, outcome in scales if outcome.value}
        return pd.DataFrame(columns, self.data.samples.index.rename("sample"))

    @property
    def results(self) -> dict[str, pd.DataFrame]:
        """Each method's table, indexed by `target_id`."""
        return {
            name: outcome.value.to_frame(self.data.features).set_index("target_id")
            for name, outcome in self._results.items()
            if outcome.value
        }

    @property
    def failures(self) -> dict[str, str]:
        """The error message of each method that failed."""
        return {name: outcome.error for name, outcome in self._results.items() if outcome.error}

    def write(self, output_directory: Path | str) -> None:
        """Write the files that `spikebench export` writes for this experiment."""
        path = Path(output_directory).expanduser()
        with open_output_directory(path, WRITER, FILE_NAMES) as output:
            _write_tables(self, output.staging)

    @cached_property
    def _scales(self) -> Scales:
        ((_, scales),) = normalize_comparisons(self.methods, [self.comparison])
        return scales

    @cached_property
    def _results(self) -> Results:
        return run_tests(self.methods, self.comparison, self._scales)


def _write_tables(experiment: BenchmarkExperiment, directory: Path) -> None:
    builders = get_table_builders(experiment.data, experiment.design)
    tables = [
        *(builders[name]() for name in INPUT_TABLES),
        experiment.size_factors,
        experiment.truth,
    ]
    directory.mkdir(parents=True, exist_ok=True)
    for name, table in zip(FILE_NAMES, tables, strict=True):
        table.to_csv(directory / name, sep="\t")


def get_experiment_directory(study: str, experiment: str) -> Path:
    """Return the directory of one experiment, relative to the export."""
    return Path(to_file_name(study), experiment)


def export_chunk(
    study: str, simulated: Path, comparisons: Path, selection: MethodList, output_directory: Path
) -> None:
    """Write the experiments in the outputs of one `simulate` job and its `quantify` job."""
    methods = selection.resolve(DataProperties(truth=True))
    needs_bootstraps = any(method.normalization.reads_bootstraps for method in methods)
    for comparison in read_comparisons(comparisons, needs_bootstraps):
        experiment = Experiment.load(simulated / comparison.name)
        directory = output_directory / get_experiment_directory(study, comparison.name)
        _write_tables(BenchmarkExperiment(experiment, comparison, methods), directory)
