"""The decisions in a contrast's verdict, as columns of its overview. report/ only formats them."""

from enum import StrEnum, auto
from typing import Any

import numpy as np
import pandas as pd

from spikebench.core.arrays import Floats, Mask
from spikebench.core.comparison import Comparison
from spikebench.core.count_data import compute_rates
from spikebench.methods.runner import Run
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.shift import (
    NO_METHOD,
    Status,
    find_conflict,
    is_negligible,
    select_leading_method,
)
from spikebench.stats.shift_fit import ShiftFit

MAX_DOSING_ERROR = 0.25
"""Controls are noisy above this standard deviation of the natural logarithm of RNA per control."""
MIN_CONTROL_READS = 1000
"""A sample's size factor is imprecise with fewer control reads than this."""
TYPICAL_COLUMNS = ["typical_change", "typical_low", "typical_high"]
TOTAL_COLUMNS = ["total_change", "total_low", "total_high"]


class Precision(StrEnum):
    """The precision of the controls between replicates."""

    GOOD = auto()
    FEW_READS = auto()
    NOISY = auto()


class Advice(StrEnum):
    """How to read the table of the leading method."""

    NO_TABLE = auto()
    PER_CELL = auto()
    PER_CELL_AND_RELATIVE = auto()
    PREFER_RELATIVE_COLUMNS = auto()
    ONLY_RELATIVE_COLUMNS = auto()
    RELATIVE_TABLE = auto()
    STABLE_REFERENCE = auto()
    CUSTOM_TABLE = auto()
    HIDES_SHIFT = auto()


PER_CELL_ADVICE = {
    Status.INCREASE: Advice.PER_CELL_AND_RELATIVE,
    Status.DECREASE: Advice.PER_CELL_AND_RELATIVE,
    Status.NO_SHIFT: Advice.PER_CELL,
    Status.INCONCLUSIVE: Advice.PREFER_RELATIVE_COLUMNS,
    Status.UNRELIABLE: Advice.ONLY_RELATIVE_COLUMNS,
}
"""The advice for a method that can detect a global shift."""


def build_verdict(run: Run, fit: ShiftFit | None, shifts: pd.DataFrame) -> dict[str, Any]:
    """Decide on the shift, the controls and the table to use. `shifts` is the run's shift table."""
    comparison, leader = run.comparison, select_leading_method(run)
    table = leader.name if leader else ""
    quoted = shifts[shifts["method"].isin([table, NO_METHOD])]
    bounds, status = np.full(3, np.nan), Status.UNRELIABLE
    if len(quoted):
        bounds = quoted[["log2_shift", "low", "high"]].to_numpy(float)[0]
        status = Status(quoted["status"].iloc[0])
    is_small = is_negligible(np.abs(bounds).max(), comparison.design)
    columns = {
        "table": table,
        "status": status.value,
        "is_small": is_small,
        **dict(zip(TYPICAL_COLUMNS, np.exp2(bounds), strict=True)),
        **dict.fromkeys([*TOTAL_COLUMNS, "dose_scatter", "control_heterogeneity"], np.nan),
        **dict.fromkeys(["conflict", "precision"], ""),
        "is_total_changed": False,
    }
    if fit:
        columns |= _classify_controls(comparison, fit, bounds[1], bounds[2], status)
        columns |= _estimate_total_change(comparison, fit)
    advice = Advice.NO_TABLE
    if leader and (result := run.results[table].value):
        endogenous = comparison.data.is_endogenous
        relative = result.extras["relative_log2fc"], result.extras["relative_qvalue"]
        columns["up"], columns["down"] = _count_calls(result.log2fc, result.qvalue, endogenous)
        columns["relative_up"], columns["relative_down"] = _count_calls(*relative, endogenous)
        if comparison.data.controls_from_data:
            advice = Advice.STABLE_REFERENCE
        elif table in set(shifts["method"]):
            advice = PER_CELL_ADVICE[status]
        elif status == Status.UNRELIABLE:
            advice = Advice.RELATIVE_TABLE
        elif is_small or bounds[1] <= np.nanmedian(result.log2fc[endogenous]) <= bounds[2]:
            advice = Advice.CUSTOM_TABLE if leader.normalization.custom else Advice.RELATIVE_TABLE
        else:
            advice = Advice.HIDES_SHIFT
    return columns | {"advice": advice.value}


def _count_calls(log2fc: Floats, qvalues: Floats, endogenous: Mask) -> tuple[int, int]:
    """Count the endogenous features that are called up, and those called down."""
    called = log2fc[(qvalues < FDR_THRESHOLD) & endogenous]
    return int((called > 0).sum()), int((called < 0).sum())


def _classify_controls(
    comparison: Comparison, fit: ShiftFit, low: float, high: float, status: Status
) -> dict[str, Any]:
    """Return the overview's columns on the controls' precision and conflicts.

    `low` and `high` bound the 95% interval of the shift, in log2.
    """
    data = comparison.data
    dosing_error = float(np.log(2) * np.sqrt(fit.dosing_variance))
    precision = Precision.GOOD
    if dosing_error > MAX_DOSING_ERROR or status == Status.INCONCLUSIVE:
        precision = Precision.NOISY
    elif data.rounded_counts[data.control_rows].sum(axis=0)[~fit.failed].min() < MIN_CONTROL_READS:
        precision = Precision.FEW_READS
    return {
        "dose_scatter": dosing_error,
        "precision": precision.value,
        "control_heterogeneity": fit.heterogeneity.sd,
        "conflict": find_conflict(low, high, fit, comparison.design).value,
    }


def _estimate_total_change(comparison: Comparison, fit: ShiftFit) -> dict[str, Any]:
    """Estimate the change of all endogenous molecules per control, with its 95% interval."""
    data = comparison.data
    lengths = data.effective_lengths
    molecules = data.counts if lengths is None else compute_rates(data.counts, lengths)
    totals = molecules.sum(axis=0, where=data.is_endogenous[:, None])
    log2_ratios = np.log2(totals / fit.control_factors)[~fit.failed]
    change = float(log2_ratios @ fit.contrast.weights)
    half_width = np.nan if data.controls_from_data else fit.estimate_error(log2_ratios).half_width
    folds = np.exp2([change, change - half_width, change + half_width])
    is_changed = abs(change) > half_width and not is_negligible(change, comparison.design)
    return dict(zip(TOTAL_COLUMNS, folds, strict=True)) | {"is_total_changed": bool(is_changed)}
