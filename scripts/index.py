"""Build a quantifier's index, or take it from the cache."""

import shutil
from pathlib import Path

from job import create_quantifier, run_job, snakemake

from spikebench.io.files import write_atomically
from spikebench.quantify.index import get_or_build_index

with run_job(snakemake) as output, write_atomically(snakemake.output[0]) as copy:
    index = get_or_build_index(create_quantifier(output), list(map(Path, snakemake.input.fasta)))
    shutil.copytree(index, copy, copy_function=shutil.copyfile)
