"""List each sample's files, as its dataset's sample table names them, for the rules that follow."""

import json
from pathlib import Path

from job import run_job, snakemake

from spikebench.config.datasets import Dataset
from spikebench.datasets.comparisons import read_samples_and_check_files
from spikebench.datasets.samples import get_declared_strands
from spikebench.io.files import write_text

with run_job(snakemake):
    dataset = Dataset(**snakemake.params.dataset)
    samples = read_samples_and_check_files(dataset, list(map(Path, snakemake.params.pending_paths)))
    strands = get_declared_strands(dataset, samples) if samples.fastqs else []
    listed = {
        key: dict(zip(samples.covariates.index, values, strict=False))
        for key, values in (
            ("files", samples.files),
            ("lanes", samples.fastqs),
            ("strands", strands),
        )
    }
    write_text(json.dumps(listed, default=str, indent=1), snakemake.output[0])
