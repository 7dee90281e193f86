"""Validate the output of a custom method, and convert it to a `Scale` or a `Result`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spikebench.core.arrays import Floats
from spikebench.core.count_data import CountData
from spikebench.core.errors import MethodError, quote_names
from spikebench.core.result import Result, adjust_pvalues
from spikebench.core.scale import Scale, Shift, center_factors
from spikebench.io.numbers import parse_series
from spikebench.io.tables import Table, find_column
from spikebench.normalize.checks import require_positive

MISSING = ("", "NA", "NaN", "nan")
MIN_SORTED_PVALUES = 20
"""The number of distinct ascending p-values from which a table is considered sorted."""

type ColumnReporter = Callable[[list[str]], None]
"""A callback that receives the names of the columns that were not read."""


def convert_scale(output: Any, data: CountData, report_unread: ColumnReporter) -> Scale:
    """Accept a `Scale`, size factors, a features x samples matrix, or a table of either."""
    if isinstance(output, Scale):
        _check_scale(output, data)
        factors = convert_scale(output.factors, data, report_unread)
        return replace(
            output, size_factors=factors.size_factors, feature_factors=factors.feature_factors
        )
    is_file = isinstance(output, Table)
    frame = _convert_factors(output, data)
    if not find_column(frame, "size_factor") and data.samples.index.isin(frame.columns).any():
        table = _JoinedTable(frame, is_file, "target_id", data.features, data.removed_features)
        scale = _read_feature_factors(table, data)
    else:
        table = _JoinedTable(frame, is_file, "sample", data.samples.index)
        scale = _read_size_factors(table, data)
    report_unread(table.unread_columns)
    return scale


def convert_result(output: Any, data: CountData, report_unread: ColumnReporter) -> Result:
    """Accept a `Result` or a table. A feature that the table omits is untested."""
    extras = {}
    if isinstance(output, Result):
        extras = output.extras
        fields = {
            name: getattr(output, name) for name in ("log2fc", "pvalue", "qvalue", "se", "df")
        }
        columns = {name: values for name, values in fields.items() if values is not None}
        output = _convert_frame(columns | extras)
    if not isinstance(output, pd.DataFrame | Table):
        raise MethodError(f"a test must return a DataFrame, not {type(output).__name__}")
    frame, is_file = _convert_frame(output), isinstance(output, Table)
    table = _JoinedTable(frame, is_file, "target_id", data.features, data.removed_features)
    log2fc = table.read_numbers("log2fc", -np.inf)
    pvalues = table.read_numbers("pvalue", 0, 1)
    _check_pvalues(pvalues, table.is_positional)
    qvalues = (
        table.read_numbers("qvalue", 0, 1)
        if table.has_column("qvalue")
        else adjust_pvalues(pvalues)
    )
    se = table.read_numbers("se") if table.has_column("se") else None
    df = None
    if se is not None and table.has_column("df"):
        df = table.read_numbers("df", 1e-9)
        if (incomplete := np.isnan(se + df) & ~np.isnan(pvalues)).any():
            raise MethodError(f"no `se` or no `df` for {quote_names(data.features[incomplete])}")
    extras = {name: table.extract_column(name).to_numpy() for name in extras}
    report_unread(table.unread_columns)
    return Result(log2fc, pvalues, qvalues, se, extras, df)


def _check_pvalues(pvalues: Floats, is_positional: bool) -> None:
    """Raise `MethodError` if all `pvalues` are NaN, or are sorted although matched by position."""
    steps = np.diff(pvalues[~np.isnan(pvalues)])
    if np.isnan(pvalues).all():
        raise MethodError("no feature has a p-value")
    if is_positional and (steps >= 0).all() and np.count_nonzero(steps) >= MIN_SORTED_PVALUES:
        raise MethodError("the rows are sorted by p-value, so they need a column 'target_id'")


def _convert_frame(source: Any) -> pd.DataFrame:
    """Return a DataFrame whose column names are strings. The cells of a file stay text."""
    if isinstance(source, Table):
        return pd.DataFrame({name: source.get_text(name) for name in source.columns})
    try:
        frame = pd.DataFrame(source).rename(columns=str)
    except (TypeError, ValueError) as error:
        raise MethodError(f"the return value is not a table: {error}") from None
    if frame.columns.has_duplicates:
        raise MethodError(
            f"duplicate column {quote_names(frame.columns[frame.columns.duplicated()])}"
        )
    return frame


def _convert_factors(output: Any, data: CountData) -> pd.DataFrame:
    """Convert a normalization's `output` to a column `size_factor`, or to features x samples."""
    if isinstance(output, pd.DataFrame) and output.columns.equals(pd.RangeIndex(len(data.samples))):
        output = output.set_axis(data.samples.index, axis=1)
    if isinstance(output, pd.DataFrame | Table):
        return _convert_frame(output)
    if isinstance(output, pd.Series | Mapping):
        return pd.Series(output).to_frame("size_factor")
    try:
        values = np.asarray(output)
    except ValueError as error:
        raise MethodError(f"the return value is not an array: {error}") from None
    if values.shape == data.counts.shape:
        return pd.DataFrame(values, columns=data.samples.index)
    if values.squeeze().ndim > 1:
        raise MethodError(f"the factors have shape {values.shape}, expected {data.counts.shape}")
    return pd.DataFrame({"size_factor": values.ravel()})


