"""Gather a chunk's estimates into the comparisons that methods see."""

from pathlib import Path

from job import run_job, snakemake

from spikebench.config.tasks import QuantificationTask
from spikebench.pipelines.stages.quantification import quantify_chunk

with run_job(snakemake):
    quantify_chunk(
        Path(snakemake.input.reference),
        Path(snakemake.input.simulated),
        map(QuantificationTask.model_validate, snakemake.params.tasks),
        list(map(Path, snakemake.input.engine)),
        Path(snakemake.output[0]),
    )
