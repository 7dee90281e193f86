"""Render an analysis's figures in a second process, while the first writes the tables."""

from collections.abc import Callable
from math import inf

from spikebench.report.figures.specs import RenderedFigure
from spikebench.runtime.worker import Worker
from spikebench.score.tables import Tables


class BackgroundRenderer:
    """A process that loads Matplotlib during the analysis, and then draws during the output."""

    def __init__(self) -> None:
        self._worker = Worker(_Renderer(), timeout=inf)
        self._wait_until_loaded = self._worker.submit("load_matplotlib")

    def submit(self, tables: Tables) -> Callable[[], list[RenderedFigure]]:
        """Start drawing the figures of `tables`. Return a function that waits for them."""
        self._wait_until_loaded()
        return self._worker.submit("render", tables)


class _Renderer:
    def load_matplotlib(self) -> None:
        from spikebench.report.figures.catalog import load_backends

        load_backends()

    def render(self, tables: Tables) -> list[RenderedFigure]:
        return render_tables(tables)


def render_tables(tables: Tables) -> list[RenderedFigure]:
    """Render the figures of `tables` in this process."""
    from spikebench.report.figures.catalog import list_figures, render_figures  # Slow to import.

    return render_figures(list_figures(tables))
