"""Draw the methods' errors: in size factors, in fold changes, and by expression."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from spikebench.report.figures import layout, style
from spikebench.report.figures.specs import FigureSpec
from spikebench.report.figures.style import LIGHT, PALETTE, REFERENCE_LINE, MethodStyles, Style
from spikebench.report.text.formatting import format_figure_name, shorten_name
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.ranking import summarize_scale_errors
from spikebench.score.summary import SETTING_COLUMNS, SIGNED_MEASURES
from spikebench.score.tables import Tables

MAX_PANEL_COUNT = 20
ERROR_LABELS = {"bias": "bias between groups (log2)", "scatter": "SD within groups (log2)"}
ERROR_STYLES: dict[str, Style] = {
    "one experiment": {"color": LIGHT, "marker": "|", "linestyle": "", "markersize": 5},
    "mean": {"color": PALETTE[0], "marker": "o", "linestyle": ""},
    "95% interval": {"color": PALETTE[0], "linewidth": 1.5},
    "no error": REFERENCE_LINE,
}


def list_size_factor_errors(tables: Tables, _: MethodStyles) -> Iterator[FigureSpec]:
    """Yield each normalization's error against the true scale."""
    caption = (
        "Each normalization's size factors are compared with the true scale, pooled over the "
        "settings of a sweep. A bias between the groups shifts every fold change; a standard "
        "deviation (SD) within them costs only sensitivity."
    )
    for suffix, errors in layout.batch_studies(tables.get("scale_errors"), include_sweeps=True):
        means = summarize_scale_errors(errors)
        draw = partial(_draw_size_factor_errors, errors, means)
        yield FigureSpec(f"size_factor_error{suffix}", "Size-factor error", caption, means, draw)


def _draw_size_factor_errors(errors: pd.DataFrame, means: pd.DataFrame) -> Figure:
    names = list(errors["normalization"].unique())
    studies = means.groupby("study", sort=False)
    height = 0.35 + layout.ROW_HEIGHT * len(names)
    figure, grid = layout.create_grid(2, len(studies), height, sharex="row", sharey=True)
    for axes, (study, rows) in zip(grid.T, studies, strict=True):
        points = errors[errors["study"] == study]
        y = rows["normalization"].map(names.index)
        for ax, (measure, label) in zip(axes, ERROR_LABELS.items(), strict=True):
            point_rows = points["normalization"].map(names.index)
            ax.plot(points[measure], point_rows, **ERROR_STYLES["one experiment"])
            bounds = rows[f"{measure}_low"], rows[f"{measure}_high"]
            ax.hlines(y, *bounds, zorder=3, **ERROR_STYLES["95% interval"])
            ax.plot(rows[measure], y, zorder=3, **ERROR_STYLES["mean"])
            ax.axvline(0, **REFERENCE_LINE)
            ax.set_xlabel(label)
            layout.label_rows(ax, names)
        axes[0].set_title(shorten_name(study, 26))
    layout.add_style_legend(figure, ERROR_STYLES)
    return figure


def list_fold_changes(tables: Tables, styles: MethodStyles) -> Iterator[FigureSpec]:
    """Yield estimated against true fold changes, for each study without a sweep."""
    caption = (
        "The points are a sample of the first experiment's features. A bias in the size factors "
        "moves them all off the diagonal."
    )
    for _, batch in layout.batch_studies(tables.get("fold_changes")):
        for study, rows in batch.groupby("study", sort=False):
            table = rows[
                rows["method"].isin(styles.drop_variants(rows["method"])[:MAX_PANEL_COUNT])
            ]
            name = format_figure_name("fold_changes", study)
            title = f"Fold changes in {study}"
            yield FigureSpec(name, title, caption, table, partial(_draw_changes, table))


def _draw_changes(changes: pd.DataFrame) -> Figure:
    methods = changes.groupby("method", sort=False)
    figure, axes = layout.create_panels(len(methods), height=1.4, sharex=True, sharey=True)
    limit = 1.3 * max(changes["true_log2fc"].abs().max(), 1)
    dot: Style = {"color": PALETTE[0], "marker": ".", "linestyle": "", "markeredgewidth": 0}
    for ax, (method, rows) in zip(axes, methods, strict=True):
        ax.axline((0, 0), slope=1, **REFERENCE_LINE)
        ax.plot(rows["true_log2fc"], rows["log2fc"], markersize=2.5, alpha=0.5, **dot)
        ax.set(title=shorten_name(method, 26), xlim=(-limit, limit), ylim=(-limit, limit))
    figure.supxlabel("true log2 fold change per cell")
    figure.supylabel("estimated log2 fold change")
    layout.add_style_legend(figure, {"one feature": dot, "no error": REFERENCE_LINE})
    return figure