def _read_size_factors(table: _JoinedTable, data: CountData) -> Scale:
    """Build a `Scale` from `size_factor` and the optional error, shift and covariate columns."""
    factors = table.read_numbers("size_factor")
    if (absent := np.isnan(factors)).any():
        raise MethodError(f"no size factor for {quote_names(data.samples.index[absent])}")
    shift = None
    if table.has_column("shift_se"):
        df = table.read_numbers("shift_df", 1)[0] if table.has_column("shift_df") else np.inf
        shift = Shift(table.read_numbers("shift_se")[0], df)
    names = [name for name in table.unread_columns if name.startswith("covariate")]
    scale = Scale(
        center_factors(
            require_positive(np.where(np.isinf(factors), 0, factors), data, "has no usable factor")
        ),
        table.read_numbers("se") if table.has_column("se") else None,
        covariates=np.column_stack([table.read_numbers(name, -np.inf) for name in names])
        if names
        else None,
        shift=shift,
    )
    _check_scale(scale, data)
    return scale


def _read_feature_factors(table: _JoinedTable, data: CountData) -> Scale:
    """Centre each row. A sample's size factor is its geometric mean over the endogenous rows."""
    factors = np.column_stack([table.read_numbers(sample) for sample in data.samples.index])
    is_omitted = np.isnan(factors).all(axis=1) & ~data.is_endogenous
    if (invalid := ~((factors > 0) & np.isfinite(factors)).all(axis=1) & ~is_omitted).any():
        raise MethodError(
            f"the factors of {quote_names(data.features[invalid])} are not all positive and finite"
        )
    logs = np.log(factors)
    logs -= logs.mean(axis=1, keepdims=True)
    logs[is_omitted] = log_sizes = logs[data.is_endogenous].mean(axis=0)
    return Scale(np.exp(log_sizes), feature_factors=np.exp(logs))


def _check_scale(scale: Scale, data: CountData) -> None:
    """Raise `MethodError` if an optional field of `scale` has an invalid shape or value."""
    feature_count, sample_count = data.counts.shape
    expected_shapes = {
        "standard_errors": (sample_count,),
        "denominator": (feature_count,),
        "denominator_amounts": (sample_count,),
        "covariates": (sample_count, *np.asarray(scale.covariates).shape[1:2]),
        "counts": data.counts.shape,
    }
    for name, expected in expected_shapes.items():
        if (values := getattr(scale, name)) is None:
            continue
        if np.shape(values) != expected:
            raise MethodError(f"`{name}` has shape {np.shape(values)}, expected {expected}")
        if name != "standard_errors" and not np.isfinite(np.asarray(values, float)).all():
            raise MethodError(f"`{name}` has a missing or infinite value")
    if (shift := scale.shift) and not (0 <= shift.se < np.inf and shift.df > 0):
        raise MethodError(f"the shift has se {shift.se} and df {shift.df}; both must be positive")


