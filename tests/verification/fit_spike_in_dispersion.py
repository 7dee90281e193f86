"""Fit the spike-ins' default dispersion to public ERCC counts.

Run `python -m tests.verification.fit_spike_in_dispersion ../shared/data`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from tests.helpers import read

MIN_MEAN_COUNT = 100
# The count table of each dataset, and the columns of samples.tsv on which replicates agree.
# Without columns, the replicate number ends each sample's name.
DATASETS = {
    "boileau2021_4sU_fractions/counts.tsv.gz": ["group"],
    "collignon2023_paused_esc/RNAseq_ERCC_counts.txt": ["group"],
    "demendoza2022_zf_dnmt3a/ZF_Counts_table.tsv.gz": ["group", "mix"],
    "germain2016_ipsc_ercc/gene_counts.tsv.gz": ["mix"],
    "jenniches2023_salmonella_rifampicin/proQ_RIF-seq_1-100.csv": ["group"],
    "seqc_ercc/rat_MET_CTL.counts.tsv.gz": [],
    "sorghum_spikein/spike_counts.tsv": [],
    "tung2017_bulk/counts.tsv.gz": ["group"],
    "zebrafish_risso2014/counts.tsv.gz": [],
}


def estimate_dispersion(replicate_groups):
    """Return the mean squared relative residual beyond Poisson noise, after removing each dose.

    Each group is a table of spike-ins x replicates. The additive model of the log counts has an
    effect for each spike-in and each sample, so dosing error does not enter.
    """
    excess = degrees_of_freedom = 0
    for counts in replicate_groups:
        counts = counts[(counts.mean(axis=1) >= MIN_MEAN_COUNT) & counts.all(axis=1)].to_numpy()
        if min(counts.shape) < 2:
            continue
        logs = np.log(counts)
        residuals = logs - logs.mean(axis=0) - logs.mean(axis=1, keepdims=True) + logs.mean()
        group_df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
        excess += (residuals**2).sum() - group_df * (1 / counts).mean()
        degrees_of_freedom += group_df
    return np.expm1(excess / degrees_of_freedom)


def fit_dispersions(data_directory):
    """Return the dispersion of each dataset with biological replicates."""
    dispersions = {}
    for name, columns in DATASETS.items():
        path = data_directory / name
        counts = read(path, index_col=0).filter(regex="^ERCC-", axis=0)
        if columns:
            samples = read(path.with_name("samples.tsv"), dtype=str).set_index("sample")
            groups = [rows.index for _, rows in samples.groupby(columns)]
        else:
            groups = counts.columns.groupby(counts.columns.str.rstrip("0123456789")).values()
        dispersions[path.parent.name] = estimate_dispersion(counts[group] for group in groups)
    return pd.Series(dispersions)


if __name__ == "__main__":
    fitted = fit_dispersions(Path(sys.argv[1]))
    print(fitted.round(4).to_string(), f"median: {fitted.median():.4f}", sep="\n")
