"""The tables of docs/panel.md, which the README quotes, against a run of their configs."""

import pytest

from tests.helpers import read
from tests.verification.shipped_configs import read_documented_table, run_shipped_config

SCORES = ["signed_fdr", "signed_sensitivity"]


@pytest.fixture(scope="module")
def panel(shared, tmp_path_factory):
    results = run_shipped_config("panel", tmp_path_factory.mktemp("panel"), shared)
    summary = read(results / "summary.tsv").query("level == 0.05")
    assert not summary["failed"].any()
    return summary


@pytest.fixture(scope="module")
def percentages(panel):
    return 100 * panel.set_index(["study", "method"])[SCORES].sort_index(kind="stable")


def to_approximate(numbers):
    return pytest.approx(numbers, abs=0.501)


def test_verdict_counts_match_manual(panel):
    unbiased = panel[~panel["study"].str.contains("biased|library_batch|by_test|bootstraps")]
    counts = unbiased.groupby("normalization")["verdict"].value_counts().unstack(fill_value=0)
    assert (counts.sum(axis=1) == 142).all()
    for name, numbers in read_documented_table("panel", "| Normalization | Holds at").items():
        assert counts.loc[name, ["holds", "undecided", "fails"]].tolist() == numbers


def test_scores_on_real_counts_match_manual(percentages):
    methods = [f"voom+{name}" for name in ("tmm", "mode", "spike_ratio", "anchored", "oracle")]
    means = percentages.groupby(["study", "method"]).mean()
    for scenario, numbers in read_documented_table("panel", "| Scenario | `tmm`").items():
        assert means.loc[f"{scenario}_thinned"].loc[methods].to_numpy().ravel() == to_approximate(
            numbers
        )


def test_biased_dose_fails_every_spike_in_method(panel):
    biased = panel[panel["study"].str.startswith("biased")]
    failing = biased.query("verdict == 'fails'").groupby("normalization")["signed_fdr"].max()
    assert {"alr", "spike_ratio", "spike_poisson", "ruvg", "anchored"} <= set(failing.index)
    assert 100 * failing["anchored"] == to_approximate(88)


def test_scores_by_test_match_manual(panel, percentages):
    for test, numbers in read_documented_table("panel", "| Test | Experiments").items():
        nothing, few = (
            percentages.loc[f"{name}_by_test", f"{test}+anchored"] for name in ("nothing", "few")
        )
        actual = [*nothing["signed_fdr"], *few["signed_fdr"], *few["signed_sensitivity"]]
        assert actual == to_approximate(numbers)
    failing = panel[panel["study"].str.endswith("by_test")].query("verdict == 'fails'")
    assert set(failing["method"]) == {"edger+anchored"}


def test_scores_with_bootstraps_match_manual(percentages):
    for method, numbers in read_documented_table("panel", "| Method | `few`").items():
        rows = [(f"{name}_with_bootstraps", method) for name in ("few", "most_up")]
        assert percentages.loc[rows].to_numpy().ravel() == to_approximate(numbers)


def test_tian_fold_changes_match_manual(shared, tmp_path):
    calls = read(run_shipped_config("tian", tmp_path, shared) / "calls.tsv", index_col="method")
    for name, folds in read_documented_table("panel", "| Designed").items():
        actual = 2 ** calls["median_log2fc"][f"voom+{name}"]
        assert actual.tolist() == pytest.approx(folds, abs=0.0501)
