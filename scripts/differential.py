"""Run one group of methods on each comparison."""

from job import run_job, snakemake

from spikebench.io.files import write_directory_atomically
from spikebench.methods.runner import normalize_comparisons, run_tests
from spikebench.storage.comparisons import read_comparisons
from spikebench.storage.results import save_results
from spikebench.storage.runs import select_runnable_methods
from spikebench.storage.scales import load_scales, save_scales

with run_job(snakemake) as output, write_directory_atomically(snakemake.output[0]) as directory:
    methods = select_runnable_methods(snakemake.input.comparisons, snakemake.params.methods)
    needs_bootstraps = any(spec.reads_bootstraps for method in methods for spec in method.specs)
    comparisons = read_comparisons(snakemake.input.comparisons, needs_bootstraps)
    normalized = normalize_comparisons(methods, comparisons)
    if snakemake.input.scales:
        normalized = (
            (item, load_scales(snakemake.input.scales, item.name)) for item in comparisons
        )
    errors = []
    for comparison, scales in normalized:
        results = run_tests(methods, comparison, scales)
        save_scales(directory, comparison.name, scales)
        save_results(directory, comparison.name, comparison.data.features, results)
        errors += [(name, result.error) for name, result in results.items()]
    failures = [(name, error) for name, error in errors if error]
    output.entry.notes.update(
        failures=failures, success_count=len(errors) - len(failures), retry=bool(failures)
    )