class _JoinedTable:
    """A method's table with one row for each of `expected_ids`. Reading a column removes it.

    Rows for `ignored_ids` are dropped. A function's table without IDs is taken in the order of the
    data. A file never is, since the program that wrote it may have sorted it.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        is_file: bool,
        id_column: str,
        expected_ids: pd.Index,
        ignored_ids: pd.Index | None = None,
    ) -> None:
        self._header = list(frame.columns)
        known_ids = expected_ids if ignored_ids is None else expected_ids.append(ignored_ids)
        ids, column = _find_ids(frame, is_file, id_column, known_ids, len(expected_ids))
        self.is_positional = ids is None
        if ids is None:
            if is_file or not frame.index.equals(pd.RangeIndex(len(frame))):
                raise MethodError(
                    f"no column '{id_column}'; the table has {quote_names(frame.columns)}, and "
                    "rows are not matched by position"
                )
            if len(frame) != len(expected_ids):
                raise MethodError(
                    f"{len(frame)} rows and no column '{id_column}', for {len(expected_ids)} IDs"
                )
            ids = expected_ids
        if ids.has_duplicates:
            raise MethodError(f"duplicate {id_column} {quote_names(ids[ids.duplicated()])}")
        if len(unknown := ids.difference(known_ids)):
            raise MethodError(f"unknown {id_column} {quote_names(unknown)}")
        self._frame = frame.drop(columns=[column, ""], errors="ignore").set_axis(ids)
        self._frame = self._frame.reindex(expected_ids)

    @property
    def unread_columns(self) -> list[str]:
        return list(self._frame.columns)

    def has_column(self, name: str) -> bool:
        return find_column(self._frame, name) is not None

    def extract_column(self, name: str) -> pd.Series:
        """Remove the column `name` from the table, and return it."""
        if (column := find_column(self._frame, name)) is None:
            raise MethodError(f"no column '{name}'; the table has {quote_names(self._header, 10)}")
        return self._frame.pop(column)

    def read_numbers(self, name: str, minimum: float = 0, maximum: float = np.inf) -> Floats:
        """Return the column `name` as numbers, with NaN for a missing value."""
        cells = self.extract_column(name)
        is_text = cells.dtype == "str"
        numbers = (
            parse_series(cells.fillna("")) if is_text else pd.to_numeric(cells, errors="coerce")
        )
        values = numbers.to_numpy(float, copy=True)
        invalid = ~((values >= minimum) & (values <= maximum) | cells.isna() | cells.isin(MISSING))
        if invalid.any():
            row = invalid.idxmax()
            cause = f"is not a number from {minimum} to {maximum}"
            raise MethodError(f"row {row!r}, column '{cells.name}': '{cells[row]}' {cause}")
        return values


def _find_ids(
    frame: pd.DataFrame, is_file: bool, id_column: str, known_ids: pd.Index, row_count: int
) -> tuple[pd.Index | None, str | None]:
    """Return the rows' IDs, or None, and their column, which is None for the index."""
    if column := find_column(frame, id_column):
        return pd.Index(frame[column]).astype(str), column
    index = frame.index
    if not (is_file or (index.dtype.kind in "iu" and (index < row_count).all())):  # Else positions.
        return index.to_flat_index().map(str), None
    for column in frame.select_dtypes(["str", "object", "category"]):
        ids = pd.Index(frame[column]).astype(str)
        if (
            ids.is_unique
            and ids.isin(known_ids).mean() > 0.5
            and not (is_file and _are_row_numbers(ids))
        ):
            return ids, column
    return None, None


def _are_row_numbers(ids: pd.Index) -> bool:
    """Return whether `ids` are R's or pandas' default row names, which numeric IDs resemble."""
    return any(set(ids) == set(map(str, range(start, start + len(ids)))) for start in (0, 1))
