"""Properties of the normalization `anchored`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from spikebench import Result, Shift, analyze, benchmark, simulate_counts, size_factors
from spikebench.core.result import adjust_pvalues, compute_wald_pvalues
from spikebench.methods.shift_error import add_shift_error

METHOD = "voom+anchored"
LOW_NOISE = {"depth": 3_000_000, "dispersion_scale": 0.1, "tested_changed_fraction": 0.05}


def simulate_experiment(seed=1, replicates=3, error=0.25, **overrides):
    simulated = simulate_counts(
        seed, replicates=replicates, spike_ins={"dosing_error": error}, **LOW_NOISE | overrides
    )
    return simulated.transcripts[simulated.samples.index].copy(), simulated.samples[["condition"]]


def compute_median_change(counts, samples, **options):
    table = analyze(counts, samples, METHOD, **options).results[METHOD]
    return table.query("role == 'endogenous'")["log2fc"].median()


@settings(max_examples=6)
@given(st.integers(0, 2**32), st.sampled_from("AB"), st.sampled_from([0.5, 2 / 3, 0.9]))
def test_thinning_one_group_shifts_fold_changes_equally(seed, group, retained_fraction):
    counts, samples = simulate_experiment(seed)
    thinned = counts.copy()
    rows = ~counts.index.str.startswith("ERCC")
    columns = samples["condition"] == group
    thinned.loc[rows, columns] = np.random.default_rng(seed).binomial(
        counts.loc[rows, columns], retained_fraction
    )
    moved = compute_median_change(thinned, samples) - compute_median_change(counts, samples)
    assert moved == pytest.approx(
        np.log2(retained_fraction) * (1 if group == "B" else -1), abs=0.05
    )


def test_size_factors_do_not_depend_on_the_contrast():
    counts, samples = simulate_experiment(replicates=6, global_shift=2)
    samples = samples.assign(condition=list("AAACCCBBBDDD"))
    first, *others = (
        size_factors(counts, samples, "anchored", contrast=("condition", *pair))
        for pair in ("BA", "CA", "CD")
    )
    for other in others:
        pd.testing.assert_frame_equal(other, first)


def test_shift_equals_median_change_and_relative_changes_ignore_spike_ins():
    counts, samples = simulate_experiment(global_shift=3)
    analysis = analyze(counts, samples, [METHOD, "voom+spike_ratio"])
    without_spike_ins = analyze(counts[:-92], samples, "voom").results["voom+tmm"]
    for name, table in analysis.results.items():
        endogenous = table.query("role == 'endogenous'")
        shift = analysis.shift.loc[name]
        assert shift["log2_shift"] == endogenous["log2fc"].median()
        assert shift["low"] < np.log2(3) < shift["high"]
        assert (
            endogenous["relative_log2fc"] - without_spike_ins["relative_log2fc"]
        ).abs().quantile(0.9) < 0.05
        assert (
            (endogenous["relative_qvalue"] < 0.05) == (without_spike_ins["qvalue"] < 0.05)
        ).mean() > 0.99


@pytest.mark.parametrize("test", ["edger", "edger_ql"])
@pytest.mark.parametrize("fold_threshold", [1, 1.2])
def test_relative_columns_of_reused_fit_agree_with_second_fit(test, fold_threshold):
    """`total` leaves the median change far from 0, and `anchored` fits edgeR a second time."""
    counts, samples = simulate_experiment(tested_changed_fraction=0.3, up_fraction=1)
    methods = [f"{test}+total", f"{test}+anchored"]
    results = analyze(counts, samples, methods, fold_threshold=fold_threshold).results
    reused, refitted = (table.query("role == 'endogenous'") for table in results.values())
    assert reused["log2fc"].median() < -0.3
    assert (reused["relative_log2fc"] - refitted["relative_log2fc"]).abs().quantile(0.9) < 0.05
    calls, expected = (table["relative_qvalue"] < 0.05 for table in (reused, refitted))
    assert (calls == expected).mean() > 0.98
    assert ((reused["qvalue"] < 0.05) == expected).mean() < 0.9  # The shift matters.


@pytest.mark.parametrize("retained_fraction", [0, 1e-4, 0.02, 30])
def test_failed_sample_is_reported_and_excluded(retained_fraction):
    counts, samples = simulate_experiment(error=0.05)
    counts.loc[counts.index[-92:], "B2"] = (
        (counts["B2"][-92:] * retained_fraction).round().astype(int)
    )
    analysis = analyze(counts, samples, METHOD)
    assert abs(analysis.shift["log2_shift"][METHOD]) < 0.15
    assert analysis.diagnostics["samples"].query("controls_failed")["sample"].tolist() == ["B2"]


def test_compared_group_without_spike_ins_is_an_error():
    counts, samples = simulate_experiment()
    counts.loc[counts.index[-92:], ["B1", "B2", "B3"]] = 0
    counts.loc["ERCC-00002", ["B1", "B2", "B3"]] = 2
    assert "failed in sample 'B1', 'B2', 'B3'" in analyze(counts, samples, METHOD).failures[METHOD]


def test_interval_covers_uniform_shift():
    errors = benchmark(
        progress=False,
        reference={"transcripts": 1000},
        defaults={"engine": "counts", "experiments": 60, "replicates": 3},
        studies={"uniform": {"global_shift": 1.5, "spike_ins": {"dosing_error": 0.25}}},
        methods=[METHOD],
    ).scale_errors
    assert errors["covered"].mean() >= 0.88  # A true 95% is below this in 1% of runs.
    assert abs(errors["bias"].mean()) < 3 * errors["bias"].sem()


@pytest.mark.parametrize("rise", [0.585, 1])
def test_shift_error_controls_fdr_when_most_features_rise(rise):
    """70% rise by one log2 amount, and the shift's error is as with 25% dosing error at 3 v 3."""
    rng, rates = np.random.default_rng(0), []
    truth = np.repeat([rise, 0], [700, 300])
    # False calls come in rare bursts, so the shift's error is spread evenly over its quantiles.
    for t in stats.t.ppf((np.arange(200) + 0.5) / 200, 4):
        shift_se = 0.3 * np.sqrt(rng.chisquare(5) / (4 + t**2))
        se = rng.uniform(0.1, 0.4, len(truth))
        log2fc = rng.normal(truth, se) + t * shift_se
        pvalues = compute_wald_pvalues(log2fc, se, np.inf)
        plain = Result(log2fc, pvalues, adjust_pvalues(pvalues), se, df=np.inf)
        called = add_shift_error(plain, Shift(shift_se, 4)).qvalue < 0.05
        rates.append((called & (log2fc * truth <= 0)).sum() / max(called.sum(), 1))
    assert np.mean(rates) <= 0.03


def test_removed_confidence_option_is_ignored_with_warning(caplog):
    entry = {"test": "voom", "normalization": "anchored", "options": {"confidence": 0.99}}
    actual, expected = (analyze(*simulate_experiment(), [method]) for method in (entry, METHOD))
    pd.testing.assert_frame_equal(actual.results[METHOD], expected.results[METHOD])
    assert "'confidence' was removed" in caplog.text
