"""Draw the samples and the controls of a real dataset."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spikebench.report.figures import layout
from spikebench.report.figures.specs import FigureSpec
from spikebench.report.figures.style import DARK, PALETTE, REFERENCE_LINE, MethodStyles, Style
from spikebench.report.grouping import split_table, split_tables
from spikebench.report.text.formatting import format_figure_name, shorten_name
from spikebench.score.tables import Tables

MAX_LABEL_COUNT, MAX_GROUP_COUNT = 24, 16


def list_pca(tables: Tables, _: MethodStyles) -> Iterator[FigureSpec]:
    """Yield the first two principal components of each dataset's samples."""
    caption = (
        "The principal components are of the 500 most variable endogenous features, without any "
        "global shift. Replicates should lie together. A swapped or outlying sample is in bold."
    )
    for dataset, samples in split_table(tables.get("resemblance"), "dataset").items():
        name, draw = format_figure_name("pca", dataset), partial(_draw_pca, samples)
        yield FigureSpec(name, "Samples (PCA)", caption, samples, draw, ("dataset", dataset))


def _draw_pca(samples: pd.DataFrame) -> Figure:
    figure, ((ax,),) = layout.create_grid(1, 1, 2.6, 4.7)
    styles = _draw_groups(ax, samples["pc1"], samples["pc2"], samples["group"])
    samples = samples.assign(is_suspect=(samples["resembles"] != "") | samples["is_outlier"])
    ax.margins(0.18, 0.12)
    is_labelled = samples["is_suspect"] | (len(samples) <= MAX_LABEL_COUNT)
    _label_points(ax, samples[is_labelled][:MAX_LABEL_COUNT])
    for side, name in (("x", "pc1"), ("y", "pc2")):
        fraction = samples[f"{name}_share"].iloc[0]
        ax.set(**{f"{side}label": f"{name.upper()} ({fraction:.0%} of the variance)"})
    layout.add_style_legend(figure, styles)
    return figure


