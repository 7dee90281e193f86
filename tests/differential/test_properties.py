"""Invariances of the built-in methods, and their statistics against SciPy."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from spikebench import analyze, simulate_counts
from spikebench.core.count_data import Bootstraps
from spikebench.core.errors import InputError
from spikebench.core.result import adjust_pvalues
from spikebench.datasets.formulas import build_design
from spikebench.differential.two_groups import compute_rank_sum_tails
from spikebench.methods.catalog import NORMALIZATIONS, TESTS
from spikebench.methods.selection import MethodList
from spikebench.stats.overdispersion import compute_pearson_statistics, estimate_overdispersion
from spikebench.stats.student_tail import interpolate_log_tails
from tests.helpers import (
    compute_builtin_scale,
    compute_outcomes,
    compute_result_table,
    create_toy_data,
)
from tests.shift_data import ERCC_IDS

SEEDS = st.integers(0, 2**32)
THREE_EXAMPLES = settings(max_examples=3)


def shuffle_data(data, seed):
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(data.features))
    return replace(
        data,
        features=data.features[rows],
        counts=data.counts[rows],
        lengths=data.lengths[rows],
        effective_lengths=data.effective_lengths[rows],
        bootstraps=tuple(
            replace(replicates, counts=replicates.counts[rows]) for replicates in data.bootstraps
        ),
    ).select_samples(list(rng.permutation(data.samples.index)))


def compute_size_factors(name, data):
    actual = compute_builtin_scale(name, data, build_design(data.samples)).size_factors
    return pd.Series(actual, data.samples.index).sort_index().to_numpy()


@pytest.mark.parametrize("test", TESTS)
@THREE_EXAMPLES
@given(SEEDS)
def test_result_is_invariant_to_input_order(test, seed):
    data = create_toy_data(seed)
    plain = compute_result_table(data, f"{test}+alr")
    mixed = compute_result_table(shuffle_data(data, seed), f"{test}+alr")
    pd.testing.assert_frame_equal(plain, mixed.sort_index(), rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("name", sorted(NORMALIZATIONS.keys() - {"oracle"}))
@THREE_EXAMPLES
@given(SEEDS)
def test_size_factors_are_invariant_to_input_order(name, seed):
    data = create_toy_data(seed)
    assert compute_size_factors(name, shuffle_data(data, seed)) == pytest.approx(
        compute_size_factors(name, data), rel=1e-5
    )


@pytest.mark.parametrize(
    "name", [name for name, entry in NORMALIZATIONS.items() if entry.gives_denominator]
)
@given(SEEDS, st.integers(2, 50))
def test_log_ratio_is_invariant_to_sample_depth(name, seed, factor):
    data, multipliers = create_toy_data(seed), np.array([factor, *[1] * 7])
    deeper = replace(
        data, counts=data.counts * multipliers, rate_totals=data.rate_totals * multipliers
    )
    ratios = compute_size_factors(name, deeper) / compute_size_factors(name, data)
    assert ratios / ratios[1] == pytest.approx(multipliers)


@pytest.mark.parametrize(
    "method", [*(f"{test}+spike_ratio" for test in TESTS), "voom+anchored", "voom+mode"]
)
def test_swapping_the_groups_flips_the_sign(method):
    data = create_toy_data()
    forward, reverse = (
        compute_result_table(data, method, contrast=("condition", *order)) for order in ("BA", "AB")
    )
    forward, reverse = forward[12:], reverse[12:]  # Past the controls.
    if method.startswith("aldex"):  # Its draws are random.
        assert (forward["log2fc"] + reverse["log2fc"]).abs().median() < 0.03
        assert (forward["pvalue"] - reverse["pvalue"]).abs().median() < 0.02
    else:
        assert forward["log2fc"].to_numpy() == pytest.approx(
            -reverse["log2fc"].to_numpy(), abs=2e-3
        )
        assert forward["pvalue"].to_numpy() == pytest.approx(
            reverse["pvalue"].to_numpy(), rel=0.02, abs=1e-4
        )


@pytest.mark.parametrize("test", TESTS)
def test_method_pairings_run_or_are_rejected(test):
    data, pairs = create_toy_data(), []
    for name in NORMALIZATIONS:
        try:
            pairs += [method.name for method in MethodList(entries=[f"{test}+{name}"]).possible]
        except InputError as error:
            assert "is not possible" in str(error)
    formula = "~batch + condition" if TESTS[test].tool.takes_covariates else "~condition"
    actual = compute_outcomes(data, pairs, formula, true_scale=compute_size_factors("alr", data))
    assert len(actual) >= len(NORMALIZATIONS) - 2
    for name, outcome in actual.items():
        assert not outcome.error, name
        changes = outcome.value.log2fc
        assert np.nanmedian(changes[-80:]) - np.nanmedian(changes[12:300]) == pytest.approx(
            np.log2(3), abs=0.3
        ), name


def compute_null_pvalues(counts, samples):
    methods = [
        f"{test}+{name}"
        for test in ("deseq2", "edger", "edger_ql", "voom")
        for name in ("median_ratio", "spike_ratio")
    ]
    results = analyze(counts, samples, methods).results
    return {name: results[name]["pvalue"].dropna() for name in methods}


def test_null_pvalues_are_nearly_uniform():
    """The counts follow the tests' model: independent, with dispersions near a trend."""
    rng = np.random.default_rng(5)
    features = [*ERCC_IDS, *(f"g{index}" for index in range(7000))]
    samples = pd.DataFrame({"condition": list("AAAAABBBBB")}, list("abcdefghij"))
    means = rng.lognormal(5, 1.3, (len(features), 1))
    dispersions = (0.05 + 1 / means) * rng.lognormal(0, 0.5, means.shape)
    means = means * rng.lognormal(0, 0.2, len(samples))
    counts = rng.negative_binomial(1 / dispersions, 1 / (1 + dispersions * means))
    counts = pd.DataFrame(counts, features, samples.index)
    for name, pvalues in compute_null_pvalues(counts, samples).items():
        assert stats.kstest(pvalues, "uniform").statistic < 0.06, name
        assert 0.03 < np.mean(pvalues < 0.05) < 0.08, name


