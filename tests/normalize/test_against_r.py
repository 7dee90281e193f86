"""The normalizations against the outputs of their R implementations."""

import numpy as np
import pandas as pd
import pytest

import spikebench
from spikebench.core.count_data import CountData
from spikebench.core.scale import center_factors
from spikebench.normalize.deconvolution import compute_deconvolution_scale
from spikebench.stats.zeros import impute_zeros
from tests.helpers import R_OUTPUTS, analyze_r_input, read, read_r_input, read_r_output

FACTORS = read_r_output("normalization/size_factors")
POOLS = list(map(int, (R_OUTPUTS / "input" / "scran_pool_sizes.txt").read_text().split()))


def run_normalization(normalization, test="voom", **options):
    analysis = analyze_r_input({"test": test, "normalization": normalization, "options": options})
    return next(iter(analysis.runs[0].scales.values())).value


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("total", "lib_size"),
        ("median_ratio", "deseq2_ratio"),
        ("poscounts", "deseq2_poscounts"),
        ("tmm", "tmm_norm_factor * lib_size"),
        ("upper_quartile", "upperquartile_norm_factor * lib_size"),
        ("spike_ratio", "deseq2_controls"),
        ("spike_poisson", "control_total"),
        ("alr", "control_geomean"),
        ("clr", "clr_geomean_imputed"),
        ("iqlr", "iqlr_geomean_imputed"),
    ],
)
def test_size_factors_equal_r(name, expected):
    counts, samples, controls = read_r_input()
    actual = spikebench.size_factors(
        counts, samples, name, controls=controls, spike_ins="none", min_count=0
    )[name]
    assert actual.to_numpy() == pytest.approx(
        center_factors(FACTORS.eval(expected).to_numpy()), rel=1e-6
    )


def test_deconvolution_of_samples_equals_scran():
    actual = run_normalization("deconvolution", pool_sizes=POOLS, min_mean=1).size_factors
    assert actual == pytest.approx(center_factors(FACTORS["scran"].to_numpy()), rel=1e-6)


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ("scran", {}),
        ("scran_min_mean_1", {"min_mean": 1}),
        ("scran_clusters", {"clusters": "cluster"}),
    ],
)
def test_deconvolution_of_cells_equals_scran(column, options):
    counts, cells = (
        read(R_OUTPUTS / "input" / name, index_col=0)
        for name in ("cells_counts.tsv.gz", "cells.tsv")
    )
    actual = compute_deconvolution_scale(
        CountData(counts.index, cells.astype(str), counts.to_numpy(float)), None, **options
    )
    assert actual.size_factors == pytest.approx(
        center_factors(read_r_output("normalization/scran_cells")[column].to_numpy()), rel=1e-6
    )


def test_ruvg_factors_equal_ruvseq():
    actual = run_normalization("ruvg", k=2).covariates
    expected = read_r_output("normalization/ruvg_W")[["k2_W1", "k2_W2"]].to_numpy()
    assert actual * np.sign(actual[0] * expected[0]) == pytest.approx(expected, abs=1e-6)


def test_quantile_counts_equal_limma():
    actual = run_normalization("quantile")
    assert actual.counts / actual.size_factors == pytest.approx(
        read_r_output("normalization/quantile_matrix").to_numpy(), rel=1e-6
    )


@pytest.mark.parametrize(
    ("flavor", "column"),
    [("sleuth", "sleuth_alr"), ("aldex2", "aldex2_v1.10"), ("aldex2_by_group", "aldex2_v1.35")],
)
def test_iqlr_denominators_equal_r(flavor, column):
    actual = pd.Series(
        run_normalization("iqlr", flavor=flavor).denominator, read_r_input()[0].index
    )
    assert (
        actual.to_dict() == read_r_output("normalization/iqlr_sets")[column].astype(bool).to_dict()
    )


def test_multiplicative_imputation_equals_r():
    assert impute_zeros(read_r_input()[0].to_numpy(float), 0.5) == pytest.approx(
        read_r_output("normalization/impute_multiplicative_0.5").to_numpy(), rel=1e-6
    )


def test_ideges_factors_equal_tcc():
    expected = read_r_output("tcc/edger4_factors")["size_factor"].to_numpy()
    assert run_normalization("ideges").size_factors == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("variant", "design"), [("default", "~condition"), ("batch", "~batch + condition")]
)
def test_mode_bias_equals_linda(variant, design):
    """Depth goes with the batch, so zeros are imputed there, and get half a read otherwise."""
    (actual,) = analyze_r_input("voom+mode", design=design).runs[0].scales.values()
    expected = read_r_output("linda/scalars").loc[variant].set_index("name")["value"]
    assert actual.value.notes["log2_bias"] == pytest.approx(expected["bias_conditionB"], abs=1e-6)
