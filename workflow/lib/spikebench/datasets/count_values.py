"""Distinguish counts, integer or estimated, from normalized or transformed values.

Every test derives a count's variance from its size, so TPM would silently give wrong p-values.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtri

from spikebench.core.arrays import Floats
from spikebench.core.errors import InputError

MAX_COUNT = 1e11
MIN_COUNT = 1e-8
"""Smaller estimates are residues of an EM algorithm, and are read as 0, as kallisto writes them."""
MAX_LOG_VALUE = 32
MAX_FPKM_TOTAL = 3e6
MIN_ROW_COUNT = 20
INSPECTED_SAMPLE_COUNT = 24
PER_MILLION = "counts or transcripts per million (CPM or TPM)"
MIN_FULL_TOTAL, MIN_FILTERED_TOTAL = 0.998, 0.96
"""The fraction of a normalized total that remains after rounding, and without the low features."""
SUB_POISSON = 0.55
"""A ratio of variance to mean that is clearly below that of counts."""
# These are searched in a file's name, in lower case and with its words separated.
UNIT_NAME = re.compile(r"\b(fpkm|rpkm|tpm|cpm|norm)s?\b")
NORMALIZED_NAME = re.compile(r"(?<!un)(?<!non)(?<!pre)(?<!un )(?<!non )(?<!not )normali[sz]ed")


def clear_residues(counts: Floats) -> None:
    """Set the positive values of `counts` below `MIN_COUNT` to 0, in place."""
    counts[(counts > 0) & (counts < MIN_COUNT)] = 0


def check_counts(
    counts: Sequence[Floats],
    features: pd.Index,
    samples: pd.Index,
    source: object,
    assume_counts: bool = False,
    file_name: str = "",
) -> None:
    """Raise `InputError` unless `counts`, an array for each sample, are read counts.

    With `assume_counts`, check only their range.
    """
    if not len(features) or not len(samples):
        raise InputError(f"{source}: there are no counts")
    if not assume_counts:
        inspected = np.column_stack(counts[:INSPECTED_SAMPLE_COUNT])
        is_in_range = np.abs(inspected).max() <= MAX_COUNT
        if is_in_range and (kind := detect_normalization(inspected, file_name)):
            raise InputError(
                f"{source}: the values look like {kind}; the tests need the reads as they were "
                "counted or estimated. If they are such counts, give --assume-counts (in a config "
                "or in Python, assume_counts)"
            )
    for sample, values in zip(samples, counts, strict=True):
        if len(rows := np.flatnonzero(~((values >= 0) & (values <= MAX_COUNT)))):
            location = f"row {features[rows[0]]!r}, column {sample!r}"
            raise InputError(f"{source}: {location}: {_describe_invalid_count(values[rows[0]])}")


def _describe_invalid_count(value: float) -> str:
    if np.isnan(value):
        return "the count is missing or not a number"
    cause = "is negative" if value < 0 else f"is above the limit of {MAX_COUNT:.0e} for a count"
    return f"'{value:g}' {cause}"


def detect_normalization(values: Floats, file_name: str = "") -> str | None:
    """Describe the normalization of `values` and its evidence. Return None for counts."""
    values = np.where(np.abs(values) < MIN_COUNT, 0, values)
    values = values[values.any(axis=1)][:, values.any(axis=0)]
    if not values.size:
        return None
    words = " ".join(re.findall(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+", file_name)).lower()
    if NORMALIZED_NAME.search(words):
        return "normalized counts: the file's name says so"
    totals, is_large = values.sum(axis=0), len(values) >= MIN_ROW_COUNT
    has_integer_counts = _has_integer_counts(values)
    # tximport's scaled counts are fractions too, and add up to the library size, whatever it is.
    min_fraction = MIN_FULL_TOTAL if "scaled" in words else MIN_FILTERED_TOTAL
    for total, kind in (1e6, PER_MILLION), (1, "proportions"), (100, "percentages"):
        fractions = totals / total
        if not has_integer_counts and ((fractions > min_fraction) & (fractions < 1.002)).all():
            return f"{kind}: each sample adds up to about {total:,.0f}"
    if is_large and values.max() < MAX_LOG_VALUE and _compute_integer_fraction(values) < 0.95:
        span = f"they are fractions from {values.min():.3g} to {values.max():.3g}"
        return f"{'logarithms' if values.max() > 1 else 'proportions'}: {span}"
    if (values != np.rint(values)).any() and _are_rescaled(values):
        return "counts per million or other normalized counts: each sample has a step of its own"
    if has_integer_counts:
        is_rounded = (
            np.allclose(totals, 1e6, rtol=0.02) and _compute_poisson_ratio(values, 1) < SUB_POISSON
        )
        return f"{PER_MILLION}, rounded: each sample adds up to a million" if is_rounded else None
    if is_large and len(totals) > 2 and np.ptp(totals) < 1e-5 * totals.mean():
        return f"normalized counts: each sample adds up to {totals.mean():,.0f}"
    # Without zeros, the lowest values may be counts with something added.
    if _compute_poisson_ratio(values, 1.5 if values.all() else 0.2) < SUB_POISSON:
        return "FPKM, TPM or the like: the low ones vary less between samples than counts can"
    if totals.max() < MAX_FPKM_TOTAL and _has_recurring_ratios(values):
        return "FPKM, TPM or the like: whole counts that were scaled by feature and by sample"
    if unit := UNIT_NAME.search(words):
        if unit[1] == "norm":
            return "normalized counts: they are fractions, and the file's name says so"
        # nf-core and tximport name their estimated counts after the TPM that they came from.
        if not re.search("count|scaled", words):
            return f"{unit[1].upper()}: they are fractions, and the file's name says so"
    return None


def _compute_integer_fraction(values: Floats) -> float:
    """Return the fraction of the non-zero `values` that are integers."""
    nonzero = np.abs(values[values != 0])
    return float((np.abs(np.rint(nonzero) - nonzero) <= 1e-9 * nonzero).mean())


def _has_integer_counts(values: Floats) -> bool:
    """Return whether more of `values` are integers than their rounding explains.

    Among estimated counts, the features that share no reads have integers.
    """
    # Rounding to one decimal makes 10% of the values integers, and rounding to two makes 1%.
    threshold = max(0.05, 0.3 * _compute_integer_fraction(10 * values))
    return _compute_integer_fraction(values) > threshold


def _are_rescaled(values: Floats) -> bool:
    """Return whether each sample's values are multiples of a step that differs between samples."""
    steps = np.array([_estimate_step(column) for column in values.T])
    finite = steps[np.isfinite(steps)]
    return 2 * len(finite) > len(steps) and bool(np.ptp(finite) > 0.002 * finite.mean())


