"""List the figures that a run's tables allow, and draw or save them."""

import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO

from matplotlib import rc_context, rcParams
from matplotlib.figure import Figure
from matplotlib.text import Text

from spikebench.core.errors import InputError, suggest_correction
from spikebench.io.tsv import format_tsv
from spikebench.report.figures import (
    contrasts,
    curves,
    layout,
    method_errors,
    overview,
    realism,
    resampling,
    samples,
    simulation,
    sweeps,
)
from spikebench.report.figures.specs import FigureSpec, RenderedFigure
from spikebench.report.figures.style import RC_PARAMS, MethodStyles
from spikebench.score.tables import Tables

# Helvetica calls its regular weight "medium", about which Matplotlib warns for each PDF.
logging.getLogger("matplotlib.font_manager").addFilter(lambda log: "Helvetica" not in str(log.args))

DPI = 200
SAVE_OPTIONS = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}
"""By file format. Without dates, a repeated run gives the same bytes."""
FIGURE_SOURCES = (
    overview.list_overviews,
    sweeps.list_sweeps,
    curves.list_curves,
    method_errors.list_size_factor_errors,
    method_errors.list_fold_changes,
    method_errors.list_by_expression,
    method_errors.list_ruvg,
    simulation.list_imputation_example,
    simulation.list_spike_in_fractions,
    simulation.list_spike_in_changes,
    simulation.list_truth_tables,
    realism.list_realism,
    contrasts.list_contrast_figures,
    samples.list_pca,
    samples.list_controls,
    resampling.list_measured,
    resampling.list_resampling,
)


def list_figures(tables: Tables, shows_variants: bool = False) -> Iterator[FigureSpec]:
    """Yield every figure of `tables`, without drawing any."""
    styles = MethodStyles(tables["runs"], shows_variants)
    for source in FIGURE_SOURCES:
        yield from source(tables, styles)


def plot_figure(tables: Tables, figure_name: str, methods: Sequence[str] | None = None) -> Figure:
    """Draw the figure `figure_name` of a benchmark, with only `methods` if they are given."""
    if methods is not None:
        tables = _select_methods(tables, [methods] if isinstance(methods, str) else list(methods))
    names = []
    for spec in list_figures(tables, shows_variants=methods is not None):
        if spec.draw and spec.name == figure_name:
            with _use_style():
                return _compute_layout(spec.draw())
        names += [spec.name] if spec.draw else []
    raise InputError(f"figure_name: no figure is called {figure_name!r}; choose {', '.join(names)}")


def render_figures(
    specs: Iterable[FigureSpec], for_publication: bool = False
) -> list[RenderedFigure]:
    """Render each figure as PNG and PDF, with its numbers as TSV.

    `for_publication` adds SVG and always embeds the PDF's font, which takes longer than drawing.
    """
    rendered = []
    for spec in specs:
        files = {} if spec.table is None else {"tsv": format_tsv(spec.table).encode()}
        width = 0.0
        if spec.draw:
            with _use_style():
                figure = _compute_layout(spec.draw())
                figure.set_layout_engine(None)  # Or each format would compute it again.
                is_latin = not for_publication and _is_latin(figure)
                rcParams["pdf.use14corefonts"] = is_latin
                rcParams["axes.unicode_minus"] = not is_latin
                for extension in list(SAVE_OPTIONS)[: 3 if for_publication else 2]:
                    buffer = BytesIO()
                    figure.savefig(buffer, format=extension, **SAVE_OPTIONS[extension])  # type: ignore[arg-type]
                    files[extension] = buffer.getvalue()
            width = figure.get_figwidth()
        rendered.append(RenderedFigure(replace(spec, draw=None), files, width))
    return rendered


def load_backends() -> None:
    """Load the backends and fonts that `render_figures` uses, by rendering an empty figure."""
    render_figures([FigureSpec("", "", "", None, lambda: layout.create_grid(1, 1)[0])])


@contextmanager
def _use_style() -> Iterator[None]:
    with rc_context(RC_PARAMS | {"figure.dpi": DPI}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _is_latin(figure: Figure) -> bool:
    """Return whether Helvetica, which every PDF viewer has, covers all the text of `figure`."""
    labels = (label.get_text().removeprefix("\N{MINUS SIGN}") for label in figure.findobj(Text))
    return max("".join(labels)) <= "\xff"


def _compute_layout(figure: Figure) -> Figure:
    figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
    return figure


def _select_methods(tables: Tables, methods: list[str]) -> Tables:
    """Keep the rows of `methods` and of their normalizations."""
    runs = tables["runs"]
    for name in methods or [""]:
        if name not in (known := list(runs["method"].unique())):
            hint = suggest_correction(str(name), known)
            raise InputError(f"methods: {name!r} was not run; {hint}")
    scales = runs["scale"][runs["method"].isin(methods)]
    selected = Tables()
    for name, table in tables.items():
        if "method" in table:
            table = table[table["method"].isin(methods)]
        elif "normalization" in table:
            table = table[table["normalization"].isin(scales)]
        if len(table):
            selected[name] = table
    return selected
