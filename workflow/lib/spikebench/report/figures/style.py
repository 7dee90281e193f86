"""Define the colours, markers and fonts of all figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from spikebench.methods.catalog import NORMALIZATIONS, TESTS
from spikebench.methods.specs import Normalization
from spikebench.report.text.formatting import shorten_name
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.ranking import MethodKind, classify_methods

DARK, LIGHT = "#333333", "#B5B5B5"
# From Okabe and Ito's and Tol's palettes, which stay distinct with common colour blindness.
PALETTE = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933"
CUSTOM_COLORS = "#56B4E9", "#000000", "#8C8C8C", "#332288", "#999933"
MAX_LINE_COUNT = 6
"""The number of methods in one panel."""

RC_PARAMS: dict[Any, Any] = {
    "font.size": 7,
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    "legend.frameon": False,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.8,
    "figure.labelsize": "medium",
    "text.parse_math": False,  # Names are users' text.
    "pdf.fonttype": 42,  # Text stays editable in PDF and SVG.
    "svg.fonttype": "none",
    "svg.hashsalt": "spikebench",
}

Style = dict[str, Any]
REFERENCE_LINE: Style = {"color": DARK, "linewidth": 0.6, "linestyle": ":"}
NOMINAL_FDR = {f"nominal FDR ({FDR_THRESHOLD:.0%})": REFERENCE_LINE}


@dataclass(frozen=True)
class MethodStyles:
    """Assign a style to each method in the table `runs`."""

    runs: pd.DataFrame
    shows_variants: bool = False
    """Whether methods that share a tool and a normalization are all drawn."""

    @cached_property
    def methods(self) -> pd.DataFrame:
        """The first row of each method, with its `kind`, indexed by name."""
        methods = self.runs.drop_duplicates("method").set_index("method")
        return methods.assign(kind=classify_methods(methods))

    def get_color(self, method: str) -> str:
        """Return the colour of the method's tool."""
        tool, test = self.methods.loc[method, ["tool", "test"]]
        if test in TESTS:
            return str(TESTS[test].tool.colour)
        custom_tools = self.methods["tool"][~self.methods["test"].isin(TESTS)].unique().tolist()
        return CUSTOM_COLORS[custom_tools.index(tool) % len(CUSTOM_COLORS)]

    def assign_styles(self, methods: Sequence[str]) -> dict[str, Style]:
        """Style the lines of one panel: by tool, or by method if tools do not distinguish them."""
        rows = self.methods.loc[list(methods)]
        is_solid = rows["kind"] == MethodKind.WITH_SPIKE_INS
        is_ambiguous = rows.assign(is_solid=is_solid).duplicated(["tool", "is_solid"]).any()
        is_ambiguous |= rows["tool"].nunique() == 1
        return {
            name: {
                "color": PALETTE[index % len(PALETTE)] if is_ambiguous else self.get_color(name),
                "linestyle": "-" if is_solid[name] else "--",
                "marker": NORMALIZATIONS.get(normalization, Normalization).marker,
            }
            for index, (name, normalization) in enumerate(rows["normalization"].items())
        }

    def drop_variants(self, methods: pd.Series) -> list[str]:
        """Keep the first method of each tool and normalization, unless `shows_variants`."""
        rows = self.methods.loc[methods.unique()]
        return list(rows.index[~rows.duplicated(["tool", "normalization"]) | self.shows_variants])

    def batch_methods(self, methods: Sequence[str]) -> Iterator[list[str]]:
        """Split `methods` into panels of at most `MAX_LINE_COUNT`, first by use of spike-ins."""
        kinds = self.methods["kind"][list(methods)]
        has_scale = kinds.isin([MethodKind.WITH_SPIKE_INS, MethodKind.ORACLE])
        for _, group in kinds.groupby(has_scale & (len(kinds) > MAX_LINE_COUNT)):
            size = ceil(len(group) / ceil(len(group) / MAX_LINE_COUNT))
            for start in range(0, len(group), size):
                yield list(group.index[start : start + size])


def create_handles(styles: dict[str, Style], max_length: int = 40) -> list[Line2D]:
    """Create a legend entry for each label in `styles`."""
    return [Line2D([], [], label=shorten_name(k, max_length), **v) for k, v in styles.items()]


def get_verdict_style(style: Style, holds: bool) -> Style:
    """Return the marker of `style`: filled if the FDR `holds`, or bold if it cannot be filled."""
    is_fillable = style["marker"] in Line2D.filled_markers
    return {
        "color": style["color"],
        "marker": style["marker"],
        "linestyle": "",
        "markersize": 4.5,
        "markerfacecolor": style["color"] if holds else "white",
        "markeredgewidth": 1.7 if holds and not is_fillable else 0.8,
        "zorder": 3,
        "clip_on": False,
    }


def create_verdict_handles(interval: Style | None = None) -> list[Any]:
    """Create the legend of `get_verdict_style`, the nominal FDR, and an `interval` line or band."""
    marker = {"color": DARK, "marker": "o"}
    styles = {
        "FDR holds": get_verdict_style(marker, holds=True),
        "FDR undecided or fails": get_verdict_style(marker, holds=False),
    }
    if interval:
        return create_handles(styles | {"95% interval": interval} | NOMINAL_FDR)
    return [*create_handles(styles | NOMINAL_FDR), Patch(color="#DDDDDD", label="95% interval")]
