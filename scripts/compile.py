"""Compile one family of kernels."""

from job import run_job, snakemake

from spikebench.dag.precompile import compile_kernels
from spikebench.io.files import write_text

with run_job(snakemake):
    compile_kernels(snakemake.wildcards.family)
    write_text("", snakemake.output[0])