def _draw_groups(ax: Axes, x: pd.Series, y: pd.Series, groups: pd.Series) -> dict[str, Style]:
    """Draw the points by group, and return each group's style. Too many groups share one."""
    if groups.nunique() > MAX_GROUP_COUNT:
        groups = pd.Series("sample", groups.index)
    styles: dict[str, Style] = {}
    for index, (group, color) in enumerate(zip(groups.unique(), cycle(PALETTE))):
        styles[group] = {"color": color, "marker": "o^"[index // len(PALETTE)], "linestyle": ""}
        ax.plot(x[groups == group], y[groups == group], markersize=4.5, alpha=0.85, **styles[group])
    return styles


def _label_points(ax: Axes, samples: pd.DataFrame) -> None:
    """Put each name beside its point, towards the centre, and move it up past earlier names."""
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    line_height, letter_width = 0.042 * (top - bottom), 0.013 * (right - left)
    boxes: list[tuple[float, float, float]] = []
    for row in samples.sort_values("pc2").itertuples():
        name, y = shorten_name(row.sample, 20), row.pc2
        direction = 1 if row.pc1 < (left + right) / 2 else -1
        x = row.pc1 + 1.5 * letter_width * direction
        start, end = sorted((x, x + letter_width * len(name) * direction))
        for other_y, other_start, other_end in sorted(boxes):
            if start < other_end and other_start < end and abs(y - other_y) < line_height:
                y = other_y + line_height
        boxes.append((y, start, end))
        alignment = "left" if direction > 0 else "right"
        weight = "bold" if row.is_suspect else "normal"
        ax.text(x, y, name, size=6, weight=weight, ha=alignment, va="center", in_layout=False)
        if y != row.pc2:
            ax.plot([row.pc1, x], [row.pc2, y], color=DARK, linewidth=0.3, zorder=1)
    ax.set(xlim=(left, right), ylim=(bottom, max([top, *(y + line_height for y, *_ in boxes)])))
    ax.locator_params(nbins=5)


def list_controls(tables: Tables, _: MethodStyles) -> Iterator[FigureSpec]:
    """Yield each sample's RNA per control, and the kits' dose response and mix ratios."""
    names = "overview", "samples", "controls", "spike_in_counts", "mix_ratios"
    selected = Tables({name: tables[name] for name in names if name in tables})
    for dataset, group in split_tables(selected, "dataset").items():
        if "controls" not in group:
            continue
        kind, samples = group["overview"]["control_kind"].iloc[0], group["samples"]
        logs = np.log2(samples["endogenous_factor"] / samples["control_factor"])
        baseline = logs[samples["group"] == samples["group"].iloc[0]].fillna(logs.mean()).mean()
        samples = samples.dropna(axis=1, how="all").assign(log2_rna_per_control=logs - baseline)
        caption = (
            "Variation within a group is dosing error or biological; a gap between groups is a "
            "global shift or an unequal dose."
        )
        name, section = format_figure_name("controls", dataset), ("dataset", dataset)
        draw = partial(_draw_controls, samples, kind)
        yield FigureSpec(name, f"RNA relative to the {kind}", caption, samples, draw, section)
        if counts := split_table(group.get("spike_in_counts"), "kit"):
            ratios = split_table(group.get("mix_ratios"), "mixes")
            caption = "Each point is a spike-in in one sample, with 0.5 added to its count."
            if ratios:
                caption += " Ratios between mixes are centred on a median error of zero."
            table = pd.concat([group["spike_in_counts"], group.get("mix_ratios")])
            draw = partial(_draw_kits, counts, ratios, samples.set_index("sample")["group"])
            name, title = format_figure_name("spike_ins", dataset), "Observed and known amounts"
            yield FigureSpec(name, title, caption, table, draw, section)


def _draw_controls(samples: pd.DataFrame, kind: str) -> Figure:
    samples = samples.iloc[np.argsort(pd.factorize(samples["group"])[0], kind="stable")]
    is_labelled = len(samples) <= 2 * MAX_LABEL_COUNT
    height = max(1.4, 0.12 * len(samples)) if is_labelled else 2.6
    figure, ((ax,),) = layout.create_grid(1, 1, height)
    y = pd.Series(range(len(samples)), samples.index)
    styles = _draw_groups(ax, samples["log2_rna_per_control"], y, samples["group"])
    if is_labelled:
        layout.label_rows(ax, list(samples["sample"]))
    else:
        ax.set(yticks=[], ylabel="samples, by group", ylim=(len(samples), -1))
    ax.set_xlabel(f"RNA relative to the {kind} (log2)")
    ax.locator_params(axis="x", nbins=5)
    layout.add_style_legend(figure, styles)
    return figure


def _draw_kits(
    counts: dict[str, pd.DataFrame], ratios: dict[str, pd.DataFrame], groups: pd.Series
) -> Figure:
    figure, axes = layout.create_panels(len(counts) + len(ratios), 2, 2)
    for ax, (kit, rows) in zip(axes, counts.items(), strict=False):
        x, y = np.log10(rows["amount"]), np.log10(rows["count"] + 0.5)
        styles = _draw_groups(ax, x, y, rows["sample"].map(groups))
        for line in ax.lines:
            line.set(markersize=2, markeredgewidth=0, rasterized=len(rows) > 2000)
        ax.set(xlabel=f"known amount in the {kit} mix", ylabel="count")
        layout.set_log10_ticks(ax.xaxis)
        layout.set_log10_ticks(ax.yaxis)
    dot: Style = {"color": DARK, "marker": "o", "linestyle": "", "fillstyle": "none"}
    for ax, (mixes, rows) in zip(axes[len(counts) :], ratios.items(), strict=True):
        ax.plot(rows["expected_log2_ratio"], rows["observed_log2_ratio"], alpha=0.6, **dot)
        ax.axline((0, 0), slope=1, **REFERENCE_LINE)
        ax.set(xlabel=f"expected log2 ratio, {mixes}", ylabel="observed log2 ratio")
        styles |= {"spike-in": dot, "observed = expected": REFERENCE_LINE}
    layout.add_style_legend(figure, styles)
    return figure
