"""Split a delimited text file or a workbook into a header and columns of text."""

import codecs
import csv
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from xopen import xopen

from spikebench.core.errors import InputError, quote_names
from spikebench.io.files import translate_read_errors
from spikebench.io.numbers import Cells, is_number

log = logging.getLogger(__name__)

DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "pipes", " ": "spaces"}
SAMPLE_LINE_COUNT = 200
MAX_BYTES = 4 * 2**30

_RECORD = re.compile(rb'(?:[^\n"]++|(?<![^\t,;|\n])"(?:[^"]++|"")*+"(?![^\t,;|\n])|")++')
"""A line, including the line breaks inside its quoted cells."""
_BLANK = ' \t,;|"'
_UNCLOSED_QUOTE = "a quotation mark is opened and not closed"

# Split at a delimiter that it does not use, a whole line is one field.
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class RawTable:
    """The header, or None, and the untrimmed cells of each column."""

    header: list[str] | None
    columns: list[Cells]
    delimiter: str


def read_lines(path: Path) -> list[str]:
    """Read the non-blank lines of a text file, or of a workbook's first sheet."""
    return [line for line, _ in _iterate_lines(_read_bytes(path, None))]


def read_raw_table(
    path: Path,
    delimiters: Sequence[str],
    is_header: Callable[[list[str]], bool],
    max_line_count: int | None,
) -> RawTable:
    """Split `path` at the first of `delimiters` that fits, skipping titles and blank rows."""
    data = _read_bytes(path, max_line_count and max_line_count + SAMPLE_LINE_COUNT)
    head = list(islice(_iterate_lines(data), max_line_count or SAMPLE_LINE_COUNT))
    lines = [line for line, _ in head]
    with translate_read_errors(path):
        is_workbook = path.suffix.lower() == ".xlsx"
        delimiter, width = _infer_delimiter(lines, "\t" if is_workbook else delimiters)
        rows = [_split_line(line, delimiter) for line in lines]
    start = _find_first_row(rows, width)
    header = rows[start]
    omits_column = len(header) == width - 1
    has_header = omits_column or not header[0] or is_header(header)
    if start + has_header == len(head):
        raise InputError(f"{path}: there are no rows below the header")
    begin = head[start + has_header][1].start()
    end = head[-1][1].end() if max_line_count else len(data)
    body = memoryview(data)[begin:end]
    columns = _parse_rows(path, body, delimiter, len(header) + omits_column)
    if b'"' in data and data.count(b"\n", begin, end - 1) >= len(columns[0]):
        _check_quotes(path, columns, delimiter)
    if omits_column:
        # Either each row ends in a delimiter, or R left the row names out of the header.
        header = [*header, ""] if _match_blanks(columns[-1]).all() else ["", *header]
    if not len((columns := _drop_blank_rows(columns))[0]):
        raise InputError(f"{path}: there are no rows below the header")
    return RawTable(header if has_header else None, columns, delimiter)


def _read_bytes(path: Path, max_line_count: int | None) -> bytes:
    """Return UTF-8 with LF line endings. A workbook gives its first sheet, separated by tabs."""
    with translate_read_errors(path):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GB for a table")
        if path.suffix.lower() == ".xlsx":
            data = _convert_workbook(path, max_line_count)
        else:
            with xopen(path, "rb", threads=0) as file:
                data = b"".join(islice(file, max_line_count)) if max_line_count else file.read()
        if not data.isascii():
            data.decode()
    if b"\0" in data:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if next(_iterate_lines(data), None) is None:
        raise InputError(f"{path}: the file is empty")
    return data


def _convert_workbook(path: Path, max_row_count: int | None) -> bytes:
    """Return the first sheet of the workbook at `path` as tab-separated UTF-8 text."""
    with pd.ExcelFile(path, engine="openpyxl") as workbook:
        first, *others = workbook.sheet_names
        if others:
            log.info(
                "%s: reading the first sheet, %r, and not %s", path, first, quote_names(others)
            )
        sheet = pd.read_excel(
            workbook, first, header=None, dtype=str, na_filter=False, nrows=max_row_count
        )
    return sheet.to_csv(sep="\t", header=False, index=False).encode()


def _iterate_lines(data: bytes) -> Iterator[tuple[str, re.Match[bytes]]]:
    """Yield each non-blank record of `data` as text, with the match that gives its position."""
    for match in _RECORD.finditer(data):
        if (line := match[0].decode()).strip(_BLANK):
            yield line, match


