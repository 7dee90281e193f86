"""Describe or score the results on a real dataset, and write its tables."""

from pathlib import Path

import pandas as pd
from job import run_job, snakemake

from spikebench.config.datasets import Truth
from spikebench.dag.cleanup import keep_dropped_tables
from spikebench.datasets.read_qc import READ_QC_FILE, load_read_qc
from spikebench.io.files import write_directory_atomically
from spikebench.io.tsv import write_tsv
from spikebench.methods.selection import MethodList
from spikebench.score.datasets import score_dataset
from spikebench.score.result_tables import list_result_paths
from spikebench.score.tables import concatenate_parts, label_parts, save_tables
from spikebench.storage.runs import read_runs

with run_job(snakemake) as output, write_directory_atomically(snakemake.output[0]) as directory:
    params = snakemake.params
    table_directory = output.staging / "datasets" / snakemake.wildcards.name
    runs = read_runs(snakemake.input.comparisons, params.methods, snakemake.input.results)
    truth = params.truth and Truth(**params.truth)
    parts = list(score_dataset(runs, truth, params.is_null, table_directory))
    if params.samples:
        read_qc = load_read_qc(
            pd.Index(params.samples), list(map(Path, snakemake.input.quantified))
        )
        write_tsv(read_qc, table_directory / READ_QC_FILE)
        parts.append(("read_qc", read_qc))
    save_tables(concatenate_parts(label_parts(parts, dataset=params.dataset)), directory)
    method_names = [method.name for method in MethodList(**params.methods).possible]
    keep_dropped_tables(output, {path.name for path in list_result_paths([""], method_names)})
