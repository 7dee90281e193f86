"""Draw the scores along the settings of a sweep, with their intervals."""

from collections.abc import Iterator
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spikebench.report.figures import layout, style
from spikebench.report.figures.overview import label_methods
from spikebench.report.figures.specs import FigureSpec
from spikebench.report.figures.style import MethodStyles, Style
from spikebench.report.text import formatting
from spikebench.report.text.formatting import format_setting_name, format_setting_value
from spikebench.report.text.studies import FILTERED_NOTE
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.ranking import build_score_table, order_methods
from spikebench.score.summary import SIGNED_MEASURES
from spikebench.score.sweep_labels import expand_setting_column, parse_swept_keys
from spikebench.score.tables import Tables

MAX_ROW_COUNT, MAX_TICK_COUNT, MAX_DOT_COUNT = 8, 8, 6


def list_sweeps(tables: Tables, styles: MethodStyles) -> Iterator[FigureSpec]:
    """Yield a dot plot for many methods at few settings, and otherwise line plots."""
    if "summary" not in tables:
        return
    for study, scores in (
        build_score_table(tables).query("setting != ''").groupby("study", sort=False)
    ):
        keys, methods = parse_swept_keys(scores["setting"].iloc[0]), list(scores["method"].unique())
        table = expand_setting_column(scores)
        name = formatting.format_figure_name("sweep", study)
        title = f"{study}, by {formatting.join_names(map(format_setting_name, keys))}"
        caption = f"Each mark is a mean over experiments at q < {FDR_THRESHOLD}."
        caption += f" {FILTERED_NOTE}" if scores["counts_filtered"].any() else ""
        if len(methods) > style.MAX_LINE_COUNT and scores["setting"].nunique() <= MAX_DOT_COUNT:
            draw = partial(_draw_dots, table, keys, order_methods(scores))
            yield FigureSpec(name, title, caption, table, draw, ("study", study))
            continue
        for index, batch in enumerate(styles.batch_methods(methods)):
            rows = table[table["method"].isin(batch)]
            draw = partial(_draw_lines, rows, keys, styles.assign_styles(batch))
            suffix = f"_part{index + 1}" if index else ""
            yield FigureSpec(name + suffix, title, caption, rows, draw, ("study", study))


def _draw_dots(table: pd.DataFrame, keys: list[str], kinds: pd.Series) -> Figure:
    """Draw a row for each method, with a colour for each setting."""
    settings = table.groupby(keys, sort=False, dropna=False)
    height = (0.1 + 0.04 * len(settings)) * len(kinds)
    figure, (axes,) = layout.create_grid(1, 2, height, sharey=True)
    styles: dict[str, Style] = {}
    for (values, rows), position in zip(settings, np.linspace(0, 1, len(settings)), strict=True):
        color = colormaps["viridis"](0.85 * position)
        marker = styles[_format_label(keys, values)] = {"color": color, "marker": "o"}
        y = kinds.index.get_indexer(rows["method"]) + (0.8 - 0.9 / len(settings)) * (position - 0.5)
        for ax, measure in zip(axes, SIGNED_MEASURES, strict=True):
            ax.hlines(y, rows[f"{measure}_low"], rows[f"{measure}_high"], color, linewidth=0.7)
            _draw_markers(ax, rows[measure].to_numpy(), y, rows, marker, markersize=3.2)
    for ax in axes:
        label_methods(ax, kinds, ax is axes[-1])
        ax.grid(False)
        for row in range(0, len(kinds), 2):
            ax.axhspan(row - 0.5, row + 0.5, color="#F3F3F3", zorder=0, linewidth=0)
    layout.set_fdr_axis(axes[0], "x")
    layout.set_fraction_axis(axes[1], "x")
    verdicts = style.create_verdict_handles({"color": style.DARK, "linewidth": 0.7})
    layout.add_legend(figure, [*style.create_handles(styles, 70), *verdicts])
    return figure


def _draw_lines(table: pd.DataFrame, keys: list[str], styles: dict[str, Style]) -> Figure:
    """Plot along the key with the most values, in a row for each combination of the other keys.

    Beyond `MAX_ROW_COUNT` combinations, each key gets a row, with the others held constant.
    """
    x_key, *others = sorted(keys, key=lambda key: -table[key].nunique(dropna=False))
    panels = [(x_key, "", table)]
    if others and len(groups := table.groupby(others, sort=False, dropna=False)) <= MAX_ROW_COUNT:
        panels = [(x_key, _format_label(others, values), rows) for values, rows in groups]
    elif others:
        panels = []
        for key in keys:
            fixed = [other for other in keys if other != key]
            values, rows = next(iter(table.groupby(fixed, sort=False, dropna=False)))
            panels.append((key, _format_label(fixed, values), rows))
    figure, grid = layout.create_grid(len(panels), 2, 2 if len(panels) < 3 else 1.55)
    for axes, (key, title, rows) in zip(grid, panels, strict=True):
        for ax, measure in zip(axes, SIGNED_MEASURES, strict=True):
            _draw_panel(ax, rows, key, measure, styles)
        layout.set_fdr_axis(axes[0], "y")
        layout.set_fraction_axis(axes[1], "y")
        axes[0].set_title(formatting.shorten_name(title, 70), loc="left")
    layout.add_legend(figure, [*style.create_handles(styles), *style.create_verdict_handles()])
    return figure


def _draw_panel(
    ax: Axes, table: pd.DataFrame, key: str, measure: str, styles: dict[str, Style]
) -> None:
    """Space the values of `key` evenly, since sweeps are often geometric or categorical."""
    is_numeric = pd.api.types.is_numeric_dtype(table[key]) and table[key].notna().all()
    codes, values = pd.factorize(table[key], sort=is_numeric, use_na_sentinel=False)
    for method, rows in table.set_axis(codes).sort_index().groupby("method"):
        color, x = styles[method]["color"], rows.index.to_numpy()
        bounds = rows[f"{measure}_low"], rows[f"{measure}_high"]
        ax.fill_between(x, *bounds, color=color, alpha=0.15, linewidth=0)
        ax.plot(x, rows[measure], color=color, linestyle=styles[method]["linestyle"])
        _draw_markers(ax, x, rows[measure].to_numpy(), rows, styles[method])
    ticks = range(0, len(values), ceil(len(values) / MAX_TICK_COUNT))
    labels = [formatting.shorten_name(format_setting_value(values[tick]), 18) for tick in ticks]
    is_slanted = sum(map(len, labels)) > 40
    ax.set_xticks(ticks, labels, rotation=35 * is_slanted, ha="right" if is_slanted else "center")
    ax.set_xlabel(formatting.shorten_name(format_setting_name(key), 45))


def _draw_markers(
    ax: Axes, x: np.ndarray, y: np.ndarray, scores: pd.DataFrame, marker: Style, **overrides: Any
) -> None:
    for holds in (True, False):
        if (mask := (scores["verdict"] == "holds").to_numpy() == holds).any():
            ax.plot(x[mask], y[mask], **style.get_verdict_style(marker, holds) | overrides)


def _format_label(keys: list[str], values: tuple[Any, ...]) -> str:
    pairs = zip(map(format_setting_name, keys), map(format_setting_value, values), strict=True)
    return ", ".join(map(" = ".join, pairs))