def list_by_expression(tables: Tables, styles: MethodStyles) -> Iterator[FigureSpec]:
    """Yield the FDR and the sensitivity in bins of the mean count."""
    title = "FDR and sensitivity by expression"
    caption = f"The calls at q < {FDR_THRESHOLD} are scored within bins of the mean count."
    for suffix, scores in layout.batch_studies(tables.get("by_expression")):
        for index, batch in enumerate(styles.batch_methods(styles.drop_variants(scores["method"]))):
            rows = scores[scores["method"].isin(batch)]
            name = f"by_expression{suffix}" + (f"_part{index + 1}" if index else "")
            draw = partial(_draw_by_expression, rows, styles.assign_styles(batch))
            yield FigureSpec(name, title, caption, rows, draw)


def _draw_by_expression(scores: pd.DataFrame, styles: dict[str, Style]) -> Figure:
    edges = sorted(scores["mean_count_from"].unique())
    studies = scores.groupby("study", sort=False)
    figure, grid = layout.create_grid(2, len(studies), 1.5, sharex=True, sharey="row")
    for axes, (study, study_rows) in zip(grid.T, studies, strict=True):
        for method, rows in study_rows.sort_values("mean_count_from").groupby("method"):
            for ax, measure in zip(axes, SIGNED_MEASURES, strict=True):
                ax.plot(rows["mean_count_from"].map(edges.index), rows[measure], **styles[method])
        layout.set_fdr_axis(axes[0], "y")
        layout.set_fraction_axis(axes[1], "y")
        axes[0].set_title(shorten_name(study, 26))
        axes[1].set_xticks(range(len(edges)), [f"{edge}+" for edge in edges], rotation=45)
        axes[1].set_xlabel("mean count")
        for ax in axes:
            ax.label_outer()
    layout.add_style_legend(figure, styles | style.NOMINAL_FDR)
    return figure


def list_ruvg(tables: Tables, styles: MethodStyles) -> Iterator[FigureSpec]:
    """Yield RUVg's scores against the correlation of its unwanted factor with the group."""
    if "w_group_correlation" not in tables.get("scale_errors", ()) or "scores" not in tables:
        return
    keys = [*SETTING_COLUMNS, "experiment"]
    correlations = tables["scale_errors"][[*keys, "normalization", "w_group_correlation"]].dropna()
    runs = tables["runs"][[*keys, "method", "scale"]].rename(columns={"scale": "normalization"})
    scores = tables["scores"].query("level == @FDR_THRESHOLD").merge(runs).merge(correlations)
    caption = (
        "RUVg takes the spike-ins' main variation, W, as a covariate. Where W follows the group, "
        "as it does if total RNA shifts, adjusting for it also removes the effect under test. "
        f"Each point is one experiment at q < {FDR_THRESHOLD}."
    )
    if len(scores):
        draw = partial(_draw_ruvg, scores, styles)
        yield FigureSpec("ruvg", "RUVg and its unwanted factor", caption, scores, draw)


def _draw_ruvg(scores: pd.DataFrame, styles: MethodStyles) -> Figure:
    figure, (axes,) = layout.create_grid(1, 2, 2, sharex=True)
    points: dict[str, Style] = {}
    for (method, rows), marker in zip(scores.groupby("method", sort=False), cycle("Xos^D")):
        points[method] = {"color": styles.get_color(method), "marker": marker, "linestyle": ""}
        for ax, measure in zip(axes, SIGNED_MEASURES, strict=True):
            ax.plot(rows["w_group_correlation"].abs(), rows[measure], alpha=0.6, **points[method])
            ax.set_xlabel("absolute correlation of W with the group")
    layout.set_fdr_axis(axes[0], "y")
    layout.set_fraction_axis(axes[1], "y")
    layout.add_style_legend(figure, points | style.NOMINAL_FDR)
    return figure