def _estimate_step(values: Floats) -> float:
    """Return the step between the lowest `values`, or NaN if only their rounding gives one."""
    gaps = np.diff(np.unique(values)[:100])
    if len(gaps) < MIN_ROW_COUNT:
        return np.nan
    step = gaps[gaps < 1.5 * gaps.min()].mean()
    multiples = gaps[gaps < 5.5 * step] / step
    is_regular = len(multiples) >= 15 and np.abs(multiples - np.rint(multiples)).max() < 0.25
    # Steps of a hundredth come from rounding, and those of a half from reads that are split.
    is_unit_fraction = step < 1.01 and abs(1 / step - round(1 / step)) < 0.01
    return step if is_regular and not is_unit_fraction else np.nan


def _has_recurring_ratios(values: Floats) -> bool:
    """Return whether features share an exact ratio between two samples more than by chance.

    Integer counts do, as 30/20 and 45/30, and dividing by lengths and depths keeps that. It shows
    in tables too small or shallow for the Poisson ratio. A recurring ratio of 1 means no scaling.
    """
    positive = values[(values > 10).all(axis=1), :8]
    logs = np.log(positive[np.argsort(positive.mean(axis=1))[:1000]])
    first, second = np.triu_indices(logs.shape[1], 1)
    ratios = np.sort(logs[:, first] - logs[:, second], axis=0)
    gaps = np.diff(ratios, axis=0)
    ties, expected_tie_count = gaps < 2e-6, (gaps < 2e-4).sum() / 100
    is_unscaled = (np.abs(ratios[1:][ties]) < 2e-6).sum() > 0.02 * ties.sum()
    return bool(ties.sum() > 10 + 4 * expected_tie_count and not is_unscaled)


def _compute_poisson_ratio(values: Floats, min_mean: float) -> float:
    """Return the median variance over mean of the lowest features, at least 1 for counts."""
    means, df = values.mean(axis=1), values.shape[1] - 1
    rows = np.flatnonzero(means >= min_mean)
    if len(rows) < 5 * MIN_ROW_COUNT or not df:
        return np.inf
    lowest = rows[np.argsort(means[rows])[: max(len(rows) // 10, 2 * MIN_ROW_COUNT)]]
    ratios = values[lowest].var(axis=1, ddof=1) / means[lowest]
    return float(np.median(ratios) / (chdtri(df, 0.5) / df))
