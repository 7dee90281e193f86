"""Match names between files that spell them differently."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spikebench.core.arrays import Integers

Spelling = Callable[[pd.Index], pd.Index]


def match_ids(requested: pd.Index, available: pd.Index) -> Integers:
    """Return the row of each of `requested` in `available`, or -1.

    An exact match takes precedence. Otherwise Gencode's `|` fields, letter case, a version suffix
    and R's rewriting are ignored.
    """
    spellings = _strip_gencode_fields, _strip_version, to_r_names
    return match_names(
        requested, available, [*zip(spellings, spellings, strict=True), *ONE_SIDED_VERSIONS]
    )


def match_names(
    requested: pd.Index, available: pd.Index, spellings: Iterable[tuple[Spelling, Spelling]]
) -> Integers:
    """Match exactly, then by each pair of `spellings` of `requested` and `available`.

    A spelling that two names of one side share matches nothing, and no row is assigned twice.
    """
    codes, distinct = pd.factorize(requested)
    rows = available.get_indexer(distinct)
    for spell_requested, spell_available in spellings:
        if (rows >= 0).sum() == min(len(distinct), len(available)):
            break
        requested_keys = spell_requested(distinct)
        available_keys = spell_available(available)
        is_unassigned = ~available_keys.duplicated(keep=False)
        is_unassigned[rows[rows >= 0]] = False
        is_unmatched = (rows < 0) & ~requested_keys.duplicated(keep=False)
        rows[is_unmatched] = np.append(np.flatnonzero(is_unassigned), -1)[
            available_keys[is_unassigned].get_indexer(requested_keys[is_unmatched])
        ]
    return rows[codes]


def to_r_names(names: pd.Index) -> pd.Index:
    """Rewrite `names` as R's `make.names` does, in upper case."""
    composed = names.str.normalize("NFC")  # macOS stores accents as separate characters.
    legal = composed.str.replace(r"^(?=[\d_]|[^\w.]|\.\d)", "X", regex=True)
    return legal.str.replace(r"\W", ".", regex=True).str.upper()


def _strip_gencode_fields(names: pd.Index) -> pd.Index:
    return _replace_pattern(names, r"^(ENS[^|]*)\|.*")


def _strip_version(names: pd.Index) -> pd.Index:
    return _replace_pattern(
        names, r"^(ENS[A-Z]*\d+|[NX][MR]_\d+)(?:\.\d+)?(_PAR_Y)?(?:\|.*)?$", r"\1\2"
    )


def _strip_numeric_suffix(names: pd.Index) -> pd.Index:
    return _replace_pattern(names, r"^(.*)\.\d+$")


def _replace_pattern(names: pd.Index, pattern: str, replacement: str = r"\1") -> pd.Index:
    """Replace `pattern` in the upper-case `names`. Arrow is several times faster than pandas."""
    uppercase = pc.utf8_upper(pa.array(names, pa.string()))
    return pd.Index(
        pc.replace_substring_regex(uppercase, pattern, replacement).to_numpy(False), object
    )


def _to_uppercase(names: pd.Index) -> pd.Index:
    return names.str.upper()


# Outside Ensembl and RefSeq, digits after a dot can tell genes apart, as in PomBase's SPAC212.11.
# They are taken for a version only if the other file has the name without them.
ONE_SIDED_VERSIONS: list[tuple[Spelling, Spelling]] = [
    (_strip_numeric_suffix, _to_uppercase),
    (_to_uppercase, _strip_numeric_suffix),
]
