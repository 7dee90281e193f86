"""The global shift of a real comparison and its status, as reports and tables state them."""

from enum import StrEnum, auto

import numpy as np
import pandas as pd
from scipy.special import ndtri

from spikebench.core.comparison import Comparison
from spikebench.core.design import Design
from spikebench.core.errors import MethodError
from spikebench.core.scale import Scale, Shift
from spikebench.methods.runner import Outcome, Run
from spikebench.methods.selection import Method
from spikebench.stats.median_change import compute_median_changes
from spikebench.stats.shift_fit import ShiftFit, fit_shift

COLUMNS = ["method", "log2_shift", "se", "df", "low", "high", "status", "control_heterogeneity"]
NO_METHOD = "controls"
"""The label of the controls' direct estimate, used if no method that ran can detect a shift."""
NEGLIGIBLE_FOLD = 1.3
"""An interval within this fold of no change rules out a shift that matters."""
MAX_CREDIBLE_FOLD = 100
"""A larger shift cannot be distinguished from a group that received next to no spike-in."""


class Status(StrEnum):
    """The verdict on a shift, as shift.tsv states it."""

    INCREASE = auto()
    DECREASE = auto()
    NO_SHIFT = auto()
    INCONCLUSIVE = auto()
    UNRELIABLE = auto()


class Conflict(StrEnum):
    """The reason to distrust the controls."""

    NONE = ""
    REPLICATES = auto()
    MAGNITUDE = auto()
    KITS = auto()
    CONTROLS = auto()


def is_per_cell(method: Method, scale: Scale) -> bool:
    """Return whether the fold changes of `method` are per cell."""
    return bool(scale.shift or method.normalization.sees_shift or method.test.needs_controls)


def select_leading_method(run: Run) -> Method | None:
    """Select the method that the verdict recommends.

    It is the first that carries the shift's error, or else the first whose changes are per cell, or
    else the first.
    """
    ranked = sorted(
        run.iterate_successes(), key=lambda entry: (not entry[1].shift, not is_per_cell(*entry[:2]))
    )
    return ranked[0][0] if ranked else None


def try_fit_shift(comparison: Comparison) -> Outcome[ShiftFit]:
    """Fit the shift. Without controls, the outcome has neither a value nor an error."""
    if comparison.data.controls.empty:
        return Outcome(None)
    try:
        return Outcome(fit_shift(comparison.data, comparison.design))
    except MethodError as error:
        return Outcome(None, str(error))


def tabulate_shift(run: Run, outcome: Outcome[ShiftFit] | None = None) -> pd.DataFrame:
    """Tabulate the median endogenous feature's change per cell, by each shift-aware method."""
    data, design = run.comparison.data, run.comparison.design
    outcome = outcome or try_fit_shift(run.comparison)
    fit, unknown = outcome.value, Shift(np.nan, np.nan)
    fit_error = fit.shift if fit else unknown
    estimates: list[tuple[str, float, Shift]] = [
        (method.name, np.nanmedian(result.log2fc[data.is_endogenous]), scale.shift or fit_error)
        for method, scale, result in run.iterate_successes()
        if is_per_cell(method, scale)
    ]
    if not estimates and fit:
        changes = compute_median_changes(
            data.endogenous_counts, fit.compute_size_factors(), design.matrix
        )
        estimates = [(NO_METHOD, changes[-1], fit_error)]
    elif not estimates and outcome.error:
        estimates = [(NO_METHOD, np.nan, unknown)]
    rows = []
    for name, log2_shift, error in estimates:
        error = unknown if data.controls_from_data else error
        low, high = log2_shift - error.half_width, log2_shift + error.half_width
        status = classify_shift(low, high, fit, design)
        heterogeneity = fit.heterogeneity.sd if fit else np.nan
        rows.append((name, log2_shift, error.se, error.df, low, high, status.value, heterogeneity))
    return pd.DataFrame(rows, columns=COLUMNS)


def classify_shift(low: float, high: float, fit: ShiftFit | None, design: Design) -> Status:
    """Classify the 95% interval from `low` to `high`, in log2.

    The interval counts the disagreement between controls, so it may still show a direction.
    """
    conflict = find_conflict(low, high, fit, design) if fit else Conflict.NONE
    if np.isnan(low) or conflict in (Conflict.REPLICATES, Conflict.MAGNITUDE):
        return Status.UNRELIABLE
    if low > 0 or high < 0:
        return Status.INCREASE if low > 0 else Status.DECREASE
    if is_negligible(max(-low, high), design):
        return Status.NO_SHIFT
    return Status.UNRELIABLE if conflict else Status.INCONCLUSIVE


def find_conflict(low: float, high: float, fit: ShiftFit, design: Design) -> Conflict:
    """Find the most serious conflict behind the interval from `low` to `high`, in log2.

    A disagreement between controls counts if it alone could mimic a shift, or if it is the main
    reason for an interval that decides nothing.
    """
    if fit.contradictory.any():
        return Conflict.REPLICATES
    if abs(low + high) / 2 * compute_span(design) > np.log2(MAX_CREDIBLE_FOLD):
        return Conflict.MAGNITUDE
    heterogeneity = fit.heterogeneity
    half_width = ndtri(0.975) * np.sqrt(heterogeneity.significant_variance)
    is_undecided = low <= 0 <= high and not is_negligible(max(-low, high), design)
    is_dominant = heterogeneity.variance > fit.shift.se**2 / 2
    if is_negligible(half_width, design) and not (is_undecided and is_dominant):
        return Conflict.NONE
    is_between_kits = heterogeneity.kit_variance > heterogeneity.variance / 2
    return Conflict.KITS if is_between_kits else Conflict.CONTROLS


def is_negligible(log2_change: float, design: Design) -> bool:
    """Compare a change with `NEGLIGIBLE_FOLD`; that of a trend over its whole range."""
    return bool(abs(log2_change) * compute_span(design) < np.log2(NEGLIGIBLE_FOLD))


def compute_span(design: Design) -> float:
    """Compute the range of a trend's variable. It is 1 for any other design."""
    tested = design.matrix[:, -1]
    return tested[design.second][0] - tested[design.first][0] if design.kind == "trend" else 1
