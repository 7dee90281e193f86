"""Tests of the check that rejects normalized values and accepts estimated counts."""

import re

import anndata
import numpy as np
import pandas as pd
import pytest

from spikebench.core.errors import InputError
from spikebench.datasets.count_tables import convert_frame_to_estimates, read_counts

RNG = np.random.default_rng(2)
MEANS = RNG.lognormal(5, 3, (3000, 1)) * RNG.uniform(0.6, 1.4, 6)
COUNTS = RNG.poisson(MEANS * RNG.gamma(20, 1 / 20, MEANS.shape)).astype(float)
CPM = 1e6 * COUNTS / COUNTS.sum(axis=0)
FPKM = CPM / RNG.lognormal(0.7, 0.7, (3000, 1))
TPM = 1e6 * FPKM / FPKM.sum(axis=0)
NORMALIZED = {
    "cpm": (CPM, "per million"),
    "some cpm": (CPM[:900].round(3), "per million"),
    "rounded cpm": (CPM.round(), "per million"),
    "tpm": (TPM.round(2), "per million"),
    "high tpm": (TPM[TPM.mean(axis=1) > 5], "per million"),
    "some tpm": (TPM[:1500], "FPKM, TPM"),
    "fpkm": (FPKM.round(3), "FPKM"),
    "fpkm of a few genes": ((1e6 * FPKM[:400] / CPM[:400].sum(axis=0)).round(4), "FPKM"),
    "log counts": (np.log2(COUNTS + 1), "logarithms"),
    "log cpm": (np.log2(CPM + 0.01), "logarithms"),
    "proportions": (CPM / 1e6, "proportions"),
    "percentages": (CPM / 1e4, "percentages"),
    "over size factors": (COUNTS / [0.8, 0.93, 1.1, 1.27, 1.02, 0.7], "normalized counts"),
}
ESTIMATED = {
    "shared reads": COUNTS * np.where(RNG.random((3000, 1)) < 0.7, RNG.random(COUNTS.shape), 1),
    "scaled by length": COUNTS * RNG.uniform(0.9, 1.1, COUNTS.shape),
    "fractions added": COUNTS + RNG.random(COUNTS.shape),
    "halves": COUNTS / 2,
    "a million reads each": RNG.multinomial(10**6, CPM.T / 1e6).T,
    "a few spike-ins": np.array([[1.5, 2.25, 7.1], [20.4, 11.3, 9.9]]),
}


@pytest.mark.parametrize(("values", "kind"), NORMALIZED.values(), ids=NORMALIZED)
def test_check_counts_rejects_normalized_values(values, kind):
    with pytest.raises(InputError, match=f"counts: the values look like .*{kind}"):
        convert_frame_to_estimates(pd.DataFrame(values), None, "counts")


@pytest.mark.parametrize("values", ESTIMATED.values(), ids=ESTIMATED)
def test_check_counts_accepts_estimated_counts(values):
    assert (
        convert_frame_to_estimates(pd.DataFrame(values), None, "counts")["1"].counts == values[:, 1]
    ).all()


def test_read_counts_rejects_fractions_in_file_named_fpkm(tmp_path):
    for name in "genes_FPKM.csv", "lengthScaledTPM.csv":
        pd.DataFrame(ESTIMATED["scaled by length"]).to_csv(tmp_path / name)
    assert len(read_counts(tmp_path / "lengthScaledTPM.csv", None)) == 6
    with pytest.raises(InputError, match="look like FPKM"):
        read_counts(tmp_path / "genes_FPKM.csv", None)


def test_read_counts_checks_csv_and_h5ad_identically(tmp_path):
    frame = pd.DataFrame(CPM / 100).rename(index="g{}".format, columns="s{}".format)
    frame.to_csv(tmp_path / "t.csv")
    data = anndata.AnnData(frame.T.astype(np.float32))
    data.write_h5ad(tmp_path / "t.h5ad")
    for name in "t.csv", "t.h5ad":
        with pytest.raises(InputError, match=f"{name}: .*normalized counts"):
            read_counts(tmp_path / name, None)
    data.layers["counts"] = COUNTS.T
    data.var["symbol"] = "x"
    data.write_h5ad(tmp_path / "t.h5ad")
    estimates = read_counts(tmp_path / "t.h5ad", None)["s0"]
    assert (estimates.counts == COUNTS[:, 0]).all()
    assert estimates.annotation.loc["g7", "symbol"] == "x"


