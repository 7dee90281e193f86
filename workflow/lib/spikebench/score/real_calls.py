"""Summarize the results on real data as the report's tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from spikebench.config.datasets import Truth
from spikebench.core.result import Result
from spikebench.methods.runner import Run
from spikebench.score import calls
from spikebench.score.analysis_record import get_feature_names
from spikebench.score.measured import (
    match_measured_changes,
    read_measured_copies,
    score_against_measured,
)
from spikebench.score.result_tables import tabulate_method_result
from spikebench.score.shift import is_per_cell, select_leading_method
from spikebench.score.tables import TablePart, label_parts

MAX_PLOTTED_METHODS = 12
"""The number of methods whose per-feature results are kept for the figures."""
CHANGE_COLUMNS = ["target_id", "role", "mean_count", "log2fc", "pvalue", "qvalue"]
RELATIVE_COLUMNS = ["relative_log2fc", "relative_qvalue"]


def describe_results(run: Run, truth: Truth | None = None) -> Iterator[TablePart]:
    """Yield each method's call counts and per-feature results, scored against `truth` if given."""
    data, primary_method = run.comparison.data, select_leading_method(run)
    is_endogenous, measured = data.is_endogenous, None
    if truth and truth.global_shift:
        measured = np.full(is_endogenous.sum(), np.log2(truth.global_shift))
    elif truth:
        copies = read_measured_copies(truth)
        measured = match_measured_changes(truth, copies, data.features[is_endogenous])
        yield "measured", copies.reset_index(names="id")
    for index, (method, scale, result) in enumerate(run.iterate_successes()):
        tested = result.select(is_endogenous)
        signs = _compute_call_signs(tested.log2fc, tested.qvalue)
        row = {
            "tested": len(signs),
            "up": np.count_nonzero(signs > 0),
            "down": np.count_nonzero(signs < 0),
            "median_log2fc": np.nanmedian(tested.log2fc),
            **({} if measured is None else score_against_measured(tested, measured)),
        }
        parts = [("calls", pd.DataFrame([row]))]
        if index < MAX_PLOTTED_METHODS or method is primary_method:
            table = tabulate_method_result(run.comparison, scale, result)[
                CHANGE_COLUMNS + RELATIVE_COLUMNS
            ]
            table = table.assign(
                name=get_feature_names(data.annotation),
                called=table["qvalue"] < calls.FDR_THRESHOLD,
            )
            parts.append(("changes", table))
        yield from label_parts(parts, method=method.name)
        if is_per_cell(method, scale):
            flips = {
                "from": "relative changes",
                "to": method.name,
                **_count_changed_calls(result, is_endogenous),
            }
            yield "flips", pd.DataFrame([flips])


def _compute_call_signs(log2fc: np.ndarray, qvalues: np.ndarray) -> np.ndarray:
    """Return the sign of each called feature, and 0 for the others."""
    return np.where(qvalues < calls.FDR_THRESHOLD, np.sign(log2fc), 0)


def _count_changed_calls(result: Result, is_endogenous: np.ndarray) -> dict[str, int]:
    """Count how calls differ between the relative and the per-cell fold changes."""
    before = _compute_call_signs(*(result.extras[column] for column in RELATIVE_COLUMNS))[
        is_endogenous
    ]
    after = _compute_call_signs(result.log2fc, result.qvalue)[is_endogenous]
    kinds = {
        "kept": before * after > 0,
        "reversed": before * after < 0,
        "lost": (before != 0) & (after == 0),
        "gained": (before == 0) & (after != 0),
    }
    return {kind: int(hits.sum()) for kind, hits in kinds.items()}


def count_null_calls(run: Run) -> TablePart:
    """Count each method's calls in a null comparison, where every call is false."""
    is_endogenous, results = run.comparison.data.is_endogenous, run.results
    rows = [
        {
            "method": name,
            "level": level,
            "calls": np.count_nonzero(outcome.value.qvalue[is_endogenous] < level),
        }
        for name, outcome in results.items()
        if outcome.value
        for level in calls.FDR_THRESHOLDS
    ]
    return "null_calls", pd.DataFrame(rows)


def score_consistency(drawn: Run, held_out: Run) -> TablePart:
    """Score each method's calls on a subset against its calls on the `held_out` samples."""
    subset, remainder = drawn.comparison, held_out.comparison
    first, second = (
        comparison.data.features[comparison.data.is_endogenous]
        for comparison in (subset, remainder)
    )
    features = first.union(second)
    rows = []
    for name in drawn.results:
        subset_result = drawn.results[name].value
        remainder_result = held_out.results[name].value
        if subset_result and remainder_result:
            subset_qvalues = (
                pd.Series(subset_result.qvalue, subset.data.features).reindex(features).to_numpy()
            )
            reference_qvalues = (
                pd.Series(remainder_result.qvalue, remainder.data.features)
                .reindex(features)
                .to_numpy()
            )
            for level in calls.FDR_THRESHOLDS:
                scores = calls.score_calls(
                    subset_qvalues < level, reference_qvalues < level, reference_qvalues < level
                )
                rows.append(
                    {"method": name, "level": level}
                    | {key: scores[key] for key in ("calls", "fdr", "sensitivity")}
                )
    return "consistency", pd.DataFrame(rows)
