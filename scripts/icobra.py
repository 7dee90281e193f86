"""Write one experiment's truth and results as iCOBRA reads them."""

from pathlib import Path

from job import run_job, snakemake

from spikebench.io.tsv import write_tsv
from spikebench.score.simulated import build_icobra_table
from spikebench.simulate.experiment import Experiment
from spikebench.storage.comparisons import read_comparisons
from spikebench.storage.results import load_results

with run_job(snakemake):
    name = snakemake.wildcards.experiment
    comparison = next(
        comparison
        for comparison in read_comparisons(snakemake.input.comparisons)
        if comparison.name == name
    )
    experiment = Experiment.load(Path(snakemake.input.simulated, name))
    write_tsv(
        build_icobra_table(experiment, comparison, load_results(snakemake.input.results, name)),
        snakemake.output[0],
    )