@pytest.mark.parametrize(
    "name", ["normalized_counts.csv", "DESeq2NormalisedCounts.csv", "counts.norm.csv"]
)
def test_read_counts_rejects_file_named_normalized(tmp_path, name):
    pd.DataFrame(ESTIMATED["scaled by length"]).to_csv(tmp_path / name)
    with pytest.raises(InputError, match=r"the file's name says so.*--assume-counts"):
        read_counts(tmp_path / name, None)


def test_read_counts_rejects_rounded_values_in_file_named_normalized(tmp_path):
    pd.DataFrame(NORMALIZED["over size factors"][0].round()).to_csv(tmp_path / "normalized.csv")
    with pytest.raises(InputError, match="the file's name says so"):
        read_counts(tmp_path / "normalized.csv", None)


@pytest.mark.parametrize(
    "name", ["unnormalized.csv", "non-normalized_counts.csv", "tumor_vs_normal.csv"]
)
def test_read_counts_accepts_similar_file_names(tmp_path, name):
    pd.DataFrame(ESTIMATED["scaled by length"]).to_csv(tmp_path / name)
    assert len(read_counts(tmp_path / name, None)) == 6


@pytest.mark.parametrize(
    ("name", "total"), [("counts.csv", 0.95e6), ("gene_counts_length_scaled.csv", 0.99e6)]
)
def test_read_counts_accepts_scaled_counts_near_one_million(tmp_path, name, total):
    rng = np.random.default_rng(3)
    counts = rng.poisson(CPM * total / 1e6)
    scaled = counts * rng.uniform(0.9, 1.1, CPM.shape)
    pd.DataFrame(scaled * counts.sum(axis=0) / scaled.sum(axis=0)).to_csv(tmp_path / name)
    assert len(read_counts(tmp_path / name, None)) == 6


def test_read_counts_reads_subnormal_estimates_as_zero(tmp_path):
    values = ESTIMATED["scaled by length"].copy()
    values[:100] = np.arange(1, 101)[:, None] * 1e-318
    pd.DataFrame(values).to_csv(tmp_path / "t.csv")
    counts = read_counts(tmp_path / "t.csv", None)["0"].counts
    np.testing.assert_array_equal(counts, np.r_[np.zeros(100), values[100:, 0]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_read_counts_returns_any_finite_values_or_raises_input_error(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 3, 30, 150]), rng.choice([1, 2, 6])
    min_exponent, max_exponent = np.sort(rng.choice([-323, -310, -8, 0, 3, 11, 308], 2))
    arbitrary = 10 ** rng.uniform(min_exponent, max_exponent, shape)
    multiples = rng.integers(0, 60, shape) * 10.0 ** min(min_exponent, 300)
    values = np.where(rng.random(shape) < rng.choice([0, 0.5, 1]), arbitrary, multiples)
    values = np.where(rng.random(shape) < rng.choice([0, 0.5]), rng.lognormal(5, 2, shape), values)
    values[0] *= rng.choice([1, 1, 1, 0, -1])
    delimiter, decimal = [",.", "\t.", ";,"][seed % 3]
    pd.DataFrame(values).to_csv(tmp_path / "t.txt", sep=delimiter, decimal=decimal)
    try:
        estimates = read_counts(tmp_path / "t.txt", None)
    except InputError as error:
        assert re.search("look like|is negative|above the limit", str(error))
    else:
        actual = np.column_stack([sample.counts for sample in estimates.values()])
        np.testing.assert_array_equal(actual, np.where(values < 1e-8, 0, values))


@pytest.mark.parametrize("missing", [None, np.nan, ""])
def test_frame_estimates_rejects_missing_id(missing):
    with pytest.raises(InputError, match="counts: row 2 has no ID"):
        convert_frame_to_estimates(pd.DataFrame({"a": [1, 2]}, ["g", missing]), None, "counts")


def test_frame_estimates_parses_text_and_nullable_columns():
    frame = pd.DataFrame({"a": ["1,234.5", "2"], "b": pd.array([3, 4], "Int64")}, [7, 8])
    estimates = convert_frame_to_estimates(frame, None, "counts")
    assert [list(sample.counts) for sample in estimates.values()] == [[1234.5, 2], [3, 4]]
    frame.loc[8, "b"] = pd.NA
    with pytest.raises(InputError, match="row '8', column 'b': the count is missing"):
        convert_frame_to_estimates(frame, None, "counts")
