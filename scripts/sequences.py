"""Write the sequences of the reference."""

from pathlib import Path

import pandas as pd
from job import run_job, snakemake

from spikebench.config.reference import Reference
from spikebench.reference.build import write_sequences

with run_job(snakemake):
    table = pd.read_parquet(snakemake.input.table)
    settings = Reference(**snakemake.params.reference, baseline=snakemake.input.baseline or None)
    write_sequences(table, settings, snakemake.params.seed, Path(snakemake.output[0]))
