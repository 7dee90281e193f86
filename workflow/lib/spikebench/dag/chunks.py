"""Group experiments into chunks, so that starting a job never costs more than its work."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import inf
from typing import Any

from spikebench.config.experiments import SeededSetting, enumerate_experiments
from spikebench.config.root import ResolvedStudy
from spikebench.config.study import Setting
from spikebench.config.tasks import SequencingTask, Task
from spikebench.dag.references import PlannedCalibration, PlannedReference
from spikebench.io.file_names import to_file_name
from spikebench.quantify.classes.depths import choose_calibration_depth

CELLS_PER_CHUNK = 10_000_000
EXPERIMENTS_PER_CHUNK = 50
CHUNKS_PER_DOUBLING, MAX_CHUNK_GROWTH = 20, 16
"""Later chunks are larger, which limits the number of jobs of a large study. Adding experiments
still leaves the earlier chunks unchanged."""
READS_PER_JOB = 2_500_000
BOOTSTRAPS_PER_CELL = 10
"""The number of bootstrap counts that cost as much as one estimated count."""


@dataclass(frozen=True)
class Chunk:
    """Experiments of one study that share an engine."""

    study: str
    number: int
    experiments: list[SeededSetting]
    reference: PlannedReference

    @property
    def path(self) -> str:
        """The chunk's directory within each stage, such as `up/001`."""
        return f"{to_file_name(self.study)}/{self.number:03d}"

    @property
    def engine(self) -> str:
        """The engine of all the chunk's experiments."""
        return self.experiments[0].setting.engine

    @property
    def calibration(self) -> PlannedCalibration | None:
        """The calibration of the `classes` engine, or None for another engine."""
        return _plan_calibration(self.experiments[0].setting, self.reference)

    @cached_property
    def read_jobs(self) -> list[list[tuple[SeededSetting, int]]]:
        """The samples of each `reads` job, as pairs of an experiment and a sample index."""
        jobs: list[list[tuple[SeededSetting, int]]] = []
        job_read_count = READS_PER_JOB
        for experiment in self.experiments if self.experiments[0].setting.has_reads else ():
            for sample_index in range(sum(experiment.setting.replicates)):
                job_read_count += (
                    read_count := experiment.setting.get_depth(self.reference.transcript_count)
                )
                if job_read_count > READS_PER_JOB:
                    jobs.append([])
                    job_read_count = read_count
                jobs[-1].append((experiment, sample_index))
        return jobs

    @property
    def files(self) -> list[str]:
        """The user's files that the settings of the experiments name."""
        settings = [item.setting for item in self.experiments]
        path_groups = [(*item.files, item.library.fragment_length.table) for item in settings]
        return sorted({str(file) for paths in path_groups for file in paths if file})

    def serialize_tasks(self, task_type: type[Task]) -> list[dict[str, Any]]:
        """Return one task for each experiment, as a job's params hold them."""
        tasks = map(task_type.from_experiment, self.experiments)
        return [task.model_dump(mode="json") for task in tasks]

    def serialize_sequencing_tasks(self, part: str) -> list[dict[str, Any]]:
        """Return one task for each sample of the `reads` job number `part`."""
        return [
            SequencingTask.from_experiment(experiment, sample_index=index).model_dump(mode="json")
            for experiment, index in self.read_jobs[int(part) - 1]
        ]


def split_into_chunks(
    name: str, study: ResolvedStudy, seed: int, reference: PlannedReference
) -> Iterator[Chunk]:
    """Yield the chunks of the study `name`, each with a single engine and calibration."""
    experiments = enumerate_experiments(name, study, seed)
    transcript_count = reference.transcript_count
    groups: list[list[SeededSetting]] = []
    for _, same_engine in groupby(
        experiments,
        lambda experiment: (
            experiment.setting.engine,
            _plan_calibration(experiment.setting, reference),
        ),
    ):
        cell_count = inf
        for experiment in same_engine:
            cell_count += (size := _count_cells(experiment.setting, transcript_count))
            capacity = max(CELLS_PER_CHUNK, size) * min(
                2 ** (len(groups) // CHUNKS_PER_DOUBLING), MAX_CHUNK_GROWTH
            )
            if cell_count > capacity or len(groups[-1]) == EXPERIMENTS_PER_CHUNK:
                groups.append([])
                cell_count = size
            groups[-1].append(experiment)
    for number, group in enumerate(groups):
        yield Chunk(name, number + 1, group, reference)


def _count_cells(setting: Setting, transcript_count: int) -> int:
    """Return the number of counts in an experiment, with bootstraps weighted by their cost."""
    weight = 1 + setting.has_bootstraps * setting.bootstraps / BOOTSTRAPS_PER_CELL
    return round(transcript_count * sum(setting.replicates) * weight)


def _plan_calibration(setting: Setting, reference: PlannedReference) -> PlannedCalibration | None:
    if setting.engine != "classes":
        return None
    depth = choose_calibration_depth(setting, reference.transcript_count)
    return PlannedCalibration(reference, setting.library, depth)
