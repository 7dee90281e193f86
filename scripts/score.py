"""Score a chunk of experiments against their truth."""

from pathlib import Path

from job import run_job, snakemake

from spikebench.config.tasks import ScoringTask
from spikebench.io.files import write_directory_atomically
from spikebench.score.simulated import score_experiment
from spikebench.score.tables import TablePart, concatenate_parts, save_tables
from spikebench.simulate.experiment import Experiment
from spikebench.storage.runs import read_runs

with run_job(snakemake), write_directory_atomically(snakemake.output[0]) as directory:
    tasks = list(map(ScoringTask.model_validate, snakemake.params.tasks))
    runs = read_runs(
        snakemake.input.comparisons,
        snakemake.params.methods,
        snakemake.input.results,
        bootstraps=tasks[0].number == 1,
    )
    parts: list[TablePart] = []
    for run, task in zip(runs, tasks, strict=True):
        experiment = Experiment.load(Path(snakemake.input.simulated, run.comparison.name))
        parts += score_experiment(experiment, run, snakemake.params.study, task.number, task.swept)
    save_tables(concatenate_parts(parts), directory)
