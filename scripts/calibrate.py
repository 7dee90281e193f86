"""Compute the calibration of the `classes` engine, or copy it from the cache."""

import shutil

import pandas as pd
from job import run_job, snakemake

from spikebench.config.library import Library
from spikebench.config.reference import Reference
from spikebench.io.files import write_atomically
from spikebench.quantify.classes.shared import get_calibration

with run_job(snakemake), write_atomically(snakemake.output[0]) as copy:
    calibration = get_calibration(
        Reference(**snakemake.params.reference, baseline=snakemake.input.baseline or None),
        pd.read_parquet(snakemake.input.table),
        Library(**snakemake.params.library),
        snakemake.params.depth,
        snakemake.params.seed,
    )
    shutil.copyfile(calibration, copy)
