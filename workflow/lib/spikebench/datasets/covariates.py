"""Parse the columns of a sample table as categorical or numeric covariates."""

import re
from collections.abc import Iterable
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa

from spikebench.core.errors import InputError, quote_names, suggest_correction
from spikebench.io.numbers import infer_series_decimal, match_numbers, parse_numbers, parse_series
from spikebench.io.tables import find_column

MISSING_PATTERN = (
    r"(?i)[#<]?n[/.]?a\.?>?|nan|n[/.]d\.?|\?+|\.|unknown|missing"
    r"|not[ _](available|applicable|collected|provided|reported)"
)
MISSING_IF_UNIQUE_PATTERN = r"(?i)-+|none|null|nd"
"""These words are also valid treatments or genotypes, but a valid level has replicates."""
LABEL_WORDS = re.compile(
    r"id|patient|donor|subject|individual|participant|animal|mouse|litter|cage|family|pair|block"
    r"|batch|experiment|run|lane|plate|flowcell|lab|site|rep|replicate|clone|line|strain|genotype"
    r"|group"
)
MEASUREMENT_WORDS = re.compile(
    r"age|time|timepoint|(sec|second|min|minute|hr|hour|day|week|month|year)s?|h|hpi|dpi|dose"
    r"|concentration|temperature|amount|weight|height|bmi|rin|pmi|score|percent"
)


def require_column(name: str, samples: pd.DataFrame) -> str:
    """Return the column of `samples` that matches `name`, or raise `InputError`."""
    if (column := find_column(samples, name)) is None:
        raise InputError(f"no column '{name}'; {suggest_correction(name, samples.columns)}")
    return column


def parse_categories(column: pd.Series, compared: Iterable[str] = ()) -> pd.Series:
    """Return each sample's level. A missing-value word is a level only if it is in `compared`."""
    column = column.str.strip().str.normalize("NFC")  # An accent has two encodings.
    if len(empty := column.index[column == ""]):
        raise InputError(f"sample {quote_names(empty)} has nothing in column '{column.name}'")
    is_unique_missing = column.str.fullmatch(MISSING_IF_UNIQUE_PATTERN) & ~column.duplicated(
        keep=False
    )
    is_compared = column.str.casefold().isin([level.strip().casefold() for level in compared])
    if len(
        missing := column[
            (column.str.fullmatch(MISSING_PATTERN) | is_unique_missing) & ~is_compared
        ]
    ):
        raise InputError(
            f"sample {quote_names(missing.index)} has the missing value {missing.iloc[0]!r} in "
            f"column '{column.name}'; fill it in, leave the sample out, or rename it if it is a "
            "real level"
        )
    spellings = pd.Index(column.unique())
    keys = pd.Index([_get_level_key(*item) for item in _parse_levels(column).items()])
    if len(near_duplicates := spellings[keys.duplicated(keep=False)]):
        raise InputError(
            f"column '{column.name}' has {quote_names(near_duplicates)}, which differ only in case "
            "or spelling"
        )
    return column


def parse_measurements(column: pd.Series) -> pd.Series:
    """Return `column` as finite numbers, or raise `InputError`."""
    numbers = parse_series(column)
    if len(invalid_samples := column.index[~np.isfinite(numbers)]):
        raise InputError(f"sample {quote_names(invalid_samples)} has no number in '{column.name}'")
    return numbers


def is_measurement(column: pd.Series) -> bool:
    """Return whether a covariate is numeric. Integers that all repeat, like batches, are not."""
    if _matches_name(LABEL_WORDS, column) or (numbers := _parse_if_numeric(column)) is None:
        return False
    repeated = numbers.duplicated(keep=False)
    if (numbers % 1).any() or repeated.mean() < 0.5:
        return True
    if repeated.all() or numbers.nunique() <= 2:
        return False
    if _matches_name(MEASUREMENT_WORDS, column):
        return True
    raise InputError(
        f"the numbers in column '{column.name}' could be labels or a measurement; write "
        f"factor({column.name}) or numeric({column.name}) in the design"
    )


def is_trend(column: pd.Series) -> bool:
    """Return whether the tested column is numeric, given that no contrast names its levels."""
    if column.nunique() <= 2 or _matches_name(LABEL_WORDS, column):
        return False
    if (numbers := _parse_if_numeric(column)) is None or numbers.nunique() <= 2:
        return False
    if _matches_name(MEASUREMENT_WORDS, column) or (np.diff(np.unique(numbers)) != 1).any():
        return True
    raise InputError(
        f"the numbers in column '{column.name}' could be labels or a measurement; a contrast must "
        f"name two of them, or the design must say numeric({column.name}) for a trend"
    )


def sort_levels(column: pd.Series) -> list[str]:
    """Return the levels of `column`: numbers by value, then text in alphabetical order."""
    numbers = _parse_levels(column)
    return sorted(numbers, key=lambda level: (numbers[level], level.casefold()))


def require_level(requested: str, column: pd.Series) -> str:
    """Return the level that matches `requested`, ignoring letter case and number format."""
    levels = sort_levels(column)
    if requested in levels:
        return requested
    numbers = _parse_levels(column, requested)
    for level in levels:
        has_same_text = level.casefold() == normalize("NFC", requested).casefold()
        if has_same_text or numbers[level] == numbers[requested] < np.inf:
            return level
    raise InputError(
        f"column '{column.name}' has no level '{requested}'; it has {quote_names(levels)}"
    )


def _get_level_key(level: str, number: float) -> str | float:
    """Return a normalized key of a level, equal for `WT 1` and `wt1.`, or for `1` and `1.0`."""
    letters = "".join(normalize("NFKC", level).casefold().split()).removesuffix(".")
    return number if number < np.inf else letters


def _parse_levels(column: pd.Series, *other_levels: str) -> dict[str, float]:
    """Map each distinct level to its number, or to infinity.

    The result only orders and matches labels, so either decimal separator is accepted, and
    ambiguity is not an error.
    """
    levels = [*column.unique(), *other_levels]
    cells = pa.array(levels, pa.string())
    decimals = ",." if infer_series_decimal(column) == "," else ".,"
    preferred, fallback = (parse_numbers(cells, decimal) for decimal in decimals)
    numbers = np.where(np.isnan(preferred), fallback, preferred)
    return dict(zip(levels, np.where(np.isfinite(numbers), numbers, np.inf), strict=True))


def _parse_if_numeric(column: pd.Series) -> pd.Series | None:
    """Parse a numeric column. A few words among many distinct numbers are errors, not levels."""
    is_number = match_numbers(pa.array(column, pa.string()))
    is_varied = column[is_number].nunique() > len(column) / 2
    return parse_measurements(column) if is_varied or is_number.all() else None


def _matches_name(pattern: re.Pattern[str], column: pd.Series) -> bool:
    """Return whether the last recognized word in the column's name matches `pattern`.

    Thus `patient_age` is a measurement, and `time_block` is a label.
    """
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(column.name))]
    known_words = [
        word for word in words if LABEL_WORDS.fullmatch(word) or MEASUREMENT_WORDS.fullmatch(word)
    ]
    return bool(known_words and pattern.fullmatch(known_words[-1]))
