"""Draw a plan: the sensitivity for genes and the power for a shift, by replicates."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from spikebench.report.figures import layout
from spikebench.report.figures.specs import FigureSpec
from spikebench.report.figures.style import DARK, PALETTE, REFERENCE_LINE, Style
from spikebench.report.text.formatting import format_read_count
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.plan_recommendation import Plan


def list_plan_figures(plan: Plan) -> Iterator[FigureSpec]:
    """Yield the figures `genes` and `shift`."""
    caption = f"The experiments are simulated from the pilot, and tested at q < {FDR_THRESHOLD}."
    labels = plan.genes["depth"].map(format_read_count) + " reads"
    y_label = f"sensitivity for {plan.goals.fold_change:g}-fold changes"
    draw = partial(_draw_lines, plan, plan.genes, labels, "sensitivity", y_label)
    yield FigureSpec("genes", "Single genes", caption, plan.genes, draw)

    shifts = plan.shifts[plan.shifts["depth"] == plan.pilot_depth]
    caption = (
        f"Each sample has {format_read_count(plan.pilot_depth)} reads. A shift is detected if its "
        "95% interval excludes no change. Where lines overlap, more spike-in does not help."
    )
    labels = (100 * shifts["spike_in_share"]).map("{:.2g}% spike-in".format)
    y_label = f"power for a {plan.goals.shift:g}-fold shift"
    draw = partial(_draw_lines, plan, shifts, labels, "power", y_label)
    yield FigureSpec("shift", "A global shift", caption, shifts, draw)


def _draw_lines(
    plan: Plan, table: pd.DataFrame, labels: pd.Series, measure: str, y_label: str
) -> Figure:
    figure, ((ax,),) = layout.create_grid(1, 1, 2.1)
    styles: dict[str, Style] = {}
    groups = table.groupby(labels, sort=False)
    for (label, rows), color, marker in zip(groups, PALETTE, "os^Dv", strict=False):
        styles[label] = {"color": color, "marker": marker}
        ax.plot(rows["replicates"], rows[measure], **styles[label])
    pilot = plan.pilot_shifts
    if measure == "power" and (pilot["pessimistic_power"] < pilot["power"]).any():
        label = f"{100 * plan.pilot_fraction:.2g}%, pessimistic"
        styles[label] = {"color": DARK, "linestyle": "--"}
        ax.plot(pilot["pessimistic_power"], **styles[label])
    ax.axhline(plan.goals.power, **REFERENCE_LINE)
    ax.set(xlabel="replicates per group", xticks=pilot.index)
    layout.set_fraction_axis(ax, "y", y_label)
    layout.add_style_legend(figure, styles | {"goal": REFERENCE_LINE})
    return figure
