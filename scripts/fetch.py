"""Download one file."""

from job import log_job, snakemake

from spikebench.config.datasets import Download, Fetching
from spikebench.datasets.downloads import fetch_file

with log_job(snakemake):
    fetch_file(
        snakemake.wildcards.file,
        Download(**snakemake.params.download),
        Fetching(**snakemake.params.fetching),
    )
