"""Write result tables as TSV, with text escaped so that no spreadsheet evaluates it.

Arrow formats and joins the cells, because pandas and `csv` handle each cell in Python.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spikebench.core.arrays import Floats, Mask
from spikebench.io.files import write_atomically

BATCH_ROW_COUNT = 8192
FORMULA_PREFIX = r"[=@\t\r]|[+-][\s\S]"
"""A spreadsheet evaluates a cell that starts with this pattern, unless it is a `SIGNED_NUMBER`."""
SIGNED_NUMBER = r"[+-](?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
QUOTED_CHARACTER = '[\t\r\n"]'
SIGNIFICANT_DIGITS = 8
_DECADES = 10.0 ** np.arange(-4, SIGNIFICANT_DIGITS)
"""Between these, a rounded number's shortest representation is that of the format `g`."""


def write_tsv(table: pd.DataFrame, path: Path | str) -> None:
    """Write `table` to `path` atomically, as `format_tsv` formats it."""
    with write_atomically(path) as partial, partial.open("wb") as file:
        file.writelines(text.encode() for text in _format_batches(table))


def format_tsv(table: pd.DataFrame) -> str:
    """Format `table` without its index, with `SIGNIFICANT_DIGITS` and formulas escaped."""
    return "".join(_format_batches(table))


def _format_batches(table: pd.DataFrame) -> Iterator[str]:
    """Yield the header line, then the lines of each batch of rows."""
    yield "\t".join(_escape_cell(str(name)) for name in table.columns) + "\n"
    for rows in _split_rows(table):
        yield _join_cells([_format_cells(column) for _, column in rows.items()])


def _split_rows(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield batches of rows, so that the text of a large table is never all in memory."""
    for start in range(0, len(table), BATCH_ROW_COUNT):
        yield table.iloc[start : start + BATCH_ROW_COUNT]


def write_matrix(matrix: pd.DataFrame, path: Path) -> None:
    """Write the index of `matrix`, then its numbers in their shortest exact representation."""
    with write_atomically(path) as partial, partial.open("wb") as file:
        file.write(format_tsv(matrix[:0].reset_index(allow_duplicates=True)).encode())
        for rows in _split_rows(matrix):
            numbers = (pa.array(column).cast(pa.string()) for column in rows.to_numpy().T.copy())
            names = (_format_cells(level) for _, level in rows.index.to_frame().items())
            file.write(_join_cells([*names, *numbers]).encode())


def _join_cells(columns: Sequence[pa.Array]) -> str:
    """Return a line for each row of the text `columns`."""
    lines = pc.binary_join_element_wise(*columns, "\t").to_pylist() if columns else []
    return "\n".join([*lines, ""])


def _format_cells(column: pd.Series) -> pa.Array:
    """Return the text of each cell of `column`, which is NA for a missing value."""
    if column.dtype.kind == "f":
        cells = _format_numbers(column.to_numpy(float))
    else:
        cells = pa.chunked_array(pa.array(column.astype(str))).combine_chunks().cast(pa.string())
        may_need_escape = pc.match_substring_regex(cells, f"^[=@+-]|{QUOTED_CHARACTER}")
        rows = may_need_escape.fill_null(False).to_numpy(zero_copy_only=False)
        cells = _replace_cells(cells, rows, cells, _escape_cell)
    return cells.fill_null("NA")


def _format_numbers(values: Floats) -> pa.Array:
    """Format `values` with `SIGNIFICANT_DIGITS`, and NaN as null."""
    decades = np.searchsorted(_DECADES, np.abs(values), "right")
    scales = (10 ** np.arange(len(_DECADES), -1, -1))[decades]
    rounded = pa.array(np.rint(values * scales) / scales, from_pandas=True)
    has_exponent = (decades % len(_DECADES) == 0) & (values != 0) & ~np.isnan(values)
    format_number = f"{{:.{SIGNIFICANT_DIGITS}g}}".format
    return _replace_cells(rounded.cast(pa.string()), has_exponent, pa.array(values), format_number)


def _replace_cells(
    cells: pa.Array, rows: Mask, values: pa.Array, format_value: Callable[[Any], str]
) -> pa.Array:
    """Replace the `rows` of `cells` by those of `values`, formatted one at a time."""
    replacements = [*map(format_value, values.filter(rows).to_pylist())]
    return pc.replace_with_mask(cells, rows, pa.array(replacements, pa.string()))


def _escape_cell(text: str) -> str:
    """Prefix a formula with an apostrophe, which `read_table` removes, and quote separators."""
    if re.match(FORMULA_PREFIX, text) and not re.fullmatch(SIGNED_NUMBER, text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if re.search(QUOTED_CHARACTER, text) else text