def _split_line(line: str, delimiter: str) -> list[str]:
    line = line.replace("\n", " ").strip(" " if delimiter != " " else None)
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return list(map(str.strip, cells))


def _infer_delimiter(lines: list[str], delimiters: Sequence[str]) -> tuple[str, int]:
    """Return the first delimiter that splits most of `lines`, and the number of columns."""
    lines = [line for line in lines if not line.startswith("#")] or lines[:1]
    candidates = []
    for delimiter in delimiters:
        widths = [len(_split_line(line, delimiter)) if delimiter in line else 1 for line in lines]
        width = Counter(reversed(widths)).most_common(1)[0][0]
        if width > 1:
            return delimiter, width
        if 2 * sum(count > 1 for count in widths) >= len(widths):
            candidates.append((delimiter, max(widths)))
    return candidates[0] if candidates else (delimiters[0], 1)


def _find_first_row(rows: list[list[str]], width: int) -> int:
    """Return the index of the first row below any titles and comments."""
    filled_counts = [len(row) - row.count("") for row in rows]
    median_count = min(width, sorted(filled_counts)[len(rows) // 2])
    for index, (row, next_row) in enumerate(zip(rows, [*rows[1:], [""]], strict=True)):
        if row[0].startswith("#") and len(row) != width:
            continue
        is_first_unnamed = len(row) < width or not row[0]
        if filled_counts[index] >= max(median_count - is_first_unnamed, min(median_count, 2)):
            return index
        # HTSeq leaves cells empty in its header, and in the row of a gene without attributes.
        if len(row) == width and row[0] and is_number(row[-1]):
            return index
        # A header without a name for the IDs resembles a title, but has data directly below it.
        names_last_columns = is_first_unnamed and all(row[-filled_counts[index] :])
        if names_last_columns and (len(row) == width or width == 2):
            is_repeated = any(later[-1] == next_row[-1] for later in rows[index + 2 :])
            if is_number(next_row[-1]) or (width == 2 and (is_repeated or not row[0])):
                return index
    return 0


def _parse_rows(path: Path, body: memoryview, delimiter: str, width: int) -> list[Cells]:
    """Parse `body` into `width` columns of text. Skip blank or comment rows of another width."""
    if delimiter == " ":  # Arrow does not merge consecutive delimiters.
        lines = ("\t".join(_split_line(line, " ")) for line, _ in _iterate_lines(bytes(body)))
        delimiter = "\t"
        body = memoryview("\n".join(lines).encode())
    invalid_rows: list[pyarrow.csv.InvalidRow] = []

    def handle_invalid_row(row: pyarrow.csv.InvalidRow) -> str:
        is_comment = row.text.startswith(("#", "__"))  # Older HTSeq omits cells in its totals.
        if not row.text.strip(_BLANK) or (is_comment and "\n" not in row.text):
            return "skip"
        invalid_rows.append(row)
        return "error"

    names = [str(index) for index in range(width)]
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**22),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, invalid_row_handler=handle_invalid_row
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        ).columns
    except pa.ArrowInvalid as error:
        cause = str(error)
        if invalid_rows:
            row = invalid_rows[0]
            cause = f"the row {row.text[:40]!r} has {row.actual_columns} fields, not {width}"
            cause += f"; {_UNCLOSED_QUOTE}" * ("\n" in row.text)
        raise InputError(f"{path}: {cause}") from None


def _check_quotes(path: Path, columns: list[Cells], delimiter: str) -> None:
    """Reject a cell that contains whole rows, as one does after a stray quotation mark."""
    for cells in columns:
        for text in cells.filter(pc.match_substring(cells, "\n")).to_pylist():
            break_count = len(re.findall(r"\n+", text.rstrip("\n")))
            delimiter_count = len(re.findall(rf"{re.escape(delimiter)}(?! )", text))
            if break_count and delimiter_count >= break_count * (len(columns) - 1):
                raise InputError(f"{path}: {_UNCLOSED_QUOTE} in the cell {text[:40]!r}")


def _drop_blank_rows(columns: list[Cells]) -> list[Cells]:
    is_blank = np.ones(len(columns[0]), bool)
    for cells in columns:
        if not (is_blank := is_blank & _match_blanks(cells)).any():
            return columns
    return [cells.filter(~is_blank) for cells in columns]


def _match_blanks(cells: Cells) -> np.ndarray:
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(cells), ""), bool)
