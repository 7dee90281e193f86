"""Define the sizes, legends and axes that all figures share."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any, override

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from spikebench.report.figures.style import RC_PARAMS, REFERENCE_LINE, Style, create_handles
from spikebench.report.text.formatting import format_total_change, shorten_name
from spikebench.score.calls import FDR_THRESHOLD

SINGLE_COLUMN, DOUBLE_COLUMN = 3.5, 7.2
"""A journal's widths in inches: 89 and 183 mm."""
ROW_HEIGHT = 0.145
"""Inches for one labelled row of a panel."""
MAX_STUDY_COUNT = 4
"""The number of studies in one figure."""
PAPER = "McGee et al. 2019"


class StyledFigure(Figure):
    """A figure that keeps the project's fonts and editable text wherever it is saved."""

    @override
    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with rc_context(RC_PARAMS):
            super().savefig(*args, **kwargs)


def create_grid(
    row_count: int, column_count: int, height: float = 1.9, width: float = 0, **options: Any
) -> tuple[Figure, np.ndarray]:
    """Create a figure and its 2D array of axes. `height` is that of a row, in inches."""
    width = width or (DOUBLE_COLUMN if column_count > 1 else SINGLE_COLUMN)
    figure = StyledFigure((width, row_count * height + 0.5), layout="constrained")
    return figure, figure.subplots(row_count, column_count, squeeze=False, **options)


def create_panels(
    count: int, column_count: int = 4, height: float = 1.9, **options: Any
) -> tuple[Figure, np.ndarray]:
    """Create a figure and a flat array of `count` axes, wrapped after `column_count`."""
    shape = ceil(count / column_count), min(count, column_count)
    figure, axes = create_grid(*shape, height, **options)
    for unused in axes.ravel()[count:]:
        unused.remove()
    for ax in axes.ravel()[max(count - column_count, 0) : count]:
        ax.tick_params(labelbottom=True)
    return figure, axes.ravel()[:count]


def batch_studies(
    table: pd.DataFrame | None, include_sweeps: bool = False
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield a suffix for the figure's name and the rows of up to `MAX_STUDY_COUNT` studies."""
    if table is not None:
        if not include_sweeps:
            table = table[table["setting"] == ""].drop(columns="setting")
        for index, rows in table.groupby(pd.factorize(table["study"])[0] // MAX_STUDY_COUNT):
            yield f"_{index + 1}" if index else "", rows


def format_study_title(study: str, rows: pd.DataFrame) -> str:
    """Format the title of a study's panel."""
    return f"{shorten_name(study, 24)}\ntotal RNA: {format_total_change(rows)}-fold"


def add_legend(figure: Figure, handles: Sequence[Artist]) -> None:
    """Add a legend above the panels, in as many columns as fit, and enlarge the figure for it."""
    widths = [0.45 + 0.056 * len(str(handle.get_label())) for handle in handles]
    count = next(
        count
        for count in range(len(handles), 0, -1)
        if count == 1
        or sum(max(widths[index::count]) for index in range(count)) < figure.get_figwidth()
    )
    figure.set_figheight(figure.get_figheight() + 0.15 * ceil(len(handles) / count))
    by_row = [handle for index in range(count) for handle in handles[index::count]]
    figure.legend(handles=by_row, loc="outside upper center", ncols=count)


def add_style_legend(figure: Figure, styles: dict[str, Style]) -> None:
    """Add a legend with an entry for each label in `styles`."""
    add_legend(figure, create_handles(styles))


def label_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label y = 0, 1, ... with `names`, from the top."""
    ax.set_yticks(range(len(names)), [shorten_name(name) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(axis="y", color="#EEEEEE", linewidth=0.5)
    ax.set_axisbelow(True)


def set_fdr_axis(ax: Axes, side: str) -> None:
    """Show 0 to 100% on `side` (x or y), on a square-root scale with a line at `FDR_THRESHOLD`."""
    functions = (
        lambda values: np.sign(values) * np.sqrt(np.abs(values)),
        lambda roots: roots * np.abs(roots),
    )
    getattr(ax, f"set_{side}scale")("function", functions=functions)
    ax.set(**{f"{side}lim": (-0.001, 1.03), f"{side}label": "FDR"})
    ticks = 0, FDR_THRESHOLD, 0.2, 0.5, 1
    getattr(ax, f"set_{side}ticks")(ticks, [f"{tick:.0%}" if tick else "0" for tick in ticks])
    (ax.axvline if side == "x" else ax.axhline)(FDR_THRESHOLD, **REFERENCE_LINE)


def set_fraction_axis(ax: Axes, side: str, label: str = "sensitivity") -> None:
    """Show 0 to 100% on the `side` x or y."""
    ticks = np.linspace(0, 1, 3 if side == "x" else 5)
    ax.set(**{f"{side}lim": (-0.02, 1.02), f"{side}label": label, f"{side}ticks": ticks})
    getattr(ax, f"{side}axis").set_major_formatter(PercentFormatter(1))


def set_log10_ticks(axis: Axis) -> None:
    """Label an axis of log10 values with powers of ten. Matplotlib's own labels need mathtext."""
    axis.set_major_locator(MaxNLocator(4, integer=True))
    axis.set_major_formatter(lambda log, _: f"{10**log:,.0f}" if log >= 1 else f"{10**log:.2g}")
