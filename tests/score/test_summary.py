"""Summaries, verdicts and accuracy measures, against z-tests with known error rates."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from spikebench.core.result import Result, adjust_pvalues, compute_wald_pvalues
from spikebench.score.accuracy import measure_accuracy
from spikebench.score.calls import accumulate_calls, score_thresholds
from spikebench.score.summary import compute_paired_differences, summarize_scores
from spikebench.score.tables import Tables, concatenate_parts


def simulate_z_tests(rng, changed, effect=4, features=400):
    """Return z-tests and their truth, with q-values scaled so that the FDR is exactly 0.05."""
    truth = np.where(np.arange(features) < changed, effect, 0.0)
    estimates, se = rng.normal(truth), np.ones(features)
    pvalues = compute_wald_pvalues(estimates, se, np.inf)
    qvalues = adjust_pvalues(pvalues) * np.mean(truth == 0)
    return Result(estimates, pvalues, qvalues, se, df=np.inf), truth


def tabulate_scores(results, experiments):
    """Return the scores of `results`, with each run of `experiments` rows as one study."""
    rows = [score_thresholds(*result)[1] for result in results]
    numbers = np.arange(len(rows))
    return pd.DataFrame(rows).assign(
        study=numbers // experiments, setting="", experiment=numbers, method="m"
    )


@pytest.mark.parametrize("changed", [0, 10, 150])
@pytest.mark.parametrize("experiments", [1, 2, 3, 5, 20])
def test_verdict_rarely_rejects_calibrated_method(changed, experiments):
    rng = np.random.default_rng([changed, experiments])
    results = [simulate_z_tests(rng, changed) for _ in range(200 * experiments)]
    verdicts = summarize_scores(tabulate_scores(results, experiments))["verdict"]
    assert len(verdicts) == 200
    assert (verdicts == "fails").mean() <= (0.05 if experiments > 1 else 0)
    assert experiments > 1 or set(verdicts) == {"undecided"}


@pytest.mark.parametrize(("factor", "verdict"), [(0.3, "fails"), (3, "holds"), (1e99, "undecided")])
def test_verdict_is_decided_unless_nothing_is_called(factor, verdict):
    rng = np.random.default_rng(0)
    results = [simulate_z_tests(rng, 150) for _ in range(20)]
    scaled = [
        (Result(result.log2fc, result.pvalue, result.qvalue * factor), truth)
        for result, truth in results
    ]
    assert summarize_scores(tabulate_scores(scaled, 20))["verdict"].item() == verdict


def test_differences_are_paired():
    rng = np.random.default_rng(0)
    first = tabulate_scores([simulate_z_tests(rng, 100) for _ in range(12)], 12)
    second = first.assign(
        method="n", signed_sensitivity=first["signed_sensitivity"] - rng.normal(0.01, 0.002, 12)
    )
    (row,) = compute_paired_differences(pd.concat([first, second[1:]])).itertuples()
    interval = stats.ttest_rel(
        first["signed_sensitivity"][1:], second["signed_sensitivity"][1:]
    ).confidence_interval()
    assert (row.signed_sensitivity_low, row.signed_sensitivity_high) == pytest.approx(interval)
    assert (row.method, row.other, row.experiments) == ("m", "n", 11)


def test_accuracy_follows_theory():
    result, truth = simulate_z_tests(np.random.default_rng(0), 50_000, 2, 100_000)
    cutoffs = stats.norm.isf(np.linspace(0.0005, 0.0995, 100) / 2)
    expected = {
        "null_p_below_0.05": 0.05,
        "bias": 0,
        "rmse": 1,
        "coverage": 0.95,
        "partial_auc": stats.norm.sf(cutoffs - 2).mean(),
    }
    actual = measure_accuracy(result, truth, accumulate_calls(result, truth))
    assert {name: actual[name] for name in expected} == pytest.approx(expected, abs=0.01)
    assert actual["null_ks"] == pytest.approx(
        stats.kstest(result.pvalue[truth == 0], "uniform").statistic
    )


def test_tables_reject_undeclared_name():
    with pytest.raises(KeyError, match="scroes"):
        Tables().get("scroes")
    with pytest.raises(KeyError, match="scroes"):
        concatenate_parts([("scroes", pd.DataFrame({"a": [1]}))])
