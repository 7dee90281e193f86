"""Run a config's studies in one process, with the stage functions of the workflow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from spikebench.config.experiments import SeededSetting, enumerate_experiments
from spikebench.config.root import Config
from spikebench.config.tasks import QuantificationTask, SimulationTask
from spikebench.core.errors import InputError, prefix_errors, suggest_correction
from spikebench.io.output_directory import open_output_directory
from spikebench.methods.runner import run_methods
from spikebench.methods.selection import describe_study_data, select_study_methods
from spikebench.pipelines.export import BenchmarkExperiment
from spikebench.pipelines.stages.quantification import quantify_experiment
from spikebench.pipelines.stages.simulation import simulate_experiment
from spikebench.quantify.classes.depths import choose_calibration_depth, estimate_transcript_count
from spikebench.reference.build import build_reference_table
from spikebench.report.provenance import describe_run
from spikebench.score.export import export_tables, select_public_tables
from spikebench.score.simulated import score_experiment
from spikebench.score.summary import summarize_tables
from spikebench.score.sweep_labels import format_setting_label
from spikebench.score.tables import TablePart, Tables, concatenate_parts
from spikebench.simulate.models import check_simulation

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Benchmark:
    """The results of a benchmark: the workflow's tables of the same names."""

    scores: pd.DataFrame
    summary: pd.DataFrame
    differences: pd.DataFrame
    accuracy: pd.DataFrame
    experiments: pd.DataFrame
    runs: pd.DataFrame
    scale_errors: pd.DataFrame | None = None
    planning: pd.DataFrame | None = None
    _studies: dict[str, _Study] = field(kw_only=True)
    _tables: Tables = field(kw_only=True)
    _config: Config = field(kw_only=True)

    @property
    def failures(self) -> dict[str, str]:
        """The first error message of each method that failed in any experiment."""
        return self.runs[self.runs["error"] != ""].groupby("method")["error"].first().to_dict()

    def get_experiment(self, study: str, number: int = 1) -> BenchmarkExperiment:
        """Simulate again the experiment that the tables call by this `study` and `number`."""
        if study not in self._studies:
            raise InputError(f"unknown study '{study}'; {suggest_correction(study, self._studies)}")
        experiments = self._studies[study].experiments
        if number not in range(1, len(experiments) + 1):
            raise InputError(
                f"study '{study}' has experiments 1 to {len(experiments)}, not {number}"
            )
        return self._studies[study].simulate_experiment(experiments[int(number) - 1])

    def plot_figure(self, figure_name: str, methods: Sequence[str] | None = None) -> Figure:
        """Draw the report's figure `figure_name`, with only `methods` if they are given."""
        from spikebench.report.figures.catalog import plot_figure  # Matplotlib is slow to import.

        return plot_figure(self._tables, figure_name, methods)

    def write_report(self, output_directory: Path | str) -> None:
        """Write the workflow's page, figures and tables to `output_directory`."""
        from spikebench.report.writer import write_report

        remarks = ["Written by spikebench.benchmark. Name each Python function's file to run it."]
        with open_output_directory(Path(output_directory).expanduser(), "benchmark") as output:
            export_tables(self._tables, output.staging)
            write_report(
                self._tables, describe_run(self._config.to_resolved_dict(), remarks=remarks), output
            )


def run_benchmark(config: Config, progress: bool = True) -> Benchmark:
    """Simulate, test and score every experiment of `config`; `progress` shows a progress bar."""
    if config.datasets or config.downloads:
        raise InputError(
            "`datasets` and `downloads` need the workflow; for one table, use `analyze`"
        )
    studies = [_Study(config, name) for name in config.resolved_studies]
    for study in studies:
        study.check_settings()
    tasks = [(study, experiment) for study in studies for experiment in study.experiments]
    progress_bar = tqdm(tasks, unit="experiment", disable=not progress)
    with threadpool_limits(1):  # More threads do not help on such small matrices.
        tables = concatenate_parts(
            part for study, seeded in progress_bar for part in study.score_methods(seeded)
        )
    tables = summarize_tables(tables, config.target_sensitivity)
    return Benchmark(
        **select_public_tables(tables),
        _tables=tables,
        _config=config,
        _studies={study.name: study for study in studies},
    )


class _Study:
    def __init__(self, config: Config, name: str) -> None:
        self.config = config
        self.name = name
        self.resolved = config.resolved_studies[name]
        self.reference = build_reference_table(self.resolved.reference, config.seed)
        selection = select_study_methods(config, name)
        selection.check_options()
        self.methods = selection.resolve(describe_study_data(self.resolved))
        self.experiments = enumerate_experiments(name, self.resolved, config.seed)
        self._calibrations: dict[str, Path] = {}

    def check_settings(self) -> None:
        """Raise `InputError` if a sweep point needs reads or cannot be simulated."""
        with prefix_errors(f"studies.{self.name}"):
            for point in self.resolved.points:
                if point.setting.has_reads:
                    raise InputError(
                        f"the {point.setting.engine} engine needs the workflow; give "
                        "defaults={'engine': 'counts'}, or 'classes' for bootstraps"
                    )
                check_simulation(self.reference, point.setting)

    def simulate_experiment(self, seeded: SeededSetting) -> BenchmarkExperiment:
        experiment = simulate_experiment(self.reference, SimulationTask.from_experiment(seeded))
        sources = [self._get_calibration(seeded)] if seeded.setting.engine == "classes" else []
        task = QuantificationTask.from_experiment(seeded)
        comparison = quantify_experiment(self.reference, experiment, task, sources)
        return BenchmarkExperiment(experiment, comparison, self.methods)

    def score_methods(self, seeded: SeededSetting) -> Iterator[TablePart]:
        simulated = self.simulate_experiment(seeded)
        (run,) = run_methods(self.methods, [simulated.comparison])
        return score_experiment(simulated.experiment, run, self.name, seeded.number, seeded.swept)

    def _get_calibration(self, seeded: SeededSetting) -> Path:
        """Return the path of the calibration for the sweep point of `seeded`, computing it once."""
        from spikebench.quantify.classes.shared import get_calibration  # It loads numba.

        if (point := format_setting_label(seeded.swept)) not in self._calibrations:
            depth = choose_calibration_depth(
                seeded.setting, estimate_transcript_count(self.resolved.reference)
            )
            self._calibrations[point] = get_calibration(
                self.resolved.reference,
                self.reference,
                seeded.setting.library,
                depth,
                self.config.seed,
            )
        return self._calibrations[point]
