"""Read count tables of features x samples, with their annotation columns."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from spikebench.core.arrays import Floats
from spikebench.core.errors import InputError, prefix_errors, quote_names
from spikebench.core.estimates import Estimates
from spikebench.datasets.count_values import check_counts, clear_residues
from spikebench.datasets.r_data import R_DATA_SUFFIXES, read_r_table
from spikebench.datasets.sample_columns import require_sample_columns
from spikebench.datasets.table_options import INFERRED, TableOptions
from spikebench.io.delimited import DELIMITERS
from spikebench.io.files import translate_read_errors
from spikebench.io.numbers import DECIMAL_NAMES, parse_series
from spikebench.io.tables import SUMMARY_ROWS, Table, find_column, normalize_column_name

if TYPE_CHECKING:
    from anndata import AnnData

log = logging.getLogger(__name__)

SPREADSHEET_DATE = r"(?i)0?[12]-Mar(-\d+)?|Mar-0?[12]"
# The next three are matched against normalized column names.
ID_NAME = re.compile(
    r"(.*(gene|transcript|target|feature|stable|tx|tracking))?id|tx|(ensembl|entrez)(id)?"
)
GENE_NAME = re.compile(r".*(gene|transcript|feature|name|symbol)s?")
ANNOTATION = re.compile(
    r"(ensembl)?(gene|transcript|target|feature|entrez(gene)?|eff(ective)?|hgnc)?"
    r"(id|name|symbol|length|type|biotype|)|chr(om(osome)?)?|start|end|strand|coord|gc"
)
ACCESSION = r"ENS[A-Z]*\d{6}|FB(gn|tr)\d|WBGene\d|[NX][MR]_\d"
TOTAL_COLUMNS = "total", "sum"


def read_counts(
    path: Path, samples: pd.Index | None, options: TableOptions = INFERRED
) -> dict[str, Estimates]:
    """Read the columns of `samples` or, if it is None, all columns that look like counts."""
    if path.suffix.lower() == ".h5ad":
        data = read_h5ad(path)
        counts = _apply_id_column(get_anndata_counts(data), data.var, options, path)
        return convert_frame_to_estimates(
            counts, samples, str(path), data.var, options.assume_counts
        )
    if path.suffix.lower() in R_DATA_SUFFIXES:
        frame = read_r_table(path)
        counts = _apply_id_column(frame, frame.reset_index(), options, path)
        return convert_frame_to_estimates(counts, samples, str(path), None, options.assume_counts)
    table = options.read_table(path)
    samples = (
        pd.Index(find_count_columns(table, options), dtype=str) if samples is None else samples
    )
    if samples.empty:
        raise InputError(f"{path}: no column holds counts")
    columns = require_sample_columns(samples, table.columns, table.get_text(table.columns[0]), path)
    estimates = parse_table_estimates(table, columns, options, path.name)
    del table
    pa.default_memory_pool().release_unused()  # Otherwise Arrow retains the memory of the cells.
    arrays, features = [sample.counts for sample in estimates], estimates[0].features
    check_counts(arrays, features, pd.Index(columns), path, options.assume_counts, path.name)
    return dict(zip(samples, estimates, strict=True))


def read_count_frame(
    path: Path, samples: list[str] | None, options: TableOptions = INFERRED
) -> pd.DataFrame:
    """Read the counts as `read_counts` does, into a data frame of features x samples."""
    estimates = read_counts(path, None if samples is None else pd.Index(samples), options)
    features = next(iter(estimates.values())).features
    return pd.DataFrame({name: sample.counts for name, sample in estimates.items()}, features)


def parse_table_estimates(
    table: Table, columns: Sequence[str], options: TableOptions, label: str | None
) -> list[Estimates]:
    """Parse `columns` as counts, and take the IDs, lengths and annotation from the other columns.

    With a `label` for the table, add a note that states how it was read.
    """
    count_column_set = set(columns)
    other_columns = [name for name in table.columns if name not in count_column_set]
    id_column = options.find_id_column(table)
    if id_column in count_column_set:
        raise InputError(f"{table.path}: the id_column '{id_column}' holds a sample's counts")
    if not other_columns:
        raise InputError(f"{table.path}: there is no column of feature IDs")
    if (
        len(other_columns) > 1
        and other_columns[0] != id_column
        and _is_row_number_column(table, other_columns)
    ):
        del other_columns[0]
    table, summary_labels = table.drop_summary_rows(other_columns[0])
    if id_column is None:
        id_column = (
            _infer_id_column(table, other_columns) if len(other_columns) > 1 else other_columns[0]
        )
    if id_column != other_columns[0]:
        table, labels = table.drop_summary_rows(id_column)
        summary_labels += labels
    other_columns.remove(id_column)
    table = table.select_columns([id_column, *other_columns, *columns])
    features, notes = _read_feature_ids(table, id_column)
    length_column = table.find_column_name("length", "gene_length")
    lengths = table.parse_column(length_column) if length_column in other_columns else None
    annotation_columns = [
        n
        for n in other_columns
        if ANNOTATION.fullmatch(normalize_column_name(n)) or not table.is_numeric(n)
    ]
    annotation = table.to_frame(annotation_columns, features) if annotation_columns else None
    decimal = table.resolve_decimal(columns)
    counts = replace(table, decimal=decimal or ".").parse_matrix(columns)
    clear_residues(counts)
    if label:
        notes = (_describe_reading(table, label, decimal, summary_labels, options), *notes)
    return [
        Estimates(features, column, lengths, annotation=annotation, notes=notes)
        for column in counts.T
    ]


def find_count_columns(table: Table, options: TableOptions = INFERRED) -> list[str]:
    """Return the columns that look like samples."""
    id_column = options.find_id_column(table)
    return [
        name
        for name in table.columns[1:]
        if name != id_column
        and not ANNOTATION.fullmatch(normalize_column_name(name))
        and normalize_column_name(name) not in TOTAL_COLUMNS
        and table.is_numeric(name)
    ]


def read_h5ad(path: Path) -> AnnData:
    """Read the AnnData file at `path`."""
    import anndata  # Slow to import, and rarely needed.

    with translate_read_errors(path):
        return anndata.read_h5ad(path)


def get_anndata_counts(data: AnnData) -> pd.DataFrame:
    """Return features x samples, from the layer `counts` if it exists, or else from `X`."""
    return data.to_df("counts" if "counts" in data.layers else None).T


def convert_frame_to_estimates(
    counts: pd.DataFrame,
    samples: pd.Index | None,
    source: str,
    annotation: pd.DataFrame | None = None,
    assume_counts: bool = False,
) -> dict[str, Estimates]:
    """Validate `counts`, features x samples, and return the estimates of each of `samples`.

    `annotation` has the rows of `counts`, and defaults to its text columns. `source` names the
    table in errors.
    """
    counts = counts.set_axis(_convert_ids(counts.index, source, "row"))
    counts = counts.set_axis(_convert_ids(counts.columns, source, "column"), axis=1)
    samples = counts.columns if samples is None else samples
    columns = require_sample_columns(samples, list(counts.columns), counts.index, source)
    if annotation is None:
        annotation = counts.drop(columns=columns).select_dtypes(exclude="number")
    annotation = None if annotation.empty else convert_to_text(annotation).set_axis(counts.index)
    counts = counts.loc[~counts.index.str.fullmatch(SUMMARY_ROWS), columns]
    with prefix_errors(source):
        values = [_convert_counts(counts[name]) for name in columns]
    check_counts(values, counts.index, counts.columns, source, assume_counts, Path(source).name)
    return {
        name: Estimates(counts.index, column, annotation=annotation)
        for name, column in zip(samples, values, strict=True)
    }


def convert_to_text(table: pd.DataFrame) -> pd.DataFrame:
    """Convert the cells and labels of `table` to text. A missing cell becomes empty."""
    cells = table.astype(object).map(lambda value: "" if pd.isna(value) else str(value))
    return cells.rename(index=str, columns=str)


def _apply_id_column(
    counts: pd.DataFrame, annotation: pd.DataFrame, options: TableOptions, path: Path
) -> pd.DataFrame:
    """Index `counts` by the column `options.id_column` of `annotation`, if that option is set."""
    if options.id_column is None:
        return counts
    if column := find_column(annotation, options.id_column):
        return counts.set_axis(annotation[column].to_numpy()).drop(columns=column, errors="ignore")
    if options.is_strict:
        raise InputError(
            f"{path}: no column '{options.id_column}'; it has {quote_names(annotation.columns)}"
        )
    return counts


def _convert_ids(labels: pd.Index, source: str, axis_name: str) -> pd.Index:
    """Convert `labels` to text. Each must be present and unique."""
    ids = labels.to_flat_index().astype(str)
    if len(missing := np.flatnonzero(ids.isna() | (ids == ""))):
        raise InputError(f"{source}: {axis_name} {missing[0] + 1} has no ID")
    if ids.has_duplicates:
        raise InputError(f"{source}: duplicate IDs: {quote_names(ids[ids.duplicated()].unique())}")
    return ids


def _convert_counts(column: pd.Series) -> Floats:
    """Return `column` as floats, with NaN for non-numbers and 0 for values below `MIN_COUNT`."""
    if not pd.api.types.is_numeric_dtype(column):
        column = parse_series(column.astype(str).fillna(""))
    counts = column.to_numpy(float, copy=True, na_value=np.nan)
    clear_residues(counts)
    return counts


def _describe_reading(
    table: Table, label: str, decimal: str | None, summary_labels: list[str], options: TableOptions
) -> str:
    """State each choice that `options` can override. The IDs are the first column of `table`."""
    id_column = repr(table.columns[0]) if table.columns[0] else "the unnamed first column"
    choices = [f"feature IDs from {id_column}"]
    if decimal:
        choices.insert(0, f"a {DECIMAL_NAMES[decimal]}")
    if table.path.suffix.lower() != ".xlsx":
        choices.insert(0, f"{DELIMITERS.get(table.delimiter, repr(table.delimiter))} as delimiters")
    text = f"{label} was read with " + " and ".join(
        filter(None, [", ".join(choices[:-1]), choices[-1]])
    )
    if summary_labels:
        text += f", without the summary rows {quote_names(summary_labels)}"
    if options.assume_counts:
        return f"{text}. Its values were taken as counts without a check (assume_counts)."
    return f"{text}. Its values show no sign of normalization, and were taken as counts."


def _is_row_number_column(table: Table, columns: list[str]) -> bool:
    """Return whether `columns[0]` holds the row numbers that R and pandas write before the IDs."""
    first_cells = list(table.get_text(columns[0])[:50])
    is_consecutive = any(
        first_cells == [str(n + start) for n in range(len(first_cells))] for start in (0, 1)
    )
    name = normalize_column_name(columns[1])
    is_id_name = ID_NAME.fullmatch(name) or name in ("gene", "transcript", "feature")
    if not columns[0] and is_id_name and table.is_numeric(columns[0]):
        return True
    return is_consecutive and not table.is_numeric(columns[1])


def _infer_id_column(table: Table, columns: list[str]) -> str:
    """Return the first ID column with a unique value in each row, or else the first of names."""

    def has_ids(column: str) -> bool:
        is_accession = table.get_text(column)[:100].str.match(ACCESSION)
        return bool(
            not column
            or ID_NAME.fullmatch(normalize_column_name(column))
            or is_accession.sum() > 50
        )

    unique_columns = (name for name in columns if has_ids(name) and _is_unique(table, name))
    name_columns = [
        name
        for name in columns
        if has_ids(name) or GENE_NAME.fullmatch(normalize_column_name(name))
    ]
    is_position = (
        ANNOTATION.fullmatch(normalize_column_name(columns[0])) and columns[0] not in name_columns
    )
    return next(unique_columns, name_columns[0] if name_columns and is_position else columns[0])


def _is_unique(table: Table, column: str) -> bool:
    """Return whether the cells of `column` are distinct and non-empty."""
    cells = table.get_text(column)
    return cells.is_unique and "" not in cells


def _read_feature_ids(table: Table, column: str) -> tuple[pd.Index, tuple[str, ...]]:
    """Return the IDs in `column`, and notes for the report.

    Spreadsheets convert both Marc1 and March1 to 1-Mar. They are different genes, so they are
    numbered and kept. Any other duplicate is an error.
    """
    ids = table.get_text(column)
    is_date = np.array(ids.str.fullmatch(SPREADSHEET_DATE), bool)
    is_date[is_date] = ids[is_date].duplicated(keep=False)
    if not is_date.any():
        return table.get_ids(column), ()
    table.filter_rows(~is_date).get_ids(column)
    note = (
        f"The duplicate IDs {quote_names(ids[is_date].unique())} are gene names that a spreadsheet "
        "turned into dates. Each is kept, with a number."
    )
    log.warning("%s: %s", table.path, note)
    suffixes = ids.to_series().groupby(level=0).cumcount().to_numpy() + 1
    return ids.where(~is_date, ids + "#" + suffixes.astype(str)), (note,)
