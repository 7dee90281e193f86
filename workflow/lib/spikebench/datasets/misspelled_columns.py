"""Reject misspelled optional columns of a sample table, which would otherwise be ignored."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher

import pandas as pd

from spikebench.core.errors import InputError
from spikebench.core.spike_in_sets import KITS
from spikebench.datasets.mixes import parse_mix_names
from spikebench.io.tables import find_column, normalize_column_name

MIN_SIMILARITY = 0.82
_KIT = r"(spike[ds]?(ins?)?|ercc|sirv|sequins?)"
_DOSE = r"(amount|amt|dos(e|age|ing)|vol(ume)?|conc(entration)?|quantity|qty|added|[uµμ]l|[np]g)s?"
SYNONYMS = {
    "spike_in_amount": rf".*{_KIT}.*{_DOSE}(percell|[uµμ]l|[np]g)?|{_DOSE}(of)?{_KIT}|{_KIT}",
    "mix": rf"{_KIT}*mix(es|ture|id|name|number|no|type|used)?|mix{_KIT}|{_KIT}|mxi|imx",
    "strandedness": r"(lib(rary)?|rna)?strand(s|ed|ness|edness|ing|specific(ity)?)?",
    "path": r"(quant|file|sample|counts?)?(path|file|filename|dir|directory|folder)s?",
    "fastq_1": r"(fastq|fq)?(files?|reads?|r|mate)1?|forward",
    "fastq_2": r"(fastq|fq)?(files?|reads?|r|mate)2|reverse",
}
"""For each column, a pattern of the normalized names that users give it by mistake."""
MEASURED_QUANTITY = re.compile(r".*(count|read|fraction|percent|pct|share)s?")
"""A column such as `spike_in_count` is a result of sequencing, not a dose."""


def check_column_spelling(
    samples: pd.DataFrame, expected_name: str, used_columns: Collection[str] = ()
) -> None:
    """Raise `InputError` if `samples` lacks `expected_name` but has a misspelling of it.

    `used_columns` have another purpose, and are not checked.
    """
    if find_column(samples, expected_name) is not None:
        return
    for column in samples:
        if column not in used_columns and _is_misspelling(
            normalize_column_name(column), expected_name
        ):
            raise InputError(
                f"column '{column}' is not read; rename it to '{expected_name}', or remove it if "
                "it holds something else"
            )


def check_spike_in_columns(samples: pd.DataFrame, used_columns: Collection[str]) -> None:
    """Reject misspellings of `mix` and `spike_in_amount`. A constant column changes no result."""
    varying = samples.loc[:, samples.nunique() > 1]
    declared = [name for kit in KITS.values() if (name := find_column(samples, f"{kit.name}_mix"))]
    if find_column(samples, "mix") is None:
        mix_columns = [name for name in varying if _has_mix_names(varying[name])]
        check_column_spelling(varying[mix_columns], "mix", [*used_columns, *declared])
    if find_column(samples, "spike_in_amount") is None:
        dose_columns = [name for name in varying if varying[name].str.match(r"[.,]?\d").any()]
        check_column_spelling(varying[dose_columns], "spike_in_amount", used_columns)


def _is_misspelling(name: str, expected_name: str) -> bool:
    """Return whether the normalized `name` is a synonym of `expected_name`, or is similar to it."""
    if expected_name == "spike_in_amount" and MEASURED_QUANTITY.fullmatch(name):
        return False
    if expected_name in SYNONYMS and re.fullmatch(SYNONYMS[expected_name], name):
        return True
    spellings = [normalize_column_name(expected_name)]
    if expected_name == "mix":
        spellings += [normalize_column_name(f"{prefix}_mix") for prefix in (*KITS, "spike_in")]
    return any(
        re.findall(r"\d", name) == re.findall(r"\d", spelling)
        and SequenceMatcher(a=name, b=spelling).ratio() >= MIN_SIMILARITY
        for spelling in spellings
    )


def _has_mix_names(column: pd.Series) -> bool:
    return any(parse_mix_names(column, kit).isin(kit.mixes).all() for kit in KITS.values())
