"""The estimators behind the shift's interval, against SciPy, statsmodels and theory."""

import numpy as np
import pytest
from scipy import stats

from spikebench.stats.heterogeneity import Heterogeneity, estimate_between_variance
from spikebench.stats.robust_contrast import RobustContrast
from spikebench.stats.shift_power import compute_shift_power
from tests.shift_data import ERCC_IDS, fit_simulated_shift, measure_coverage


def build_contrast(groups, *covariates):
    matrix = np.column_stack([np.ones(len(groups)), *covariates, groups == 1])
    return RobustContrast.from_design(matrix, groups)


@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (8, 3)])
def test_two_group_contrast_equals_welch(sizes):
    groups = np.repeat([0, 1], sizes)
    values = np.random.default_rng(0).normal(0, 0.1 + groups)
    contrast = build_contrast(groups)
    expected = stats.ttest_ind(values[groups == 1], values[groups == 0], equal_var=False)
    statistic = values @ contrast.weights / np.sqrt(contrast.estimate_variance(values))
    assert statistic == pytest.approx(expected.statistic)
    assert contrast.estimate_df(values) == pytest.approx(expected.df)


def test_df_is_capped_when_small_group_agrees_by_chance():
    groups = np.repeat([0, 1], [8, 3])
    values = np.random.default_rng(0).normal(0, 1 - 0.99 * groups)
    equal_variance_df = (1 / 8 + 1 / 3) ** 2 / (1 / (8**2 * 7) + 1 / (3**2 * 2))
    assert build_contrast(groups).estimate_df(values) == pytest.approx(equal_variance_df)


def test_paired_contrast_equals_paired_t_test():
    groups, pairs = np.divmod(np.arange(8), 4)
    values = np.random.default_rng(0).normal(pairs, 0.1 + groups)
    contrast = build_contrast(groups, *(pairs == pair for pair in range(1, 4)))
    statistic = values @ contrast.weights / np.sqrt(contrast.estimate_variance(values))
    assert statistic == pytest.approx(stats.ttest_rel(values[4:], values[:4]).statistic)
    assert contrast.estimate_df(values) == pytest.approx(3)


def test_single_sample_group_takes_pooled_variance():
    groups = np.repeat([0, 1], [4, 1])
    values = np.random.default_rng(0).normal(size=5)
    contrast = build_contrast(groups)
    assert contrast.estimate_variance(values) == pytest.approx(values[:4].var(ddof=1) * 1.25)
    assert contrast.estimate_df(values) == pytest.approx(3)


def test_between_variance_equals_statsmodels_paule_mandel():
    meta_analysis = pytest.importorskip("statsmodels.stats.meta_analysis")
    rng = np.random.default_rng(0)
    variances = rng.lognormal(-3, 2, 30)
    effects = rng.normal(0, np.sqrt(variances + 0.2))
    expected = meta_analysis.combine_effects(effects, variances, method_re="pm").tau2
    assert estimate_between_variance(effects, variances) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("log2_sd", [0, 0.3])
def test_heterogeneity_recovers_controls_standard_deviation(log2_sd):
    rng = np.random.default_rng(0)
    deviations = log2_sd * stats.zscore(rng.normal(size=len(ERCC_IDS)), ddof=1)
    estimates = [
        fit_simulated_shift(rng, (5, 5), 0.3, control_folds=2 ** (deviations - 2)).heterogeneity
        for _ in range(15)
    ]
    assert np.median([estimate.sd for estimate in estimates]) == pytest.approx(log2_sd, abs=0.04)
    assert {estimate.bias_variance > 0 for estimate in estimates} == {log2_sd > 0}


def test_single_outlier_control_adds_no_kit_bias():
    folds = np.where(np.arange(len(ERCC_IDS)) == 40, 0.2, 1)
    fit = fit_simulated_shift(np.random.default_rng(0), (3, 3), 0.05, control_folds=folds)
    assert fit.heterogeneity.sd > 0.2
    assert fit.heterogeneity.bias_variance == 0


def test_interval_covers_with_noisy_small_group():
    # A pooled variance covers about 0.69. A true 0.94 is below 0.88 in 0.1% of runs.
    assert measure_coverage(200, (8, 3), (0.05, 0.4)) >= 0.88


@pytest.mark.parametrize("deviations", [(0.25, 0.25), (0.05, 0.4)])
def test_planned_power_equals_simulated_welch_power(deviations):
    first, second = np.random.default_rng(0).normal(0, deviations, (4, 20_000, 2)).T
    test = stats.ttest_ind(second + np.log(1.6), first, axis=1, equal_var=False)
    expected = np.mean((test.pvalue < 0.05) & (test.statistic > 0))
    actual = compute_shift_power(1.6, np.square(deviations), 4, Heterogeneity())
    assert actual == pytest.approx(expected, abs=0.01)


def test_planned_power_is_limited_by_heterogeneity():
    heterogeneity = Heterogeneity(sd=0.2, df=46, bias_variance=0.2)
    assert compute_shift_power(1.5, np.full(2, 0.01), 100, heterogeneity) < 0.3


def test_noisy_controls_do_not_mask_heterogeneity():
    rng = np.random.default_rng(0)
    control_sd = np.where(np.arange(len(ERCC_IDS)) % 16, 0.05, 1.5)
    folds = rng.lognormal(0, 0.25, len(ERCC_IDS))
    fit = fit_simulated_shift(rng, (4, 4), 0.05, control_sd=control_sd, control_folds=folds)
    assert fit.heterogeneity.bias_variance > 0.25**2
