"""Format a contrast's verdict as sentences: the shift, the controls, and the table to use."""

from pathlib import Path

import numpy as np
import pandas as pd

from spikebench.report.text.formatting import format_ratio, join_names
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.diagnostics import SPIKE_INS, STABLE
from spikebench.score.result_tables import get_method_path
from spikebench.score.shift import MAX_CREDIBLE_FOLD, Conflict, Status
from spikebench.score.tables import Tables
from spikebench.score.verdict import TOTAL_COLUMNS, TYPICAL_COLUMNS, Advice, Precision

ADVICE_TEMPLATES = {
    Advice.PER_CELL: "Use {file}, which gives changes per cell: {calls}.",
    Advice.PER_CELL_AND_RELATIVE: (
        "Use {file} for changes per cell ({calls}), and its relative columns for what changed "
        "beyond the shift ({relative_calls})."
    ),
    Advice.PREFER_RELATIVE_COLUMNS: (
        "Use the relative columns of {file}, which compare each feature with the others "
        "({relative_calls}); its changes per cell ({calls}) are only as good as the {control_kind}."
    ),
    Advice.ONLY_RELATIVE_COLUMNS: (
        "Use only the relative columns of {file}, which compare each feature with the others: "
        "{relative_calls}."
    ),
    Advice.RELATIVE_TABLE: "Use {file}, whose changes are relative to the other features: {calls}.",
    Advice.STABLE_REFERENCE: "Use {file}, whose changes are relative, not per cell: {calls}.",
    Advice.CUSTOM_TABLE: "Use {file}: {calls}.",
    Advice.HIDES_SHIFT: (
        "{file} ({calls}) does not show this shift; for changes per cell, name a test without a "
        "normalization."
    ),
}
PRECISION_TEMPLATES = {
    Precision.GOOD: (
        "{subject} have a standard deviation of {deviation}, so they can be trusted if {premise}, "
        "which the data cannot show."
    ),
    Precision.FEW_READS: (
        "{subject} have a standard deviation of {deviation}, but as few as {min_reads:,.0f} reads "
        "in a sample; trust them only if {premise}."
    ),
    Precision.NOISY: (
        "{subject} have a standard deviation of {deviation}, so with these samples they can show "
        "only a large shift, and only if {premise}."
    ),
}
UNKNOWN_SHIFT = "Whether total RNA per cell changed cannot be told"


def format_verdict(tables: Tables, directory: Path, is_first: bool) -> list[str]:
    """Format the verdict on the contrast whose result tables are in `directory`.

    The controls' precision is stated once, for the contrast with `is_first`.
    """
    overview = get_overview(tables)
    advice = _format_advice(overview, directory)
    if pd.isna(overview["typical_low"]):
        return [_format_missing_shift(overview), advice]
    sentences = [_format_shift(overview)]
    if overview["conflict"]:
        sentences.append(_format_conflict(tables, overview))
    elif is_first and overview["precision"]:
        sentences.append(_format_precision(tables["samples"], overview))
    return [*sentences, advice]


def get_overview(tables: Tables) -> pd.Series:
    """Return the overview of the first contrast in `tables`."""
    return tables["overview"].iloc[0]


def format_fold_interval(change: float, low: float, high: float) -> str:
    """Format a fold change with its 95% interval, if it has one."""
    interval = (
        "" if pd.isna(low) else f" (95% interval {format_ratio(low)} to {format_ratio(high)})"
    )
    return f"{format_ratio(change)}-fold{interval}"


def _format_missing_shift(overview: pd.Series) -> str:
    if not overview["controls"]:
        return f"{UNKNOWN_SHIFT} without spike-ins or reference genes, and none were used."
    if overview["control_kind"] == STABLE:
        return f"{UNKNOWN_SHIFT}: the reference was picked for its stable fraction of the reads."
    return f"{UNKNOWN_SHIFT}: {overview['controls_fault'] or 'no method gave a result'}."


