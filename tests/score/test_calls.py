"""The FDR, sensitivity and size-factor error, on examples small enough to count."""

import numpy as np
import pandas as pd
import pytest

from spikebench.core.comparison import Comparison
from spikebench.core.result import Result
from spikebench.core.scale import Scale
from spikebench.datasets.formulas import build_design
from spikebench.io.tsv import write_tsv
from spikebench.score.calls import accumulate_calls, compute_fdr_curve, score_thresholds
from spikebench.score.simulated import compute_scale_error

# True positive, wrong sign, false positive, false negative, untested, true negative.
TRUTH = np.array([1, 1, 0, -1, 1, 0])
QVALUES = np.array([0.001, 0.02, 0.03, 0.5, np.nan, 0.9])
RESULT = Result(np.array([1, -1, 1, -1, np.nan, 0]), QVALUES, QVALUES)


def test_threshold_scores_match_counted_example():
    strict, usual, _ = score_thresholds(RESULT, TRUTH)
    assert (strict["calls"], strict["fdr"], strict["sensitivity"]) == (1, 0, 1 / 4)
    assert usual == {
        "level": 0.05,
        "calls": 3,
        "fdr": 1 / 3,
        "sensitivity": 2 / 4,
        "signed_fdr": 2 / 3,
        "signed_sensitivity": 1 / 4,
    }


def test_scores_without_calls_or_changes_are_zero_and_nan():
    scores = score_thresholds(Result(np.ones(2), np.ones(2), np.ones(2)), np.zeros(2))[0]
    assert scores["fdr"] == 0
    assert np.isnan(scores["sensitivity"])


def test_fdr_curve_excludes_untested_features_and_groups_ties():
    actual = compute_fdr_curve(accumulate_calls(RESULT, TRUTH), TRUTH)
    assert (actual["fdr"][-1], actual["sensitivity"][-1]) == (2 / 5, 3 / 4)
    tied = Result(np.ones(6), np.zeros(6), np.zeros(6))
    assert set(compute_fdr_curve(accumulate_calls(tied, TRUTH), TRUTH)["fdr"]) == {2 / 6}


def test_scale_error_separates_bias_from_deviation():
    design = build_design(pd.DataFrame({"condition": list("AABB")}))
    true = np.array([1, 3, 2, 5.0])
    actual = compute_scale_error(
        Scale(true * [1, 1, 2, 2]), Comparison("1", None, design, 0, true_scale=true)
    )
    assert actual == pytest.approx({"bias": 1, "scatter": 0}, abs=1e-7)


def test_write_tsv_escapes_spreadsheet_formulas(tmp_path):
    write_tsv(
        pd.DataFrame({"name": ["=1+1", "-dox", "@x"], "value": [-1.5, 2, 3]}), tmp_path / "t.tsv"
    )
    assert (tmp_path / "t.tsv").read_text().split() == [
        "name",
        "value",
        "'=1+1",
        "-1.5",
        "'-dox",
        "2",
        "'@x",
        "3",
    ]
