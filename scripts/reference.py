"""Make the table of transcripts and spike-ins."""

from job import run_job, snakemake

from spikebench.config.reference import Reference
from spikebench.io.files import write_atomically
from spikebench.reference.build import build_reference_table

with run_job(snakemake):
    settings = Reference(**snakemake.params.reference, baseline=snakemake.input.baseline or None)
    table = build_reference_table(settings, snakemake.params.seed)
    with write_atomically(snakemake.output[0]) as partial:
        table.to_parquet(partial)
