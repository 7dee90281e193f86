"""Match samples to the columns of a count table."""

import re
from collections.abc import Sequence

import pandas as pd

from spikebench.core.arrays import Integers
from spikebench.core.errors import InputError, quote_names
from spikebench.core.feature_ids import ONE_SIDED_VERSIONS, match_names, to_r_names

ALIGNMENT_SUFFIX = re.compile(
    r"([._]?ALIGNED|[._](SORTEDBYCOORD|TOTRANSCRIPTOME|SORT(ED)?|MARKDUP|DEDUP|OUT|ACCEPTED_HITS))*"
    r"\.(BAM|SAM|CRAM)$"
)


def match_sample_columns(samples: pd.Index, columns: Sequence[str]) -> Integers:
    """Return each sample's column index, or -1.

    An exact name matches first. Otherwise a column matches if it is the only one that differs just
    by letter case, punctuation, R's `make.names`, a BAM file's path, or a version.
    """
    names = set(_normalize_punctuation(samples))

    def extract_sample_names(paths: pd.Index) -> pd.Index:
        return pd.Index(
            [_extract_sample_name(path, names) for path in _normalize_punctuation(paths)]
        )

    spellings = [
        (to_r_names, to_r_names),
        (_normalize_punctuation_and_underscores, _normalize_punctuation_and_underscores),
        (_normalize_punctuation, extract_sample_names),
    ]
    return match_names(samples, pd.Index(columns, dtype=str), [*spellings, *ONE_SIDED_VERSIONS])


def require_sample_columns(
    samples: pd.Index, columns: Sequence[str], row_names: pd.Index, source: object
) -> list[str]:
    """Return each sample's column name, or raise `InputError` with the prefix `source`.

    `row_names` serves only to detect a transposed table, for the error message.
    """
    indices = match_sample_columns(samples, columns)
    if (indices >= 0).all():
        return [columns[index] for index in indices]
    if samples[indices < 0].isin(row_names).all() and (indices < 0).mean() > 0.5:
        raise InputError(
            f"{source}: the samples are in the rows; transpose the table, so that each sample is "
            "a column"
        )
    raise InputError(
        f"{source}: no single column for sample {quote_names(samples[indices < 0])} among "
        f"{quote_names(columns, 8)}"
    )


def _normalize_punctuation(names: pd.Index) -> pd.Index:
    """Return `names` in upper case, with a dot for each non-word character."""
    return names.str.replace(r"\W", ".", regex=True).str.upper()


def _normalize_punctuation_and_underscores(names: pd.Index) -> pd.Index:
    """Return `names` in upper case, with a dot for each non-word character or underscore."""
    return _normalize_punctuation(names).str.replace("_", ".")


def _extract_sample_name(path: str, names: set[str]) -> str:
    """Return the longest of `names` that ends `path` before the aligner's suffix, or else `path`.

    R may have replaced the slashes by dots, so a name can start after any dot.
    """
    stem, is_alignment = ALIGNMENT_SUFFIX.subn("", path)
    parts = re.sub(r"^X(?=\d)", "", stem).split(".") if is_alignment else []
    suffixes = [stem, *(".".join(parts[start:]) for start in range(len(parts)))]
    return next((suffix for suffix in suffixes if suffix in names), path)
