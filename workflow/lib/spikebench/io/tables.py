"""Users' tables: columns of text that are found by name and parsed on demand."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spikebench.core.arrays import Floats
from spikebench.core.errors import InputError, quote_names
from spikebench.io import numbers
from spikebench.io.delimited import DELIMITERS, read_raw_table
from spikebench.io.numbers import Cells
from spikebench.io.tsv import FORMULA_PREFIX

MISSING_CELLS = "", "NA", "NaN", "nan", "N/A", "#N/A"
SUMMARY_ROWS = (
    r"(?i)X?__\w+|N[_.](unmapped|multimapping|noFeature|ambiguous)"
    r"|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
    r"|((grand[ ._]?|sub)?totals?([ ._](counts?|reads|result|tpm))?|sum|mean|average):?"
)
"""The labels of the rows in which counting programs and spreadsheets put their totals."""


@dataclass(frozen=True)
class Table:
    """A table whose cells stay text, so that names such as `001` and `NA` are preserved."""

    path: Path
    cells: pa.Table
    delimiter: str = "\t"
    decimal: str | None = None
    """The decimal separator that the user stated. None means that it is inferred."""

    @cached_property
    def columns(self) -> list[str]:
        """The column names."""
        return self.cells.column_names

    def find_column_name(self, *names: str) -> str | None:
        """Return the first of `names` that is a column, ignoring case and punctuation, or None."""
        return find_column(self.columns, *names)

    def require_column(self, *names: str) -> str:
        """Return the first of `names` that is a column, or raise `InputError`."""
        if (column := self.find_column_name(*names)) is None:
            raise InputError(
                f"{self.path}: no column '{names[0]}'; the header has {quote_names(self.columns)}"
            )
        return column

    def get_text(self, column: str) -> pd.Index:
        """Return the cells of `column`, trimmed and unescaped."""
        return pd.Index(pd.array(_clean_text(self.cells[column]), dtype="str"))

    def to_frame(self, columns: Iterable[str], index: pd.Index | None = None) -> pd.DataFrame:
        """Return the text of `columns` as a data frame with `index`."""
        return pd.DataFrame({name: self.get_text(name).array for name in columns}, index)

    def get_ids(self, column: str) -> pd.Index:
        """Return the text of `column`, which must be non-empty and unique."""
        ids = self.get_text(column)
        if (ids == "").any():
            row = int(np.argmax(ids == "")) + 1
            raise InputError(f"{self.path}: data row {row} has nothing in column '{column}'")
        if pc.count_distinct(pa.array(ids)).as_py() < len(ids):
            duplicates = quote_names(ids[ids.duplicated()].unique())
            raise InputError(f"{self.path}: column '{column}' has duplicate IDs: {duplicates}")
        return ids

    def parse_column(self, column: str) -> Floats:
        """Parse `column` as finite, non-negative numbers."""
        values = self.parse_matrix([column])[:, 0]
        if (values < 0).any():
            raise self.make_cell_error(int(np.argmax(values < 0)), column, "is negative")
        return values

    def parse_matrix(self, columns: Sequence[str], allow_missing: bool = False) -> Floats:
        """Parse `columns` as finite numbers with one decimal separator, shape (rows, columns).

        With `allow_missing`, each of `MISSING_CELLS` gives NaN.
        """
        decimal = self.decimal or self.resolve_decimal(columns)
        values = np.empty((self.cells.num_rows, len(columns)), order="F")
        for index, name in enumerate(columns):
            values[:, index] = numbers.parse_numbers(self.cells[name], decimal or ".")
            is_invalid = ~np.isfinite(values[:, index])
            if allow_missing and is_invalid.any():
                is_invalid &= ~self.get_text(name).isin(MISSING_CELLS)
            if is_invalid.any():
                row, cause = int(is_invalid.argmax()), "is not a number"
                if (
                    decimal
                    and np.isnan(values[row, index])
                    and numbers.is_number(self.get_text(name)[row])
                ):
                    cause += f" in a table with a {numbers.DECIMAL_NAMES[decimal]}"
                raise self.make_cell_error(row, name, cause)
        return values

    def resolve_decimal(self, columns: Sequence[str]) -> str | None:
        """Return the decimal separator of `columns`, or None if their values do not depend on it.

        Where their own cells fit both separators, the table's other numeric columns decide.
        """
        names = [name for name in columns if not numbers.is_integer_column(self.cells[name])]
        if not names:
            return None
        cells = [self.cells[name] for name in names]
        if decimal := self.decimal or numbers.infer_decimal(cells) or self.infer_decimal():
            return decimal
        if location := numbers.find_ambiguous_cell([self.cells[name] for name in columns]):
            row, column = location[0], columns[location[1]]
            raise self.make_cell_error(
                row, column, numbers.describe_ambiguity(self.get_text(column)[row])
            )
        return None

    def infer_decimal(self) -> str | None:
        """Infer the decimal separator from all numeric columns but the first, which holds IDs."""
        names = [
            name
            for name in self.columns[1:]
            if not numbers.is_integer_column(self.cells[name]) and self.is_numeric(name)
        ]
        return numbers.infer_decimal([self.cells[name] for name in names])

    def is_numeric(self, column: str) -> bool:
        """Return whether at least half of the first non-missing cells of `column` are numbers."""
        cells = self.cells[column][:1000]
        if numbers.is_integer_column(cells):
            return True
        is_missing = np.asarray(pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(MISSING_CELLS)))
        return bool(2 * numbers.match_numbers(cells).sum() >= (~is_missing).sum())

    def make_cell_error(self, row: int, column: str, cause: str) -> InputError:
        """Build the error for the cell at `row` and `column`: its value, then `cause`."""
        name, cell = self.get_text(self.columns[0])[row], self.get_text(column)[row]
        problem = "the value is missing" if cell in MISSING_CELLS else f"{cell!r} {cause}"
        return InputError(f"{self.path}: row {name!r}, column {column!r}: {problem}")

    def filter_rows(self, mask: np.ndarray) -> Table:
        """Return the rows where `mask` is True."""
        return self if mask.all() else replace(self, cells=self.cells.filter(mask))

    def select_columns(self, columns: Sequence[str]) -> Table:
        """Return only `columns`, in that order."""
        return replace(self, cells=self.cells.select(columns))

    def drop_summary_rows(self, column: str) -> tuple[Table, list[str]]:
        """Return the table without the `SUMMARY_ROWS` of `column`, and their labels."""
        labels = self.get_text(column)
        is_summary = np.asarray(labels.str.fullmatch(SUMMARY_ROWS), bool)
        return self.filter_rows(~is_summary), list(labels[is_summary])


def find_column(columns: Iterable[str], *names: str) -> str | None:
    """Return the first of `names` that is in `columns`, ignoring case and punctuation."""
    for name in names:
        matches = [
            column
            for column in columns
            if normalize_column_name(column) == normalize_column_name(name)
        ]
        if matches:
            return name if name in matches else matches[0]
    return None


def normalize_column_name(name: str) -> str:
    """Return `name` in lower case, without spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def read_table(
    path: Path | str,
    is_header: Callable[[list[str]], bool] = lambda _: True,
    max_line_count: int | None = None,
    *,
    delimiters: Sequence[str] = tuple(DELIMITERS),
) -> Table:
    """Read the table at `path`, or its first `max_line_count` lines.

    `is_header` decides on the first row of formats whose header is optional. Unnamed columns are
    called `column 2` and so on, except the first below a header, whose name stays empty as in R.
    """
    path = Path(path)
    raw = read_raw_table(path, delimiters, is_header, max_line_count)
    header = raw.header or ["column 1"] + [""] * (len(raw.columns) - 1)
    header = _clean_text(pa.array(header)).to_pylist()
    indices = [
        index
        for index, cells in enumerate(raw.columns)
        if header[index] or pc.any(pc.not_equal(_clean_text(cells), "")).as_py()
    ]
    names = [header[index] or f"column {index + 1}" * (index > indices[0]) for index in indices]
    if duplicates := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path}: the header has {quote_names(duplicates)} more than once")
    cells = pa.table([raw.columns[index] for index in indices], names)
    return Table(path, cells, raw.delimiter)


def _clean_text(cells: Cells) -> Cells:
    """Trim whitespace, join lines, and remove the apostrophe that escapes a formula."""
    cells = pc.replace_substring(pc.utf8_trim_whitespace(cells), "\n", " ")
    if pc.any(pc.starts_with(cells, "'")).as_py():
        return pc.replace_substring_regex(cells, f"^'({FORMULA_PREFIX})", r"\1")
    return cells
