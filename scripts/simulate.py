"""Simulate a chunk of experiments, up to their true counts."""

from pathlib import Path

from job import run_job, snakemake

from spikebench.config.tasks import SimulationTask
from spikebench.pipelines.stages.simulation import simulate_chunk

with run_job(snakemake):
    tasks = map(SimulationTask.model_validate, snakemake.params.tasks)
    simulate_chunk(Path(snakemake.input.reference), tasks, Path(snakemake.output[0]))
