"""From a config to Snakemake's jobs, their resources, and whether each is out of date."""
