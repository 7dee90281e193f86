"""Draw what was simulated, and how the spike-ins behaved: the paper's Fig 3, S5 and S7."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from spikebench.methods.catalog import TESTS
from spikebench.report.figures import layout
from spikebench.report.figures.layout import PAPER
from spikebench.report.figures.specs import FigureSpec
from spikebench.report.figures.style import DARK, PALETTE, MethodStyles, Style, create_handles
from spikebench.report.text.formatting import shorten_name
from spikebench.score.ranking import MethodKind
from spikebench.score.tables import Tables

MAX_EXPERIMENT_COUNT = 10
GROUP_COLORS, LINE_COLORS = (PALETTE[6], PALETTE[4]), (*PALETTE[1:4], PALETTE[5], PALETTE[7])
BOX_STYLE: Style = {"medianprops": {"color": DARK}, "flierprops": {"markersize": 1.5}}
CHANGE_COLUMNS = "seed", "changed", "changed_up", "tested", "tested_changed", "controls"


def list_truth_tables(tables: Tables, _: MethodStyles) -> Iterator[FigureSpec]:
    """Yield the numbers of changes and the total RNA of each experiment, as tables."""
    for suffix, rows in layout.batch_studies(tables.get("experiments")):
        caption = f"This corresponds to Table S1 of {PAPER}. Tested features pass the filter."
        table = rows[["study", "experiment", *CHANGE_COLUMNS]]
        yield FigureSpec(f"simulations{suffix}", "Simulated changes", caption, table)
        caption = f"This corresponds to Table S2 of {PAPER}. Copies are in units of baseline TPM."
        table = rows[["study", "experiment", "copies_A", "copies_B", "total_rna_change"]]
        yield FigureSpec(f"total_rna{suffix}", "Total RNA per cell", caption, table)


def list_spike_in_fractions(tables: Tables, _: MethodStyles) -> Iterator[FigureSpec]:
    """Yield the spike-ins' fraction of each sample's reads."""
    caption = (
        f"This corresponds to Fig 3 of {PAPER}. The same copies per cell take a larger fraction of "
        "the reads when the other RNA falls."
    )
    for suffix, table in layout.batch_studies(tables.get("spike_in_shares")):
        draw = partial(_draw_fractions, table[table["experiment"] <= MAX_EXPERIMENT_COUNT])
        yield FigureSpec(f"spike_in_share{suffix}", "Spike-in fraction", caption, table, draw)


def _draw_fractions(table: pd.DataFrame) -> Figure:
    studies = table.groupby("study", sort=False)
    figure, axes = layout.create_panels(len(studies), sharey=True)
    styles: dict[str, Style] = {
        f"sample of group {group}": {"color": color, "marker": "o", "linestyle": "", "alpha": 0.8}
        for group, color in zip("AB", GROUP_COLORS, strict=True)
    }
    for ax, (study, rows) in zip(axes, studies, strict=True):
        for group, offset, style in zip("AB", (-0.15, 0.15), styles.values(), strict=True):
            points = rows[rows["condition"] == group]
            ax.plot(points["experiment"] + offset, 100 * points["share"], **style)
        ticks = range(1, rows["experiment"].max() + 1)
        ax.set(title=shorten_name(study, 26), xlabel="experiment", xticks=ticks)
        ax.set_xlim(0.5, ticks[-1] + 0.5)
    axes[0].set(ylim=(0, 105 * table["share"].max()), ylabel="spike-in fraction of reads (%)")
    layout.add_legend(figure, create_handles(styles))
    return figure


def list_spike_in_changes(tables: Tables, styles: MethodStyles) -> Iterator[FigureSpec]:
    """Yield the spike-ins' apparent changes, beside each spike-in normalization's estimate."""
    caption = (
        f"This corresponds to S5 of {PAPER}. Spike-ins do not change per cell, so their apparent "
        "change in the true counts mirrors that of total RNA. A box spans the quartiles."
    )
    methods = styles.methods.query("normalization != 'ruvg'")
    scales = methods["scale"][methods["kind"] == MethodKind.WITH_SPIKE_INS].unique()
    errors = tables.get("scale_errors", pd.DataFrame(columns=["normalization"]))
    for suffix, rows in layout.batch_studies(tables.get("spike_in_changes")):
        table = rows[rows["experiment"] <= MAX_EXPERIMENT_COUNT]
        lines: dict[str, Style] = {"ideal": {"color": DARK}}
        for scale, color in zip(scales, LINE_COLORS, strict=False):
            if scale not in table and len(biases := errors[errors["normalization"] == scale]):
                table = table.merge(biases[["study", "experiment", "bias"]], how="left")
                table[scale] = table["ideal"] + table.pop("bias")
                lines[scale] = {"color": color, "linestyle": "--"}
        name, draw = f"spike_in_changes{suffix}", partial(_draw_changes, table, lines)
        yield FigureSpec(name, "Apparent changes of the spike-ins", caption, table, draw)


def _draw_changes(table: pd.DataFrame, lines: dict[str, Style]) -> Figure:
    studies = table.groupby("study", sort=False)
    figure, axes = layout.create_panels(len(studies), height=2.1, sharey=True)
    fills = {"other spike-ins": "white", "controls": GROUP_COLORS[1]}
    for ax, (study, rows) in zip(axes, studies, strict=True):
        for is_control, group in rows.groupby("control"):
            boxes = group.groupby("experiment")["log2fc"].agg(list)
            ax.boxplot(
                list(boxes),
                positions=boxes.index + (0.18 if is_control else -0.18),
                widths=0.28,
                patch_artist=True,
                boxprops={"facecolor": list(fills.values())[int(is_control)], "linewidth": 0.6},
                manage_ticks=False,
                **BOX_STYLE,
            )
        firsts = rows.drop_duplicates("experiment")
        x = firsts["experiment"]
        for name, line in lines.items():
            ax.hlines(firsts[name], x - 0.45, x + 0.45, zorder=3, **line)
        ax.set(title=shorten_name(study, 26), xlabel="experiment", xticks=x)
    axes[0].set_ylabel("apparent log2 fold change")
    patches = [Patch(facecolor=color, edgecolor=DARK, label=name) for name, color in fills.items()]
    layout.add_legend(figure, [*patches, *create_handles(lines)])
    return figure


def list_imputation_example(tables: Tables, styles: MethodStyles) -> Iterator[FigureSpec]:
    """Yield one transcript's bootstraps under two imputed values, if a test imputes zeros."""
    tests = (TESTS[name] for name in styles.methods["test"] if name in TESTS)
    if "imputation_example" in tables and any(test.log_ratio_options for test in tests):
        table = tables["imputation_example"]
        table = table[table["study"] == table["study"].iloc[0]].drop(columns="setting")
        caption = (
            f"This corresponds to S7 of {PAPER}. Each box spans the quartiles of the bootstraps of "
            f"{table['target_id'].iloc[0]}. Imputing less than the smallest estimate (left) can "
            "turn a few bootstraps into extreme outliers."
        )
        draw = partial(_draw_imputation, table)
        yield FigureSpec("imputation_example", "Imputation in one transcript", caption, table, draw)


def _draw_imputation(table: pd.DataFrame) -> Figure:
    figure, (axes,) = layout.create_grid(1, 2, 2.1, sharey=True)
    for ax, (delta, rows) in zip(axes, table.groupby("delta"), strict=False):
        samples = rows.groupby("sample", sort=False)["log_ratio"].agg(list)[:20]
        ax.boxplot(list(samples), tick_labels=samples.index, **BOX_STYLE)
        ax.set(title=f"zeros imputed as {delta:.2g} TPM", xlabel="sample")
    axes[0].set_ylabel("log-ratio to the spike-ins")
    return figure
