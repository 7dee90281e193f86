"""Draw the FDR and the sensitivity of all methods in all studies."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from spikebench.report.figures import layout
from spikebench.report.figures.layout import ROW_HEIGHT
from spikebench.report.figures.specs import FigureSpec
from spikebench.report.figures.style import DARK, NOMINAL_FDR, MethodStyles, Style
from spikebench.report.text.formatting import shorten_name
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.ranking import build_score_table, order_methods
from spikebench.score.summary import SIGNED_MEASURES
from spikebench.score.sweep_labels import expand_setting_column
from spikebench.score.tables import Tables

MAX_GRID_COLUMNS = 29  # The panel's studies of normalizations fit in one figure.
VERDICT_STYLES: dict[str, Style] = {
    "holds": {"color": "#0072B2", "marker": "o"},
    "undecided": {"color": "#777777", "marker": "o", "markerfacecolor": "white"},
    "fails": {"color": "#D55E00", "marker": "X", "markersize": 4.5},
}
VERDICT_FILLS = {"holds": "#A6CEE8", "undecided": "#E4E4E4", "fails": "#F2A470"}
DOT_CAPTION = f"Each mark is a mean over experiments at q < {FDR_THRESHOLD}, with its 95% interval."
GRID_CAPTION = (
    f"The upper panel gives the FDR at q < {FDR_THRESHOLD} at each study's worst setting, and the "
    "lower one the mean sensitivity. A cell has a stripe for each setting of a sweep. It is white "
    "if the method was not run, or if no feature changes."
)


def list_overviews(tables: Tables, _: MethodStyles) -> Iterator[FigureSpec]:
    """Yield a dot plot for a few studies without sweeps, and otherwise a grid."""
    if "summary" not in tables:
        return
    scores = build_score_table(tables)
    codes = pd.factorize(scores["study"])[0]
    is_small = not scores["setting"].any() and codes.max() < layout.MAX_STUDY_COUNT
    caption, draw = (DOT_CAPTION, _draw_dots) if is_small else (GRID_CAPTION, _draw_grid)
    for index, rows in scores.groupby(codes // MAX_GRID_COLUMNS):
        name = f"overview_{index + 1}" if index else "overview"
        table, title = expand_setting_column(rows), "FDR and sensitivity of each method"
        yield FigureSpec(name, title, caption, table, partial(draw, rows), ("answer",))


def label_methods(ax: Axes, kinds: pd.Series, show_kinds: bool) -> None:
    """Label a row for each method of `order_methods`, and separate their kinds by lines."""
    layout.label_rows(ax, list(kinds.index))
    for index in np.flatnonzero(np.diff(pd.factorize(kinds)[0])):
        ax.axhline(index + 0.5, color=DARK, linewidth=0.5)
    for kind in kinds.unique() if show_kinds else ():
        rows = np.flatnonzero(kinds == kind)
        label = kind.replace(" ", "\n", 1) if len(rows) > 1 else kind
        transform = ax.get_yaxis_transform()
        ax.text(1.03, rows.mean(), label, va="center", style="italic", transform=transform)


def _draw_dots(scores: pd.DataFrame) -> Figure:
    kinds, studies = order_methods(scores), scores.groupby("study", sort=False)
    shape = (2, len(studies)) if len(studies) > 1 else (1, 2)
    figure, grid = layout.create_grid(*shape, 0.35 + ROW_HEIGHT * len(kinds), sharey=True)
    for axes, (study, rows) in zip(grid.reshape(2, -1).T, studies, strict=True):
        for ax, measure in zip(axes, SIGNED_MEASURES, strict=True):
            for verdict, points in rows.groupby("verdict"):
                style = VERDICT_STYLES[verdict]
                y = kinds.index.get_indexer(points["method"])
                ax.hlines(y, points[f"{measure}_low"], points[f"{measure}_high"], style["color"])
                ax.plot(points[measure], y, linestyle="", **style)
            label_methods(ax, kinds, ax in grid[:, -1])
        layout.set_fdr_axis(axes[0], "x")
        layout.set_fraction_axis(axes[1], "x")
        axes[0].set_title(layout.format_study_title(study, rows))
    styles = {f"FDR {name}": style | {"linestyle": ""} for name, style in VERDICT_STYLES.items()}
    styles |= {"95% interval": {"color": "#777777"}} | NOMINAL_FDR
    layout.add_style_legend(figure, styles)
    return figure


def _draw_grid(scores: pd.DataFrame) -> Figure:
    kinds, studies = order_methods(scores), scores.groupby("study", sort=False)
    width = layout.DOUBLE_COLUMN if len(studies) > 2 else layout.SINGLE_COLUMN
    figure, grid = layout.create_grid(2, 1, 0.75 + ROW_HEIGHT * len(kinds), width, sharey=True)
    for column, (_, rows) in enumerate(studies):
        stripes, settings = pd.factorize(rows["setting"])
        y = kinds.index.get_indexer(rows["method"])
        colors = np.ones((2, len(kinds), len(settings), 3))
        colors[0, y, stripes] = [to_rgb(VERDICT_FILLS[verdict]) for verdict in rows["verdict"]]
        shades = _get_sensitivity_colors(rows["signed_sensitivity"].to_numpy())
        colors[1, y, stripes] = shades
        x_edges = column + np.linspace(-0.45, 0.45, len(settings) + 1)
        cells = rows.groupby(y).agg({"signed_fdr": "max", "signed_sensitivity": "mean"})
        for ax, image, (_, values) in zip(grid[:, 0], colors, cells.items(), strict=True):
            ax.pcolormesh(x_edges, np.arange(len(kinds) + 1) - 0.5, image)
            for row, value in values.dropna().items():
                text = f"{100 * value:.0f}"
                ax.text(column, row, text, ha="center", va="center_baseline", in_layout=False)
    names = [shorten_name(study, 28) for study in scores["study"].unique()]
    is_slanted = len(names) * max(map(len, names)) > 18 * (width - 2.3)
    slant = {"rotation": 45, "ha": "left", "rotation_mode": "anchor"} if is_slanted else {}
    for ax, label in zip(grid[:, 0], ("highest FDR (%)", "mean sensitivity (%)"), strict=True):
        ax.hlines(np.arange(len(kinds)) - 0.5, -0.5, len(names) - 0.5, "white", linewidth=0.8)
        label_methods(ax, kinds, show_kinds=True)
        ax.grid(False)
        ax.xaxis.tick_top()
        ax.set_xticks(range(len(names)), names, **slant)
        ax.set_xlim(-0.5, len(names) - 0.5)
        ax.set_title(label, loc="left", weight="bold")
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
    fills = {f"FDR {verdict}": color for verdict, color in VERDICT_FILLS.items()}
    fills |= {f"sensitivity {v:.0%}": _get_sensitivity_colors(np.array([v]))[0] for v in (0.1, 0.9)}
    layout.add_legend(figure, [Patch(color=color, label=label) for label, color in fills.items()])
    return figure


def _get_sensitivity_colors(values: np.ndarray) -> np.ndarray:
    return colormaps["Greens"].with_extremes(bad="white")(0.03 + 0.55 * values)[:, :3]
