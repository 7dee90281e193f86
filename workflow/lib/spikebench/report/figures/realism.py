"""Draw the variation of simulated counts beside that of real ones."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from math import ceil

import pandas as pd
from matplotlib.figure import Figure

from spikebench.report.figures import layout
from spikebench.report.figures.specs import FigureSpec
from spikebench.report.figures.style import PALETTE, MethodStyles, Style, create_handles
from spikebench.score.calls import EXPRESSION_EDGES
from spikebench.score.tables import Tables

MAX_SOURCE_COUNT = 4
"""The number of datasets, and of studies."""
BINNED_LABELS = {"dispersion": "median dispersion", "zero_share": "fraction of zeros"}
OVERALL_LABELS = {
    "depth_variation": "SD of log depth",
    "correlation": "correlation of replicates",
    "first_component_share": "fraction of variance in PC1",
}


def list_realism(tables: Tables, _: MethodStyles) -> Iterator[FigureSpec]:
    """Yield the comparison, if the run has both studies and datasets."""
    if {"study", "dataset"} <= set(tables.get("realism", ())):
        overall, binned = (_select_sources(tables[name]) for name in ("realism", "realism_by_mean"))
        table = binned.merge(overall, on=["source", "is_real", "experiment"])
        caption = (
            "The panels show variation between replicates in each study's first experiments and in "
            "real data. The fraction of variance in PC1 also falls with the number of samples."
        )
        draw = partial(_draw_realism, table)
        yield FigureSpec("realism", "Simulated and real counts", caption, table, draw)


def _draw_realism(table: pd.DataFrame) -> Figure:
    figure = layout.StyledFigure((layout.DOUBLE_COLUMN, 4.1), layout="constrained")
    upper, lower = figure.subfigures(2, squeeze=False, height_ratios=[3, 2])[:, 0]
    axes = dict(zip(BINNED_LABELS, upper.subplots(1, 2), strict=True))
    axes |= dict(zip(OVERALL_LABELS, lower.subplots(1, 3), strict=True))
    styles: dict[str, Style] = {}
    for (source, rows), color in zip(table.groupby("source", sort=False), cycle(PALETTE)):
        style: Style = {"marker": "x", "linestyle": "--", "alpha": 0.6, "linewidth": 0.6}
        if rows["is_real"].iloc[0]:
            style = {"marker": "o", "zorder": 3}
        styles[source] = style | {"color": color}
        for _, bins in rows.groupby("experiment", dropna=False):
            x = EXPRESSION_EDGES.searchsorted(bins["mean_count_from"])
            for measure in BINNED_LABELS:
                axes[measure].plot(x, bins[measure], **styles[source])
            for measure in OVERALL_LABELS:
                axes[measure].plot(bins[measure].iloc[0], len(styles) - 1, **styles[source])
    for measure, label in BINNED_LABELS.items():
        axes[measure].set_xticks(range(len(EXPRESSION_EDGES)), map("{}+".format, EXPRESSION_EDGES))
        axes[measure].set(xlabel="mean count", ylabel=label)
    for index, (measure, label) in enumerate(OVERALL_LABELS.items()):
        layout.label_rows(axes[measure], ["" if index else source for source in styles])
        axes[measure].set(xlabel=label, xlim=(0, 1 if index else 1.15 * table[measure].max() or 1))
    layout.add_legend(figure, create_handles(styles, 45))
    return figure


def _select_sources(table: pd.DataFrame) -> pd.DataFrame:
    """Select evenly spaced datasets, and the first setting of evenly spaced studies."""
    real, simulated = table.dropna(subset="dataset"), table.dropna(subset="study")
    first_settings = simulated.groupby("study")["setting"].transform("first")
    simulated = simulated[simulated["setting"] == first_settings]
    parts = []
    for rows, key, kind in ((real, "dataset", "real"), (simulated, "study", "simulated")):
        names = rows[key].unique()
        selected = rows[rows[key].isin(names[:: ceil(len(names) / MAX_SOURCE_COUNT)])]
        parts.append(selected.assign(source=selected[key] + f" ({kind})", is_real=kind == "real"))
    return pd.concat(parts).drop(columns=["dataset", "study", "setting"])
