"""Join the scores of all studies and datasets."""

from pathlib import Path

from job import run_job, snakemake

from spikebench.io.files import write_directory_atomically
from spikebench.score.export import export_tables
from spikebench.score.summary import summarize_tables
from spikebench.score.tables import load_tables, save_tables

with run_job(snakemake) as output, write_directory_atomically(snakemake.output.tables) as directory:
    tables = summarize_tables(
        load_tables(snakemake.input.scores), snakemake.params.target_sensitivity
    )
    save_tables(tables, directory)
    export_tables(tables, output.staging, [Path(path).stem for path in snakemake.output.public])
