"""Draw the figures and write the page."""

from job import run_job, snakemake

from spikebench.dag.fingerprints import collect_program_versions
from spikebench.io.files import write_directory_atomically
from spikebench.report.provenance import describe_run
from spikebench.report.writer import write_report
from spikebench.score.tables import load_tables

with (
    run_job(snakemake) as output,
    write_directory_atomically(snakemake.output.previews) as previews,
):
    versions = collect_program_versions(output.manifest, snakemake.input.tables)
    provenance = describe_run(snakemake.params.resolved, versions)
    write_report(load_tables([snakemake.input.tables]), provenance, output)
    for path in output.staging.glob("figures/*.png"):
        path.copy_into(previews)
