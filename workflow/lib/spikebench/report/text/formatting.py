"""Format numbers and names for the pages and the terminal."""

import json
from collections.abc import Callable, Iterable
from textwrap import fill

import numpy as np
import pandas as pd

from spikebench.io.file_names import to_file_name

HEADINGS = {
    "signed_fdr": "FDR",
    "signed_sensitivity": "sensitivity",
    "null_p_below_0.05": "null p < 0.05",
    "bias": "bias (log2)",
    "rmse": "RMSE (log2)",
    "partial_auc": "partial AUC",
    "spike_in_share": "spike-in fraction",
    "r_squared": "R²",
}
SETTING_NAMES = {
    "replicates": "replicates per group",
    "depth": "reads per sample",
    "changed_fraction": "fraction of features changed",
    "up_fraction": "fraction of changes upward",
}


def format_heading(column: str) -> str:
    """Format a column name as a table heading."""
    return HEADINGS.get(column, column.replace("_", " ") if " " not in column else column)


def format_cell(value: object) -> str:
    """Format a table cell, with fewer decimals for larger numbers."""
    if isinstance(value, str) or pd.isna(value):
        return value if isinstance(value, str) else ""
    if isinstance(value, float) and abs(value) < 100 and value % 1:
        return f"{value:.{3 if abs(value) < 2 else 1}f}"
    return f"{value:,.0f}" if isinstance(value, float | int) else str(value)


def format_percent(fraction: float) -> str:
    """Format a percentage, with a decimal below 10%."""
    return "" if pd.isna(fraction) else f"{fraction:.{1 if 0 < fraction < 0.0995 else 0}%}"


def format_interval(mean: float, low: float, high: float) -> str:
    """Format a percentage with its interval, unless that is missing or has no width."""
    bounds = f" ({format_percent(low)[:-1]} to {format_percent(high)[:-1]})" if high > low else ""
    return format_percent(mean) + bounds


def format_intervals(table: pd.DataFrame, measure: str) -> list[str]:
    """Format the column `measure` with the bounds in its `_low` and `_high` columns."""
    rows = table[[measure, f"{measure}_low", f"{measure}_high"]].to_numpy(float)
    return [format_interval(*row) for row in rows]


def format_ratio(value: float) -> str:
    """Format with two decimals, or as many as distinguish `value` from 0 and from 1."""
    if not 0.1 <= value < 10:
        return np.format_float_positional(value, 2, fractional=False, trim="-")
    decimals = next((count for count in range(2, 7) if round(value, count) != 1), 2)
    return f"{value:.{decimals}f}"


def format_range(values: pd.Series, format_value: Callable[[float], str]) -> str:
    """Format the minimum and the maximum, or the mean if they are within 10%."""
    low, high = values.min(), values.max()
    ends = [values.mean()] if high <= 1.1 * low else [low, high]
    return " to ".join(map(format_value, ends))


def format_total_change(rows: pd.DataFrame) -> str:
    """Format the range of the column `total_rna_change`."""
    folds = rows["total_rna_change"]
    return format_range(folds, lambda fold: format_ratio(fold if fold < 0.1 else round(fold, 2)))


def format_read_count(count: float) -> str:
    """Format with two significant digits, in millions from a million on."""
    rounded = float(f"{count:.2g}")
    return f"{rounded / 1e6:g} million" if rounded >= 1e6 else f"{rounded:,.0f}"


def pluralize_noun(count: int, noun: str) -> str:
    """Format `count` followed by the singular or plural of `noun`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def join_names(names: Iterable[str], max_count: int = 4, separator: str = ", ") -> str:
    """Join the distinct `names` as `a, b and c`, abbreviated beyond `max_count`."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) > max_count:
        distinct[max_count - 1 :] = [f"{len(distinct) - max_count + 1} more"]
    return " and ".join(filter(None, (separator.join(distinct[:-1]), *distinct[-1:])))


def shorten_name(name: str, max_length: int = 32) -> str:
    """Replace the middle of a name longer than `max_length` by an ellipsis."""
    return name if len(name) <= max_length else f"{name[: max_length - 9]}…{name[-8:]}"


def wrap_text(text: str) -> str:
    """Wrap `text` for the terminal."""
    return fill(text, 100, break_long_words=False, break_on_hyphens=False)


def format_setting_name(key: str) -> str:
    """Format a config key such as `spike_ins.dosing_error` as words."""
    words = key.replace("spike_ins.", "spike-in ").replace(".", " ").replace("_", " ")
    return SETTING_NAMES.get(key, words)


def format_setting_value(value: object) -> str:
    """Format a swept value."""
    if isinstance(value, list | dict | bool):
        return json.dumps(value)
    if not isinstance(value, int | float | np.number):
        return str(value)
    return f"{value:g}" if abs(float(value)) < 1e3 else f"{value:,.0f}"


def format_setting(label: str) -> str:
    """Format a value of the column `setting`, which is JSON or empty."""
    items = json.loads(label or "{}").items()
    return ", ".join(f"{format_setting_name(k)} = {format_setting_value(v)}" for k, v in items)


def format_figure_name(kind: str, *names: str) -> str:
    """Format the stem of a figure's files."""
    return "_".join([kind, *(to_file_name(name) for name in names if name)])
