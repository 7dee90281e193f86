"""Quantify one real sample."""

from pathlib import Path

from job import create_quantifier, run_job, snakemake

from spikebench.config.library import FastqLibrary
from spikebench.quantify.fastq import quantify_lanes

with run_job(snakemake) as output:
    quantify_lanes(
        create_quantifier(output),
        Path(snakemake.input.indexed),
        [list(map(Path, lane)) for lane in snakemake.params.sample["lanes"]],
        FastqLibrary(**snakemake.params.library),
        snakemake.params.sample["strand"],
        snakemake.params.bootstraps,
        snakemake.params.seed,
        Path(snakemake.output[0]),
    )
