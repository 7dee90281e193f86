"""The number parser of every table: a decimal point or comma, with optional digit grouping."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spikebench.core.arrays import Floats, Mask
from spikebench.core.errors import InputError

type Cells = pa.Array | pa.ChunkedArray

SAMPLE_ROW_COUNT = 200
DECIMAL_NAMES = {".": "decimal point", ",": "decimal comma"}
_GROUP_SEPARATORS = {
    decimal: (f"[{other}]", "[ \u00a0\u2009\u202f]", "['\u2019]")
    for decimal, other in ((".", ","), (",", "."))
}
_AMBIGUOUS = r"^\s*[+\-\x{2212}]?[1-9]\d{0,2}[.,]\d{3}\s*$"


def parse_numbers(cells: Cells, decimal: str = ".") -> Floats:
    """Parse text with the separator `decimal`. Return NaN for each cell that is not a number."""
    if decimal == "." or is_integer_column(cells):
        with suppress(pa.ArrowInvalid):
            return np.asarray(pc.cast(cells, pa.float64()))
    valid = pc.if_else(_match_notation(cells, decimal), pc.utf8_trim_whitespace(cells), "nan")
    digits = pc.replace_substring_regex(valid, "|".join(_GROUP_SEPARATORS[decimal]), "")
    digits = pc.replace_substring(pc.replace_substring(digits, decimal, "."), "\u2212", "-")
    return np.asarray(pc.cast(digits, pa.float64()))


def parse_series(column: pd.Series) -> pd.Series:
    """Parse a column of text, with NaN for non-numbers. Raise `InputError` if it is ambiguous."""
    cells, decimal = pa.array(column, pa.string()), infer_series_decimal(column)
    if decimal is None and (location := find_ambiguous_cell([cells])):
        text = column.iloc[location[0]]
        raise InputError(
            f"row {column.index[location[0]]!r}, column {column.name!r}: {text!r} "
            f"{describe_ambiguity(text)}"
        )
    return pd.Series(parse_numbers(cells, decimal or "."), column.index, name=column.name)


def infer_series_decimal(column: pd.Series) -> str | None:
    """Infer the separator from `column`, or else take its table's from `attrs["decimal"]`."""
    return infer_decimal([pa.array(column, pa.string())]) or column.attrs.get("decimal")


def match_numbers(cells: Cells) -> Mask:
    """Return whether each cell is a number with either decimal separator."""
    return np.asarray(pc.or_(_match_notation(cells, "."), _match_notation(cells, ",")), bool)


def is_number(text: str) -> bool:
    """Return whether `text` is a number with either decimal separator."""
    return bool(match_numbers(pa.array([text]))[0])


def is_integer_column(cells: Cells) -> bool:
    """Return whether every cell consists of digits, so that no decimal separator affects it."""
    return bool(pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py())


def infer_decimal(columns: Sequence[Cells]) -> str | None:
    """Return the decimal separator with which more cells are numbers, or None for a tie."""
    for row_count in SAMPLE_ROW_COUNT, None:
        margin = sum(
            sign * pc.sum(_match_notation(cells[:row_count], decimal), min_count=0).as_py()
            for cells in columns
            for sign, decimal in ((1, "."), (-1, ","))
        )
        if margin:
            return "." if margin > 0 else ","
    return None


def find_ambiguous_cell(columns: Sequence[Cells]) -> tuple[int, int] | None:
    """Return the (row, column) of a cell such as `1,234`, whose separator may group digits.

    `1.234` is a plain number, and is ambiguous only if the cells look like grouped integers: some
    have no separator, and none reaches 1000 without one.
    """
    masks = [np.asarray(pc.match_substring_regex(cells, _AMBIGUOUS), bool) for cells in columns]
    index = next((index for index, mask in enumerate(masks) if mask.any()), None)
    if index is None:
        return None
    pairs = list(zip(columns, masks, strict=True))
    has_comma = any(pc.any(pc.match_substring(c.filter(mask), ",")).as_py() for c, mask in pairs)
    others = np.concatenate([parse_numbers(cells)[~mask] for cells, mask in pairs])
    if has_comma or ((others < 1000).any() and not (others >= 1000).any()):
        return int(masks[index].argmax()), index
    return None


def describe_ambiguity(text: str) -> str:
    """Return the end of the error message for the ambiguous number `text`."""
    separator = DECIMAL_NAMES["," if "," in text else "."]
    return (
        f"could have a {separator} or a thousands separator; save plain numbers or, for a "
        "dataset's tables, give --decimal"
    )


def _match_notation(cells: Cells, decimal: str) -> Cells:
    """Return whether each of `cells` is a number with the separator `decimal`."""
    grouped = "|".join(rf"({separator}\d{{3}})+" for separator in _GROUP_SEPARATORS[decimal])
    integer = rf"(\d+|[1-9]\d{{0,2}}({grouped}))"
    mantissa = rf"({integer}([{decimal}]\d*)?|[{decimal}]\d+)"
    pattern = rf"^[+\-\x{{2212}}]?({mantissa}([eE][+-]?\d+)?|Inf|inf)$"
    return pc.match_substring_regex(pc.utf8_trim_whitespace(cells), pattern)