def test_type_one_error_is_nearly_nominal_in_null_simulation():
    """Coexpression is off, since the error rate of one experiment would then vary widely."""
    experiment = simulate_counts(5, {"transcripts": 20_000}, changed_fraction=0, coexpression=False)
    counts = experiment.transcripts[experiment.samples.index]
    for name, pvalues in compute_null_pvalues(counts, experiment.samples).items():
        assert 0.03 < np.mean(pvalues < 0.05) < 0.08, name
        # edgeR's likelihood-ratio test has a statistic of 0.08 on these counts, also in R.
        if not name.startswith("edger+"):
            assert stats.kstest(pvalues, "uniform").statistic < 0.06, name


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40))
def test_qvalues_match_scipy(pvalues):
    actual = adjust_pvalues(np.array([np.nan, *pvalues]))
    assert np.isnan(actual[0])
    assert actual[1:] == pytest.approx(stats.false_discovery_control(pvalues))


@given(st.floats(0, 40), st.floats(1, 200))
def test_tabulated_student_tail_matches_scipy(t, df):
    assert np.exp(interpolate_log_tails(np.array([t]), 1 / df))[0] == pytest.approx(
        stats.t.sf(t, df), rel=2e-4
    )


def test_tabulated_student_tail_accepts_non_finite_values():
    t, inverse_df = np.array([[np.nan, 1, np.inf], [0.1, np.nan, 0.1]])
    assert np.exp(interpolate_log_tails(t, inverse_df)) == pytest.approx(
        [np.nan, np.nan, 0], nan_ok=True
    )


@given(SEEDS, st.integers(2, 9), st.integers(2, 9))
def test_rank_sum_tails_match_scipy(seed, first, second):
    rng = np.random.default_rng(seed)
    exact = stats.mannwhitneyu(
        rng.random(second), rng.random(first), alternative="less", method="exact"
    )
    assert compute_rank_sum_tails(first, second)[0][int(exact.statistic)] == pytest.approx(
        exact.pvalue
    )


def test_bootstrap_overdispersion_is_variance_over_mean():
    rng = np.random.default_rng(0)
    true = np.array([[1], [4], [9]] * 30)
    samples = tuple(
        Bootstraps(true * rng.poisson(200, (90, 400)).astype(np.float32), np.ones(400))
        for _ in range(6)
    )
    variation = sum(compute_pearson_statistics(sample.counts) for sample in samples)
    assert estimate_overdispersion(variation) == pytest.approx(true.ravel(), rel=0.12)
