"""Run the normalizations of custom methods on each comparison."""

from job import run_job, snakemake

from spikebench.io.files import write_directory_atomically
from spikebench.methods.runner import normalize_comparisons
from spikebench.storage.comparisons import read_comparisons
from spikebench.storage.runs import select_runnable_methods
from spikebench.storage.scales import save_scales

with run_job(snakemake) as output, write_directory_atomically(snakemake.output[0]) as directory:
    methods = select_runnable_methods(snakemake.input.comparisons, snakemake.params.methods)
    needs_bootstraps = any(method.normalization.reads_bootstraps for method in methods)
    comparisons = read_comparisons(snakemake.input.comparisons, needs_bootstraps)
    for comparison, scales in normalize_comparisons(methods, comparisons):
        save_scales(directory, comparison.name, scales)
        if any(scale.error for scale in scales.values()):
            output.entry.notes["retry"] = True
