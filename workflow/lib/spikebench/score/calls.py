"""The false discovery rate (FDR) and sensitivity of a test's calls.

The paper counts a call as true if the feature changed. The signed measures also require the correct
direction. A changed feature that a method leaves untested is a false negative.
"""

from dataclasses import dataclass

import numpy as np

from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.core.result import Result

FDR_THRESHOLDS = 0.01, 0.05, 0.1
FDR_THRESHOLD = 0.05
"""The q-value threshold of summaries and figures."""
CURVE_CALLED_FRACTIONS = np.unique(
    np.concatenate([np.geomspace(0.001, 0.05, 25), np.linspace(0.05, 1, 96)])
)
"""The fractions of features that are called at each point of a curve, in order of significance."""
EXPRESSION_EDGES = np.array([0, 10, 30, 100, 300, 1000, 3000])


def has_correct_sign(result: Result, truth: Floats) -> Mask:
    """Return which features changed and have an estimate of the same sign as `truth`.

    `truth` is each feature's true log fold change.
    """
    return (truth != 0) & (np.sign(result.log2fc) == np.sign(truth))


def score_calls(called: Mask, changed: Mask, is_correct: Mask) -> dict[str, float]:
    """Return the call count, FDR and sensitivity, unsigned and signed, from feature masks.

    Without calls the FDR is 0. Without changed features the sensitivity is NaN.
    """
    call_count = int(np.count_nonzero(called))
    change_count = np.count_nonzero(changed) or np.nan
    true_count = np.count_nonzero(called & changed)
    signed_true_count = np.count_nonzero(called & is_correct)
    return {
        "calls": call_count,
        "fdr": (call_count - true_count) / max(call_count, 1),
        "sensitivity": true_count / change_count,
        "signed_fdr": (call_count - signed_true_count) / max(call_count, 1),
        "signed_sensitivity": signed_true_count / change_count,
    }


def score_thresholds(result: Result, truth: Floats) -> list[dict[str, float]]:
    """Return the scores of `result` at each of `FDR_THRESHOLDS`."""
    is_correct = has_correct_sign(result, truth)
    return [
        {"level": level, **score_calls(result.qvalue < level, truth != 0, is_correct)}
        for level in FDR_THRESHOLDS
    ]


def score_expression_bins(result: Result, truth: Floats, means: Floats) -> list[dict[str, float]]:
    """Return the scores at `FDR_THRESHOLD` in each bin of `means`, the mean counts."""
    bins = np.searchsorted(EXPRESSION_EDGES, means, side="right") - 1
    is_correct = has_correct_sign(result, truth)
    called, changed = result.qvalue < FDR_THRESHOLD, truth != 0
    return [
        {
            "mean_count_from": EXPRESSION_EDGES[index],
            **score_calls(called[bins == index], changed[bins == index], is_correct[bins == index]),
        }
        for index in np.unique(bins)
    ]


@dataclass(frozen=True)
class CumulativeCalls:
    """Cumulative counts in order of p-value, starting at zero calls. Ties are called together."""

    calls: Integers
    changed: Integers
    correct: Integers


def accumulate_calls(result: Result, truth: Floats) -> CumulativeCalls:
    """Return the cumulative counts of calls, changed features and correct signs."""
    order = np.argsort(result.pvalue)[: np.count_nonzero(~np.isnan(result.pvalue))]
    calls = np.flatnonzero(np.diff(result.pvalue[order], prepend=-1, append=2))
    changed, is_correct = (
        np.append(0, np.cumsum(hits[order]))[calls]
        for hits in (truth != 0, has_correct_sign(result, truth))
    )
    return CumulativeCalls(calls, changed, is_correct)


def compute_fdr_curve(totals: CumulativeCalls, truth: Floats) -> dict[str, Floats]:
    """Return the FDR and sensitivity at each of `CURVE_CALLED_FRACTIONS`."""
    indices = np.searchsorted(totals.calls, np.ceil(CURVE_CALLED_FRACTIONS * len(truth))).clip(
        max=len(totals.calls) - 1
    )
    calls, columns = totals.calls[indices], {"called_share": CURVE_CALLED_FRACTIONS}
    for prefix, hits in (("", totals.changed[indices]), ("signed_", totals.correct[indices])):
        columns[f"{prefix}fdr"] = (calls - hits) / np.maximum(calls, 1)
        columns[f"{prefix}sensitivity"] = hits / (np.count_nonzero(truth) or np.nan)
    return columns
