"""Unbalanced designs against R, and the check for technical replicates on real data."""

import numpy as np
import pandas as pd
import pytest

from spikebench import InputError, analyze
from spikebench.config.datasets import Dataset
from spikebench.core.estimates import Estimates
from spikebench.datasets.pseudoreplication import check_pseudoreplication
from tests.helpers import read

INTERACTION_IN_R = """
arguments <- commandArgs(TRUE)
counts <- as.matrix(read.csv(arguments[1], row.names = 1))
samples <- read.csv(arguments[2], row.names = 1, stringsAsFactors = TRUE)
design <- model.matrix(~genotype * treatment, samples)
voom <- limma::voom(edgeR::calcNormFactors(edgeR::DGEList(counts)), design)
voom <- limma::topTable(limma::eBayes(limma::lmFit(voom, design)), 4, Inf, sort.by = "none")
deseq2 <- DESeq2::DESeqDataSetFromMatrix(counts, samples, ~genotype * treatment)
deseq2 <- DESeq2::results(DESeq2::DESeq(deseq2, quiet = TRUE))
write.csv(data.frame(
    voom_log2fc = voom$logFC, voom_pvalue = voom$P.Value,
    deseq2_log2fc = deseq2$log2FoldChange, deseq2_pvalue = deseq2$pvalue
), arguments[3])
"""
BIOLOGICAL_REPLICATES = {
    "collignon2023_paused_esc": "RNAseq_raw_counts.txt.gz",
    "gierlinski2015_yeast48": "counts.tsv.gz",
    "glauninger2024_polysome_pombe": "est_counts.tsv.gz",
    "demendoza2022_zf_dnmt3a": "ZF_Counts_table.tsv.gz",
    "boileau2021_4sU_fractions": "counts.tsv.gz",
    "tung2017_bulk": "counts.tsv.gz",
}


def read_dataset(shared, name):
    samples = read(shared / "data" / name / "samples.tsv", dtype=str, keep_default_na=False)
    counts = read(shared / "data" / name / BIOLOGICAL_REPLICATES[name], index_col=0)
    return counts[samples["sample"]].round().astype(int), samples.set_index("sample")


def check_counts(counts, samples):
    estimates = [Estimates(pd.RangeIndex(len(counts)), column) for column in counts.T]
    return check_pseudoreplication(estimates, samples, Dataset(samples="s", design="~group"))


def test_interaction_with_single_sample_cell_matches_r(shared, rscript, tmp_path):
    counts, samples = read_dataset(shared, "collignon2023_paused_esc")
    samples = samples.drop(samples.index[samples["group"] == samples["group"].iloc[-1]][1:])
    counts = counts[samples.index][counts.min(axis=1) >= 20][::5].reset_index(drop=True)
    paths = [tmp_path / name for name in ("counts.csv", "samples.csv", "expected.csv")]
    counts.set_axis(range(len(samples)), axis=1).add_prefix("s").to_csv(paths[0])
    samples.reset_index(drop=True).add_prefix("s", axis=0).to_csv(paths[1])
    rscript(INTERACTION_IN_R, *paths, packages=["limma", "edgeR", "DESeq2"])
    interaction = [
        word
        for column in ("treatment", "genotype")
        for word in (column, *sorted(set(samples[column]), key=str.lower, reverse=True))
    ]
    methods = ["voom+tmm", "deseq2+median_ratio"]
    results = analyze(counts, samples, methods, interaction=interaction).results
    expected = pd.read_csv(paths[2])
    for method, tolerance in zip(methods, (1e-6, 0.01), strict=True):
        test, actual = method.partition("+")[0], results[method].loc[counts.index.astype(str)]
        log2fc_errors = actual["log2fc"].to_numpy() - expected[f"{test}_log2fc"]
        log_pvalue_errors = np.log10(actual["pvalue"].to_numpy() / expected[f"{test}_pvalue"])
        assert log2fc_errors.abs().max() < tolerance
        assert log_pvalue_errors.abs().quantile(0.99) < tolerance


@pytest.mark.parametrize("name", BIOLOGICAL_REPLICATES)
def test_biological_replicates_are_never_rejected(shared, name):
    """Subsets and lower depths included, with the real columns and with random batches."""
    counts, samples = read_dataset(shared, name)
    assert check_counts(counts.to_numpy(), samples) == []
    rng = np.random.default_rng(0)
    for depth_fraction in 1, 0.1, 0.02:
        thinned = rng.binomial(counts, depth_fraction)
        for _ in range(20):
            subset = rng.choice(len(samples), 8, replace=False)
            batches = {f"batch{n}": rng.choice(list("xyz"), 8) for n in range(3)}
            check_counts(thinned[:, subset], samples.iloc[subset].assign(**batches))


@pytest.mark.parametrize("name", BIOLOGICAL_REPLICATES)
def test_real_libraries_split_into_lanes_are_rejected(shared, name):
    counts, samples = read_dataset(shared, name)
    first_lane = np.random.default_rng(0).binomial(counts, 0.4)
    lanes = pd.concat([samples[["group"]].reset_index(names="tube")] * 2, ignore_index=True)
    with pytest.raises(InputError, match="--sum-by tube"):
        check_counts(np.column_stack([first_lane, counts - first_lane]), lanes)
