"""Normalizations with factors for each feature, and the GC content that they can use."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from spikebench import Scale, analyze, benchmark
from spikebench.config.datasets import Dataset
from spikebench.config.reader import read_yaml
from spikebench.core.estimates import Estimates
from spikebench.datasets.gc_content import read_gc_content
from tests.helpers import (
    ROOT,
    compute_log10_errors,
    compute_outcomes,
    compute_result_table,
    create_toy_data,
    read,
)

R_TESTS = """
suppressMessages({library(edgeR); library(DESeq2)})
paths <- commandArgs(TRUE)
counts <- as.matrix(read.delim(paths[1], row.names = 1))
factors <- as.matrix(read.delim(paths[2], row.names = 1))
samples <- read.delim(paths[3], row.names = 1, stringsAsFactors = TRUE)
design <- model.matrix(as.formula(paths[4]), samples)
sizes <- factors * exp(mean(log(colSums(counts))))

y <- DGEList(counts, lib.size = exp(colMeans(log(sizes))))
y$offset <- log(sizes)
fit <- glmQLFit(estimateDisp(y, design), design)
y <- estimateGLMTrendedDisp(estimateGLMCommonDisp(y, design), design)
y <- estimateGLMTagwiseDisp(y, design)
data <- DESeqDataSetFromMatrix(counts, samples, design)
normalizationFactors(data) <- factors
voomed <- voom(counts, design, lib.size = t(sizes))
write.table(data.frame(
  edger = glmLRT(glmFit(y, design))$table$PValue,
  edger_ql = glmQLFTest(fit)$table$PValue, deseq2 = results(DESeq(data, quiet = TRUE))$pvalue,
  voom = eBayes(lmFit(voomed$E, design, weights = voomed$weights))$p.value[, ncol(design)]
), paths[5], sep = "\\t")
"""


def make_factors(data):
    logs = np.random.default_rng(1).normal(0, 0.3, data.counts.shape)
    factors = np.exp(logs - logs.mean(axis=1, keepdims=True))
    return pd.DataFrame(factors, data.features, data.samples.index)


def make_custom(output):
    return {"normalizations": {"mine": lambda data, design: output}}


@pytest.mark.parametrize("formula", ["~condition", "~batch + condition"])
@pytest.mark.slow
def test_offsets_equal_r(rscript, tmp_path, formula):
    data = create_toy_data(replicates=7)
    factors = make_factors(data)
    counts = np.rint(data.counts * factors).astype(int)
    counts.iloc[20, 0] *= 100  # DESeq2 replaces it.
    counts.iloc[21, :7] = 0
    paths = [tmp_path / f"{name}.tsv" for name in ("counts", "factors", "samples")]
    for table, path in zip((counts, factors, data.samples), paths, strict=True):
        table.to_csv(path, sep="\t")
    rscript(R_TESTS, *paths, formula, tmp_path / "r.tsv", packages=["edgeR", "DESeq2"])
    expected = read(tmp_path / "r.tsv").set_axis(data.features)
    data = replace(data, counts=counts.to_numpy(float))
    for test, bound in {"voom": 1e-6, "edger": 1e-3, "edger_ql": 1e-3, "deseq2": 1e-3}.items():
        options = {"legacy": True} if test == "edger_ql" else {}
        entry = {"test": test, "normalization": "mine", "options": options}
        actual = compute_result_table(data, entry, formula=formula, custom=make_custom(factors))
        assert compute_log10_errors(actual["pvalue"], expected[test]).max() < bound, test


@pytest.mark.parametrize("test", ["voom", "edger", "edger_ql", "edger_divided", "deseq2"])
def test_matrix_with_equal_rows_equals_size_factors(test):
    data = create_toy_data()
    totals = data.counts.sum(axis=0)
    actual, expected = (
        compute_result_table(data, f"{test}+mine", custom=make_custom(output))
        for output in (np.outer(data.lengths, totals), totals)
    )
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-4)


@pytest.mark.parametrize(
    "convert",
    [
        pytest.param(lambda factors: factors.iloc[::-1, ::-1], id="labelled"),
        pytest.param(lambda factors: factors.reset_index(names="target_id"), id="target_id"),
        pytest.param(lambda factors: Scale(factors.to_numpy()), id="Scale"),
    ],
)
def test_matrix_is_joined_by_feature_and_sample(convert):
    factors = make_factors(create_toy_data())
    actual, expected = (
        compute_result_table(create_toy_data(), "voom+mine", custom=make_custom(output))
        for output in (convert(factors), factors.to_numpy())
    )
    pd.testing.assert_frame_equal(actual, expected)


@pytest.mark.parametrize(
    ("test", "convert", "cause"),
    [
        ("sleuth", lambda factors: factors, "this test takes no offsets"),
        ("command", lambda factors: factors, "the command lacks {factors}"),
        ("voom", np.log, "not a number from 0"),
        ("voom", lambda factors: factors[:-1], "factors of 't399' are not all positive"),
        ("voom", lambda factors: factors.to_numpy().T, "shape (8, 400), expected (400, 8)"),
    ],
)
def test_unusable_matrix_is_a_method_failure(test, convert, cause):
    custom = make_custom(convert(make_factors(create_toy_data())))
    custom["tests"] = {"command": {"command": "true {size_factors} {out}"}}
    assert (
        cause
        in compute_outcomes(create_toy_data(), [f"{test}+mine"], custom=custom)[
            f"{test}+mine"
        ].error
    )


def test_gc_example_lowers_the_confounded_fdr():
    config = read_yaml(ROOT / "config" / "examples" / "gc_bias.yaml")
    del config["studies"]["unbiased"]
    summary = benchmark(
        **config | {"methods": ["voom+oracle", "voom+gc_offsets"]}, progress=False
    ).summary
    fdr = summary.query("level == 0.05").set_index("method")["signed_fdr"]
    assert fdr["voom+gc_offsets"] < 0.1 < fdr["voom+oracle"]


def test_gc_content_is_read_from_the_annotation():
    anndata, data, received = pytest.importorskip("anndata"), create_toy_data(), []

    def record(data, design):
        received.append(data.gc_content)
        return np.ones(len(data.samples))

    annotation = pd.DataFrame({"GC": np.linspace(30, 70, 400)}, data.features)
    counts = anndata.AnnData(data.counts.T, data.samples, annotation)
    analyze(counts, methods={"test": "voom", "normalization": record}, min_count=0)
    np.testing.assert_allclose(received[0], annotation["GC"] / 100)


def test_gc_content_of_a_gene_is_weighted_by_its_transcripts_counts(tmp_path):
    (tmp_path / "transcripts.fa").write_text(">a\nGGCC\n>b\nAATT\n>c\nACGT\n")
    (tmp_path / "genes.tsv").write_text("target_id\tgene_id\na\tg1\nb\tg1\nc\tg2\n")
    dataset = Dataset(
        samples="samples.tsv", fasta=tmp_path / "transcripts.fa", genes=tmp_path / "genes.tsv"
    )
    estimates = [Estimates(pd.Index(["a", "b", "c"]), np.array([299.0, 99, 5]))]
    data = replace(create_toy_data(), features=pd.Index(["g2", "g1"]))
    assert read_gc_content(data, estimates, dataset).tolist() == [0.5, 0.75]