def _format_shift(overview: pd.Series) -> str:
    change, low, high = overview[TYPICAL_COLUMNS]
    groups = f"from {overview['first']} to {overview['second']}"
    if overview["kind"] == "trend":
        groups = f"for each unit, or {format_ratio(change ** overview['span'])}-fold {groups}"
    if is_interaction := overview["kind"] == "interaction":
        groups = "as a ratio of the two responses"
    typical = f"the typical feature changes {format_fold_interval(change, low, high)} {groups}"
    question = "the global shift differs" if is_interaction else "there is a global shift"
    match overview["status"]:
        case Status.INCREASE | Status.DECREASE:
            is_total_alike = (overview["total_change"] > 1) == (change > 1)
            subject = "Total RNA per cell" if is_total_alike else "Most features"
            if is_interaction:
                return f"{subject} responded differently in the two: {typical}."
            verb = "rose" if overview["status"] == Status.INCREASE else "fell"
            return f"{subject} {verb}{' slightly' if overview['is_small'] else ''}: {typical}."
        case Status.UNRELIABLE:
            return (
                f"The {overview['control_kind']} are unreliable, so whether {question} cannot be "
                f"told. By them, {typical}."
            )
        case Status.NO_SHIFT if is_interaction:
            sentence = f"The global shift is about the same in both: {typical}"
        case Status.NO_SHIFT:
            sentence = f"There is little or no global shift: {typical}"
        case _:
            kind = overview["control_kind"]
            sentence = f"These {kind} are too noisy to tell whether {question}: {typical}"
    if overview["is_total_changed"]:
        sentence += (
            "; but total RNA, which abundant features dominate, changes "
            f"{format_fold_interval(*overview[TOTAL_COLUMNS])}"
        )
    return sentence + "."


def _format_conflict(tables: Tables, overview: pd.Series) -> str:
    kind = overview["control_kind"]
    match overview["conflict"]:
        case Conflict.REPLICATES:
            samples = tables["contradictions"]
            levels = samples["sample"] + " " + samples["relative_amount"].map(format_ratio)
            return (
                f"The replicates of {join_names(samples['group'])} contradict each other, and the "
                f"counts cannot show which are right: their {kind} per endogenous RNA, against the "
                f"median sample's, are {join_names(levels, 10)}. If you know which failed, "
                "remove them from the sample table."
            )
        case Conflict.MAGNITUDE:
            return (
                f"A shift of over {MAX_CREDIBLE_FOLD}-fold is not credible: check that every group "
                f"has the {kind}, and not only stray reads of them."
            )
        case Conflict.KITS:
            kits = tables["kits"]
            shifts = kits["fold_change"].map(format_ratio) + "-fold by " + kits["kit"]
            return (
                f"The kits disagree, which widens the interval: the shift is {join_names(shifts)}. "
                "To use only the kit that was added per cell, name it with --spike-ins or "
                "--controls."
            )
        case _:
            return (
                f"The {kind} disagree with each other, which widens the interval: their fold "
                f"changes have a standard deviation of "
                f"{overview['control_heterogeneity'] * overview['span']:.2f} log2 beyond their "
                "noise, whereas a true shift moves all alike. Groups that differ in library "
                "preparation or in spike-in mix can cause this."
            )


def _format_precision(samples: pd.DataFrame, overview: pd.Series) -> str:
    kind, failed = overview["control_kind"], samples["controls_failed"].astype(bool)
    subject = f"The {kind}"
    if failed.any():
        subject += f" failed in {join_names(samples['sample'][failed])}; in the other samples they"
    among = "around the linear trend" if overview["kind"] == "trend" else "between replicates"
    return PRECISION_TEMPLATES[overview["precision"]].format(
        subject=subject,
        deviation=f"{np.expm1(overview['dose_scatter']):.0%} {among}",
        min_reads=samples["control_reads"][~failed].min(),
        premise=(
            "every group got the same amount per cell"
            if kind == SPIKE_INS
            else "they do not change"
        ),
    )


def _format_advice(overview: pd.Series, directory: Path) -> str:
    if overview["advice"] == Advice.NO_TABLE:
        return "Every method failed, so there is no table to use."
    threshold = overview["fold_threshold"]
    criterion = f" by over {threshold:g}-fold" if threshold > 1 else ""
    calls = "{:,.0f} up and {:,.0f} down" + f"{criterion} at q < {FDR_THRESHOLD}"
    return ADVICE_TEMPLATES[overview["advice"]].format(
        file=directory / get_method_path(overview["table"]),
        calls=calls.format(*overview[["up", "down"]]),
        relative_calls=calls.format(*overview[["relative_up", "relative_down"]]),
        control_kind=overview["control_kind"],
    )
