"""Make a baseline from a real dataset."""

from pathlib import Path

from job import run_job, snakemake

from spikebench.config.datasets import Dataset
from spikebench.datasets.baseline import build_baseline
from spikebench.io.files import write_text
from spikebench.reference.baseline_config import format_baseline_config

with run_job(snakemake):
    quantified = list(map(Path, snakemake.input.quantified))
    baseline = build_baseline(Dataset(**snakemake.params.dataset), quantified)
    table = Path(snakemake.params.table)
    baseline.write_table(table)
    write_text(format_baseline_config(baseline, table), snakemake.output.settings)
