"""Draw sensitivity against FDR along each method's ranking: the paper's Fig 2, S2 to S4 and S8."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spikebench.report.figures import layout, style
from spikebench.report.figures.layout import PAPER
from spikebench.report.figures.specs import FigureSpec
from spikebench.report.figures.style import MethodStyles, Style
from spikebench.report.text.formatting import format_figure_name
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.summary import SETTING_COLUMNS
from spikebench.score.tables import Tables

IMPUTATION_OPTION = "delta"
CAPTION = (
    "Each line follows a method's features in the order of their p-values. Its marker shows the "
    f"calls at q < {FDR_THRESHOLD}."
)
UNSIGNED_CAPTION = (
    f"{CAPTION} A call in the wrong direction counts as true, as in Fig 2 and S2 of {PAPER}."
)
INTERVAL_STYLE: Style = {"linewidth": 3, "alpha": 0.3}


def list_curves(tables: Tables, styles: MethodStyles) -> Iterator[FigureSpec]:
    """Yield the curves of all methods, of each tool's variants, and of each imputed value."""
    if "curves" not in tables:
        return
    changes = tables["experiments"].groupby(SETTING_COLUMNS)["total_rna_change"].median()
    markers = tables["summary"].query("level == @FDR_THRESHOLD").join(changes, on=SETTING_COLUMNS)
    points = pd.concat([tables["curves"], markers]).dropna(subset="sensitivity")
    options = tables.get("test_options", pd.DataFrame(columns=["method", "option"]))
    imputing = options["method"][options["option"] == IMPUTATION_OPTION]
    for suffix, curves in layout.batch_studies(points):
        yield from _list_main_curves(suffix, curves, styles)
        methods = styles.methods.loc[curves["method"].unique()]
        is_imputing = pd.Series(methods.index.isin(imputing), methods.index)
        plain = methods[~is_imputing]
        variants = plain[plain.duplicated(["tool", "normalization"], keep=False)]
        subsets = [
            (format_figure_name("variants", tool), f"The variants of {tool}", "S3 and S4", rows)
            for tool, rows in variants.groupby("tool", sort=False)
        ]
        if is_imputing.any():
            keys = [methods["test"], methods["normalization"]]
            rows = methods[is_imputing.groupby(keys).transform("any")]
            subsets.append(("imputation", "The value imputed for zeros", "S8", rows))
        for name, title, original, rows in subsets:
            groups = rows.groupby("normalization", sort=False)
            batches = [batch for _, group in groups for batch in styles.batch_methods(group.index)]
            table = curves[curves["method"].isin(rows.index)]
            caption = f"{CAPTION} This corresponds to {original} of {PAPER}."
            draw = partial(_draw_curves, table, batches, styles, "signed_")
            yield FigureSpec(name + suffix, title, caption, table, draw)


def _list_main_curves(
    suffix: str, curves: pd.DataFrame, styles: MethodStyles
) -> Iterator[FigureSpec]:
    methods = styles.drop_variants(curves["method"])
    curves = curves[curves["method"].isin(methods)]
    batches = list(styles.batch_methods(methods))
    draw = partial(_draw_curves, curves, batches, styles, "signed_")
    yield FigureSpec(f"sensitivity_fdr{suffix}", "Sensitivity against FDR", CAPTION, curves, draw)
    # Where every feature changes, a call can be false only by its direction.
    curves = curves[curves.groupby("study")["unchanged_share"].transform("max") > 0]
    if len(curves):
        name = f"sensitivity_fdr_unsigned{suffix}"
        title = "Sensitivity against FDR, unsigned"
        draw = partial(_draw_curves, curves, batches, styles, "")
        yield FigureSpec(name, title, UNSIGNED_CAPTION, curves, draw)


def _draw_curves(
    curves: pd.DataFrame, batches: list[list[str]], styles: MethodStyles, prefix: str
) -> Figure:
    """Draw a column for each study and a row for each batch. `prefix` selects the measures."""
    studies = curves.groupby("study", sort=False)
    shape = len(batches), len(studies)
    figure, grid = layout.create_grid(*shape, 1.8, sharex=True, sharey=True)
    for axes, methods in zip(grid, batches, strict=True):
        lines = styles.assign_styles(methods)
        for ax, (study, rows) in zip(axes, studies, strict=True):
            for method, points in rows[rows["method"].isin(methods)].groupby("method", sort=False):
                _draw_curve(ax, points, lines[method], prefix)
            layout.set_fdr_axis(ax, "x")
            layout.set_fraction_axis(ax, "y")
            ax.label_outer()
            if ax in grid[0]:
                ax.set_title(layout.format_study_title(study, rows))
        handles = style.create_handles(lines, 40 if len(studies) > 1 else 24)
        axes[-1].legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), handlelength=2.6)
    handles = style.create_verdict_handles(INTERVAL_STYLE | {"color": style.DARK})
    if not prefix:
        handles[0].set_label(f"mean FDR at most {FDR_THRESHOLD:.0%}")
        handles[1].set_label(f"mean FDR above {FDR_THRESHOLD:.0%}")
        del handles[2]
    layout.add_legend(figure, handles)
    return figure


def _draw_curve(ax: Axes, points: pd.DataFrame, line: Style, prefix: str) -> None:
    x, y, color = f"{prefix}fdr", f"{prefix}sensitivity", line["color"]
    curve = points[points["level"].isna()]
    ax.plot(curve[x], curve[y], color=color, linestyle=line["linestyle"], linewidth=0.8, alpha=0.8)
    for _, row in points[points["level"].notna()].iterrows():
        holds = row["verdict"] == "holds" if prefix else row[x] <= FDR_THRESHOLD
        ax.plot(row[x], row[y], **style.get_verdict_style(line, holds))
        if prefix:
            ax.plot(row[[f"{x}_low", f"{x}_high"]], [row[y]] * 2, color=color, **INTERVAL_STYLE)
            ax.plot([row[x]] * 2, row[[f"{y}_low", f"{y}_high"]], color=color, **INTERVAL_STYLE)
