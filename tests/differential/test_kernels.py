"""The optimized numerical code against direct implementations."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import edgepython
import numpy as np
import pandas as pd
import pytest
from edgepython.ql_weights import compute_weight
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from spikebench.datasets.formulas import build_design
from spikebench.differential.two_groups import average_tests, compute_levels, compute_welch_tails
from spikebench.stats.deviance_moments import compute_deviance_moments
from spikebench.stats.edger import EdgerFit, fit_tagwise
from spikebench.stats.edger_model import EdgerModel
from spikebench.stats.gamma_draws import draw_log2_gammas
from spikebench.stats.inferential_variance import ScaledBootstraps, compute_log_variances
from spikebench.stats.interpolant import maximize_interpolant
from spikebench.stats.linear import fit_least_squares
from spikebench.stats.negative_binomial import compute_leverages_and_variances
from spikebench.stats.sparse_design import allocate_workspace, build_sparse_design, simplify_design
from spikebench.stats.tmm import compute_tmm_library_sizes
from spikebench.stats.zeros import impute_zeros
from tests.helpers import ROOT, compute_result_table, create_toy_data

SEEDS = st.integers(0, 2**32)


def make_paired_design(pairs, *covariates):
    patients = np.tile(np.eye(pairs), (2, 1))[:, 1:]
    return np.column_stack([np.ones(2 * pairs), patients, *covariates, np.repeat([0, 1], pairs)])


@given(SEEDS, st.integers(3, 9), st.integers(0, 1), st.sampled_from([0.0, 0.3]))
def test_eliminating_blocks_equals_inverting_the_matrix(seed, pairs, covariates, ridge):
    rng = np.random.default_rng(seed)
    matrix = make_paired_design(pairs, *rng.normal(size=(covariates, 2 * pairs)))
    weights = rng.lognormal(size=(1, 2 * pairs))
    design = build_sparse_design(matrix)
    leverages = np.empty(weights.shape)
    variance = np.empty(1)
    compute_leverages_and_variances(
        weights, design, ridge, allocate_workspace(design), leverages, variance
    )
    inverse = np.linalg.inv(matrix.T * weights @ matrix + ridge * np.eye(matrix.shape[1]))
    assert leverages == pytest.approx(weights * np.diag(matrix @ inverse @ matrix.T))
    assert variance == pytest.approx(weights @ (matrix @ inverse[-1]) ** 2)


def test_pairs_add_no_dense_column():
    assert len(build_sparse_design(make_paired_design(200)).dense) == 2
    assert len(build_sparse_design(simplify_design(make_paired_design(200))).dense) == 1


@pytest.mark.parametrize(
    "matrix", [make_paired_design(4), make_paired_design(4)[:, [0, -1]]], ids=["pairs", "groups"]
)
@pytest.mark.parametrize("dispersion", [1e-4, 0.1, 3])
def test_adjusted_likelihood_matches_formula(matrix, dispersion):
    counts = create_toy_data(features=30).counts // 8 + 1
    model = EdgerModel(counts, counts.sum(axis=0), matrix)
    means = model.predict_means(model.fit_coefficients(dispersion))
    plain = stats.nbinom.logpmf(counts, 1 / dispersion, 1 / (1 + dispersion * means)).sum()
    information = np.einsum("ts,si,sj->tij", means / (1 + dispersion * means), matrix, matrix)
    expected = plain - np.linalg.slogdet(information)[1].sum() / 2
    actual = model.compute_likelihoods(dispersion).sum() + model.compute_likelihood_constant()
    assert actual == pytest.approx(expected, abs=0.01)


@given(SEEDS, st.sampled_from([0.5, 3, 100]))
def test_tmm_matches_edgepython(seed, mean):
    """Low counts make the ties at the trimmed ends."""
    counts = np.random.default_rng(seed).poisson(mean, (200, 4)).astype(float)
    expected = edgepython.calc_norm_factors(counts) * counts.sum(axis=0)
    assert compute_tmm_library_sizes(counts) == pytest.approx(expected)


@pytest.mark.parametrize("count", [0, 1, 7, 15, 16, 1e3, 1e6])
def test_gamma_draws_follow_the_gamma_distribution(count):
    (draws,) = draw_log2_gammas(np.array([count]), 1_000_001, np.random.default_rng(0))
    logs, distribution = np.log(2) * draws.astype(float), stats.loggamma(count + 0.5)
    assert stats.kstest(logs, distribution.cdf).statistic < 0.002
    assert logs.var() == pytest.approx(distribution.var(), rel=0.01)


@given(SEEDS, st.integers(2, 6), st.integers(2, 6), st.sampled_from([0, 3, 30]))
def test_two_group_tests_match_scipy(seed, first_size, second_size, difference):
    logs = np.random.default_rng(seed).normal(size=(40, first_size + second_size, 3))
    logs[:20, first_size:] += difference
    logs = logs.astype(np.float32)
    groups = tuple(np.split(np.arange(logs.shape[1]), [first_size]))
    first, second = (logs[:, group].astype(float) for group in groups)
    welch_levels, rank_sums = compute_levels(logs, groups)
    assert (rank_sums == stats.mannwhitneyu(second, first, axis=1).statistic).all()
    pvalues = stats.ttest_ind(second, first, axis=1, equal_var=False, alternative="less").pvalue
    assert compute_welch_tails()[0][welch_levels] == pytest.approx(pvalues, rel=0.003)

    two_sided = 2 * np.minimum(*compute_welch_tails())
    pvalues = two_sided[welch_levels]
    expected = [pvalues.mean(axis=1), stats.false_discovery_control(pvalues).mean(axis=1)]
    np.testing.assert_allclose(average_tests(welch_levels.T.copy(), two_sided), expected)


@given(SEEDS, st.sampled_from(["additive", "multiplicative"]), st.booleans(), st.integers(-9, -1))
def test_inferential_variances_match_formula(seed, imputation, has_denominator, log10_delta):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.lognormal(2, 3, (600, 1)), (600, 13))
    arrays = counts, rng.lognormal(size=600), rng.lognormal(size=13)
    bootstraps = ScaledBootstraps(*(array.astype(np.float32) for array in arrays))
    delta, denominator = 10.0**log10_delta, rng.random(600) < 0.1 if has_denominator else None
    logs = np.log(impute_zeros(counts * np.outer(*arrays[1:]), delta, imputation))
    if has_denominator:
        logs -= logs[denominator].mean(axis=0)
    actual = compute_log_variances(bootstraps, delta, imputation, denominator)
    assert actual == pytest.approx(logs.var(axis=1, ddof=1), rel=1e-4)


@pytest.mark.parametrize("formula", ["~condition", "~batch + condition"])
@pytest.mark.parametrize("log2_threshold", [0, 0.5])
def test_edger_null_value_equals_offset(formula, log2_threshold):
    data = create_toy_data()
    matrix = build_design(data.samples, formula).matrix
    model = EdgerModel(data.rounded_counts, data.counts.sum(axis=0), matrix)
    shifted = replace(model, library_sizes=model.library_sizes * 2 ** (0.7 * matrix[:, -1]))
    expected = EdgerFit(shifted, 0.1).compute_pvalues(log2_threshold)
    actual = EdgerFit(model, 0.1).compute_pvalues(log2_threshold, null_log2fc=0.7)
    assert actual == pytest.approx(expected, rel=1e-3)


@given(SEEDS, st.sampled_from([11, 21]), st.sampled_from([0.01, 1, 100]))
def test_interpolant_maxima_match_edgepython(seed, size, noise):
    rng, grid = np.random.default_rng(seed), np.linspace(-6, 6, size)
    values = noise * rng.normal(size=(200, size)) - (grid - rng.uniform(-8, 8, (200, 1))) ** 2
    expected = edgepython.dispersion_lowlevel.maximize_interpolant(grid, values)
    assert maximize_interpolant(grid, values) == pytest.approx(expected, abs=1e-7)


@settings(max_examples=8)
@given(SEEDS, st.integers(200, 3000), st.sampled_from([0.5, 3]))
def test_tagwise_dispersions_match_edgepython(seed, feature_count, log_sd):
    rng, matrix = np.random.default_rng(seed), make_paired_design(3)[:, [0, -1]]
    means = rng.lognormal(4, log_sd, (feature_count, 1))
    counts = rng.poisson(means * rng.gamma(5, 0.2, (feature_count, 6))).astype(float)
    data = edgepython.estimate_glm_common_disp(edgepython.make_dgelist(counts), matrix)
    data = edgepython.estimate_glm_trended_disp(data, matrix)
    expected = edgepython.estimate_glm_tagwise_disp(data, matrix)["tagwise.dispersion"]
    actual = fit_tagwise(EdgerModel(counts, counts.sum(axis=0), matrix)).dispersions
    # Rounding decides the order, and so the neighbors, of features with equal abundances.
    assert np.sort(actual) == pytest.approx(np.sort(expected), rel=1e-4)


def test_edger_is_thread_safe():
    def compute_pvalues(formula):
        return (
            compute_result_table(create_toy_data(), "edger+tmm", formula=formula)["pvalue"]
            .dropna()
            .tolist()
        )

    formulas = ["~condition", "~batch + condition"]
    expected = list(map(compute_pvalues, formulas))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(compute_pvalues, formulas * 4)) == expected * 4


@pytest.mark.parametrize("method", ["deseq2+median_ratio", "edger+tmm"])
@pytest.mark.parametrize("formula", ["~condition", "~batch + condition"])
def test_results_do_not_depend_on_blocks_or_threads(method, formula, monkeypatch):
    data = create_toy_data(features=1000)
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 1)
    expected = compute_result_table(data, method, formula=formula)
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 4)
    monkeypatch.setattr("spikebench.stats.deseq2.VALUES_PER_BLOCK", 500)
    monkeypatch.setattr("spikebench.stats.edger_dispersions.FEATURES_PER_BLOCK", 50)
    actual = compute_result_table(data, method, formula=formula)
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-6)


def test_sleuth_imputation_scales_with_tpm_inflation():
    whole = create_toy_data()
    whole.counts[100:140, 0] = 0
    part = replace(
        whole,
        rate_totals=whole.rate_totals / 64,
        bootstraps=tuple(
            replace(replicates, rate_totals=replicates.rate_totals / 64)
            for replicates in whole.bootstraps
        ),
    )
    expected, naive, actual = (
        compute_result_table(data, "sleuth+alr")["log2fc"].to_numpy()
        for data in (whole, part, replace(part, tpm_inflation=64))
    )
    assert actual == pytest.approx(expected, abs=1e-6)
    assert naive[100:140] == pytest.approx(expected[100:140] + np.log2(64) / 4, abs=1e-3)


@pytest.mark.parametrize(("test", "libraries"), [("voom", set()), ("edger", {"numba"})])
def test_common_tests_load_no_slow_library(test, libraries):
    modules = f"differential.{test}", "normalize.library_size", "normalize.anchored"
    code = f"import sys, {', '.join(f'spikebench.{name}' for name in modules)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert {"edgepython", "numba", "scipy.stats", "anndata"} & set(loaded) == libraries


@given(SEEDS, st.sampled_from([np.s_[:], np.s_[[0, -1]], np.s_[[0]], np.s_[[0, 4, 1]]]))
def test_weighted_least_squares_matches_formula(seed, columns):
    rng = np.random.default_rng(seed)
    matrix = make_paired_design(4, rng.normal(size=8))[:, columns]
    values, weights = rng.lognormal(size=(2, 1, 8))
    inverse = np.linalg.inv(matrix.T * weights @ matrix)
    fit = fit_least_squares(values, matrix, weights)
    assert fit.coefficients == pytest.approx(weights * values @ matrix @ inverse)
    assert fit.unscaled_variance == pytest.approx(inverse[-1, -1])


@pytest.mark.parametrize("dispersion", [0.001, 0.1, 0.7, 0.8, 5.0])
def test_interpolated_deviance_moments_equal_direct_evaluation(dispersion):
    means = np.exp(np.random.default_rng(0).uniform(-8, 18, (2000, 10)))
    means[0] = 0
    expected = np.array([compute_weight(mean, dispersion, 1.3) for mean in means.ravel()]).T
    actual = compute_deviance_moments(means, dispersion, 1.3)
    np.testing.assert_allclose(actual.reshape(2, -1), expected, rtol=0, atol=1e-9)
