"""Draw each contrast of real data: an MA plot and a histogram of the p-values."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from spikebench.report.figures import layout
from spikebench.report.figures.specs import FigureSpec
from spikebench.report.figures.style import LIGHT, PALETTE, REFERENCE_LINE, MethodStyles, Style
from spikebench.report.grouping import split_table
from spikebench.report.text.formatting import format_figure_name, shorten_name
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.tables import Tables

COLUMN_COUNT = 3
PVALUE_EDGES = np.linspace(0, 1, 21)
GRID_SIZE = 250
"""One point is drawn in each cell of a grid of this size. A cell is smaller than a point."""
MAX_VECTOR_POINTS = 500
DOT_STYLE: Style = {"marker": ".", "markersize": 3, "markeredgewidth": 0}
POINT_STYLES: dict[str, Style] = {
    "not called": DOT_STYLE | {"color": LIGHT},
    f"q < {FDR_THRESHOLD}": DOT_STYLE | {"color": PALETTE[0]},
    "spike-in": {"color": PALETTE[5], "marker": "o", "markersize": 3, "markerfacecolor": "none"},
    "reference gene": {"color": "black", "marker": "s", "markersize": 3, "markerfacecolor": "none"},
}
MA_CAPTION = (
    "Each point is a feature of the table above; the most extreme are drawn at the edge. A global "
    "shift moves the endogenous features away from the spike-ins, and the normalization decides "
    "which of the two lie at zero."
)
PVALUE_CAPTION = (
    "Unchanged features spread evenly, and true changes add a peak near 0. A peak elsewhere is "
    "expected where all features share the shift's uncertainty, or under a fold-change threshold; "
    "otherwise it suggests a batch that the design lacks."
)


def list_contrast_figures(tables: Tables, _: MethodStyles) -> Iterator[FigureSpec]:
    """Yield both figures for each contrast, with a panel for each method."""
    for dataset, rows in split_table(tables.get("changes"), "dataset").items():
        contrasts = split_table(rows, "contrast")
        for contrast, changes in contrasts.items():
            names = dataset, contrast if len(contrasts) > 1 else ""
            section = ("contrast", dataset, contrast)
            methods = split_table(changes, "method")
            name = format_figure_name("ma", *names)
            draw = partial(_draw_ma_plot, changes, methods)
            yield FigureSpec(name, "Fold changes (MA plot)", MA_CAPTION, None, draw, section)
            table = pd.concat(_bin_pvalues(*item) for item in methods.items())
            name = format_figure_name("pvalues", *names)
            draw = partial(_draw_histograms, table)
            yield FigureSpec(name, "P-values", PVALUE_CAPTION, table, draw, section)


def _create_method_panels(
    methods: list[str], x_label: str, y_label: str
) -> tuple[Figure, np.ndarray]:
    figure, axes = layout.create_panels(len(methods), COLUMN_COUNT, 2, sharex=True, sharey=True)
    for index, (ax, method) in enumerate(zip(axes, methods, strict=True)):
        ax.set(xlabel=x_label, ylabel="" if index % COLUMN_COUNT else y_label)
        ax.set_title(shorten_name(method), y=1)  # A fixed position skips an expensive search.
        ax.locator_params(nbins=5)
    return figure, axes


def _draw_ma_plot(changes: pd.DataFrame, methods: dict[str, pd.DataFrame]) -> Figure:
    figure, axes = _create_method_panels(list(methods), "mean normalized count", "log2 fold change")
    sizes = changes["log2fc"].abs()
    limit = np.nanmax([sizes.quantile(0.998), sizes[changes["role"] != "endogenous"].max(), 0.1])
    legend: dict[str, Style] = {}
    for ax, rows in zip(axes, methods.values(), strict=True):
        masks = [rows["role"] == "reference", rows["role"] == "spike_in", rows["called"]]
        kinds = np.select(masks, [3, 2, 1])
        x = np.log10(rows["mean_count"].to_numpy() + 0.5)
        y = rows["log2fc"].to_numpy().clip(-limit, limit)
        cells = (
            np.rint(x / (np.ptp(x) or 1) * GRID_SIZE) + np.rint(y / limit * GRID_SIZE / 2) / 1000
        )
        for kind, (label, style) in enumerate(POINT_STYLES.items()):
            indices = np.flatnonzero(kinds == kind)
            if len(indices := indices[~pd.Index(cells[indices]).duplicated()]):
                is_dense = len(indices) > MAX_VECTOR_POINTS
                ax.plot(x[indices], y[indices], linestyle="", rasterized=is_dense, **style)
                legend[label] = style | {"linestyle": "", "markersize": 7 if kind < 2 else 4}
        ax.axhline(0, **REFERENCE_LINE)
        layout.set_log10_ticks(ax.xaxis)
    layout.add_style_legend(figure, legend)
    return figure


def _bin_pvalues(method: str, changes: pd.DataFrame) -> pd.DataFrame:
    pvalues = changes["pvalue"][changes["role"] == "endogenous"].dropna()
    counts = np.histogram(pvalues, PVALUE_EDGES)[0]
    return pd.DataFrame({"method": method, "pvalue_from": PVALUE_EDGES[:-1], "features": counts})


def _draw_histograms(table: pd.DataFrame) -> Figure:
    methods = split_table(table, "method")
    figure, axes = _create_method_panels(list(methods), "p-value", "features")
    for ax, rows in zip(axes, methods.values(), strict=True):
        ax.stairs(rows["features"], PVALUE_EDGES, fill=True, color=PALETTE[0])
        ax.set_xlim(0, 1)
    return figure
