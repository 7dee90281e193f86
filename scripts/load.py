"""Read a real dataset into the comparisons that methods see."""

from pathlib import Path

from job import run_job, snakemake

from spikebench.config.datasets import Dataset
from spikebench.datasets.comparisons import build_comparisons
from spikebench.datasets.samples import read_samples
from spikebench.datasets.sources import read_sources

with run_job(snakemake):
    dataset = Dataset(**snakemake.params.dataset)
    samples = read_samples(dataset)
    estimates = read_sources(dataset, samples, list(map(Path, snakemake.input.quantified)))
    comparisons = build_comparisons(
        estimates, samples.covariates, dataset, snakemake.params.seed, **snakemake.params.needs
    )
    comparisons.save(Path(snakemake.output[0]))
