"""A report's figure before and after it is drawn. Neither needs Matplotlib to be imported."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class FigureSpec:
    """A figure that is drawn on demand."""

    name: str
    """The stem of its files."""
    title: str
    caption: str
    table: pd.DataFrame | None
    """The plotted numbers. It is None if a result table has them."""
    draw: Callable[[], Figure] | None = None
    """If it is None, the page shows `table`."""
    section: tuple[str, ...] = ()
    """The part of the page that shows it, such as `("study", name)`; by default the last."""


@dataclass(frozen=True)
class RenderedFigure:
    """A figure's files by format, and its width in inches, which is 0 for a table."""

    spec: FigureSpec
    files: dict[str, bytes]
    width: float


def save_figures(figures: Iterable[RenderedFigure], directory: Path) -> None:
    """Write the files of `figures` to figures/ in the staged `directory`."""
    (directory / "figures").mkdir(exist_ok=True)
    for figure in figures:
        for extension, content in figure.files.items():
            (directory / "figures" / f"{figure.spec.name}.{extension}").write_bytes(content)
