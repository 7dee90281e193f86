"""Draw resampled real data and measured copies per cell: the paper's Fig 4 to 6 and S6."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spikebench.report.figures import layout
from spikebench.report.figures.layout import PAPER, ROW_HEIGHT
from spikebench.report.figures.simulation import BOX_STYLE
from spikebench.report.figures.specs import FigureSpec
from spikebench.report.figures.style import PALETTE, REFERENCE_LINE, MethodStyles, Style
from spikebench.report.grouping import split_table
from spikebench.report.text.formatting import format_figure_name
from spikebench.score.calls import FDR_THRESHOLDS
from spikebench.score.tables import Tables


def list_measured(tables: Tables, _: MethodStyles) -> Iterator[FigureSpec]:
    """Yield the copies per cell that were measured by other means."""
    for dataset, rows in split_table(tables.get("measured"), "dataset").items():
        table = rows.drop(columns="contrast").drop_duplicates("id")
        caption = (
            f"This corresponds to Fig 6 of {PAPER}. Of {len(table):,} genes, "
            f"{(table['log2fc'] < 0).mean():.0%} fall; their total changes "
            f"{table['second'].sum() / table['first'].sum():.2g}-fold."
        )
        name = format_figure_name("measured", dataset)
        title = "Measured copies per cell"
        draw = partial(_draw_measured, table)
        yield FigureSpec(name, title, caption, table, draw, ("dataset", dataset))


def _draw_measured(table: pd.DataFrame) -> Figure:
    figure, ((copies, changes),) = layout.create_grid(1, 2)
    logs = np.log10(table[["first", "second"]])
    edges = np.histogram_bin_edges(logs, 60)
    for (group, values), color in zip(logs.items(), PALETTE, strict=False):
        copies.hist(values, edges, color=color, alpha=0.7, label=f"{group} group")
    copies.set(xlabel="log10 copies per cell", ylabel="genes")
    copies.legend(handlelength=1)
    changes.hist(table["log2fc"], 80, color=PALETTE[0])
    changes.axvline(0, **REFERENCE_LINE)
    changes.set(xlabel="log2 fold change in copies per cell", ylabel="genes")
    return figure


def list_resampling(tables: Tables, styles: MethodStyles) -> Iterator[FigureSpec]:
    """Yield the scores of each self-consistency study and each null study."""
    for table_name, stem, title, original, draw in (
        ("consistency", "consistency", "Self-consistency", "Fig 4 and S6", _draw_consistency),
        ("null_calls", "null", "Null resampling", "Fig 5", _draw_null_calls),
    ):
        caption = f"This corresponds to {original} of {PAPER}. A box spans the draws' quartiles."
        for dataset, table in split_table(tables.get(table_name), "dataset").items():
            name, section = format_figure_name(stem, dataset), ("resampling", dataset)
            yield FigureSpec(name, title, caption, table, partial(draw, table, styles), section)


def _draw_consistency(table: pd.DataFrame, styles: MethodStyles) -> Figure:
    height = 0.5 + ROW_HEIGHT * table["method"].nunique()
    figure, grid = layout.create_grid(len(FDR_THRESHOLDS), 2, height, sharex="col", sharey=True)
    for axes, (level, rows) in zip(grid, table.groupby("level"), strict=True):
        for ax, measure in zip(axes, ("fdr", "sensitivity"), strict=True):
            _draw_boxes(ax, rows, measure, styles)
        axes[0].axvline(level, **REFERENCE_LINE)
        axes[0].set_title(f"q < {level}", loc="left")
    grid[-1, 0].set_xlabel("fraction of calls that the other samples do not confirm")
    grid[-1, 1].set_xlabel("sensitivity for the other samples' calls")
    layout.add_style_legend(figure, {"nominal FDR": REFERENCE_LINE})
    return figure


def _draw_null_calls(table: pd.DataFrame, styles: MethodStyles) -> Figure:
    height = 0.5 + ROW_HEIGHT * table["method"].nunique()
    figure, (axes,) = layout.create_grid(1, len(FDR_THRESHOLDS), height, sharex=True, sharey=True)
    for ax, (level, rows) in zip(axes, table.groupby("level"), strict=True):
        _draw_boxes(ax, rows, "calls", styles)
        ax.set_xscale("symlog", linthresh=1, linscale=0.4)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.set(
            title=f"q < {level}", xlabel="false calls", xlim=(-0.3, 2 * table["calls"].max() + 2)
        )
    return figure


def _draw_boxes(ax: Axes, table: pd.DataFrame, measure: str, styles: MethodStyles) -> None:
    groups = {name: rows.dropna() for name, rows in table.groupby("method", sort=False)[measure]}
    style: Style = BOX_STYLE | {"orientation": "horizontal", "patch_artist": True, "widths": 0.65}
    artists = ax.boxplot(list(groups.values()), positions=range(len(groups)), **style)
    for box, method in zip(artists["boxes"], groups, strict=True):
        box.set_facecolor(styles.get_color(method))
    layout.label_rows(ax, list(groups))
