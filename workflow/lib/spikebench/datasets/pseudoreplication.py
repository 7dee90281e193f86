"""Detecting technical replicates that are listed as biological ones.

Two runs of one library differ by Poisson noise alone (Marioni et al. 2008). The statistic is a
pair's dispersion index: the variance of its count differences over the Poisson variance.
"""

import logging
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from spikebench.config.datasets import Dataset
from spikebench.core.arrays import Floats, Integers
from spikebench.core.errors import InputError, quote_names
from spikebench.core.estimates import Estimates
from spikebench.datasets.formula_terms import get_design_columns
from spikebench.datasets.model_matrix import label_cells
from spikebench.io.tables import normalize_column_name

log = logging.getLogger(__name__)

MAX_DISPERSION_INDEX = 1.4
"""Pairs below it are technical replicates."""
MIN_INDEX_RATIO = 2
"""A column separates samples if pairs with different values have this many times the index."""
MIN_MEAN_COUNT, TARGET_MEAN_COUNT = 100, 1000
"""Poisson noise hides biological variation in low counts, and lane effects show in high ones."""
MIN_FEATURE_COUNT, MAX_FEATURE_COUNT = 100, 1000
MAX_PAIR_COUNT = 200
CHI_SQUARED_MEDIAN = 0.454936
BIOLOGICAL_UNIT = re.compile(
    r"(lib(rary)?|(bio(logical)?)?sample|specimen|bio(logical)?rep(licate)?|patient|donor|subject"
    r"|individual|animal|mouse)(id|name|accession)?"
)


def check_pseudoreplication(
    estimates: Sequence[Estimates], samples: pd.DataFrame, dataset: Dataset
) -> list[str]:
    """Detect samples of one group that differ by Poisson noise only.

    Raise `InputError` if a column identifies the technical replicates. Otherwise return the
    warnings for the report.
    """
    counts = _select_counts(estimates)
    if len(counts) < MIN_FEATURE_COUNT:
        return []
    groups = label_cells(samples[get_design_columns(samples, dataset, tested_only=True)])
    pairs = _pair_nearest_samples(counts, groups)
    suspects = np.unique(pairs[compute_dispersion_indexes(counts, pairs) < MAX_DISPERSION_INDEX])
    if not suspects.size:
        return []
    column = _find_replicate_column(counts, samples, groups, get_design_columns(samples, dataset))
    if column is None:
        warning = (
            f"The samples {quote_names(samples.index[suspects])} differ from another of their "
            "group by no more than counting noise. If they are technical replicates, the p-values "
            "are too small: name their biological sample in a column, and give that to --sum-by."
        )
        log.warning("%s: %s", dataset.samples, warning)
        return [warning]
    example = samples.index[_pair_by_column(samples[column], groups)[0]]
    advice = (
        f"sum them with --sum-by {column} (`sum_by` in a config or in Python)"
        if _is_nested(samples[column], groups)
        else f"'{column}' repeats across groups, so give each biological sample its own value in "
        "it, and sum them with --sum-by (`sum_by` in a config or in Python)"
    )
    raise InputError(
        f"{dataset.samples}: samples with the same '{column}', such as {quote_names(example)}, "
        f"differ by no more than counting noise, so they are technical replicates; {advice}"
    )


def compute_dispersion_indexes(counts: Floats, pairs: Integers) -> Floats:
    """Return the dispersion index of each of `pairs` (pairs x 2) of columns of `counts`.

    It is a median over the features, and is 1 for Poisson noise. It is NaN if a sample is so
    shallow that Poisson noise would hide biological variation.
    """
    first, second = counts[:, pairs[:, 0]] + 0.5, counts[:, pairs[:, 1]] + 0.5
    totals = first + second
    fraction = np.median(first / totals, axis=0)
    chi_squared = (first - fraction * totals) ** 2 / (totals * fraction * (1 - fraction))
    is_deep = np.minimum(np.median(first, axis=0), np.median(second, axis=0)) >= MIN_MEAN_COUNT
    return np.where(is_deep, np.median(chi_squared, axis=0) / CHI_SQUARED_MEDIAN, np.nan)


def _select_counts(estimates: Sequence[Estimates]) -> Floats:
    """Return features x samples, for the features whose mean is nearest `TARGET_MEAN_COUNT`.

    With bootstraps, counts are divided by their quantification overdispersion, which restores
    Poisson noise (Baldoni et al. 2024).
    """
    means = sum((sample.counts for sample in estimates), np.zeros(1)) / len(estimates)
    rows = np.flatnonzero(means >= MIN_MEAN_COUNT)
    rows = rows[np.argsort(np.abs(np.log(means[rows] / TARGET_MEAN_COUNT)))[:MAX_FEATURE_COUNT]]
    counts = np.column_stack([sample.counts[rows] for sample in estimates])
    if estimates[0].bootstraps is None:
        return counts
    bootstraps = estimates[0].bootstraps()[rows]
    overdispersion = bootstraps.var(axis=1, ddof=1) / np.maximum(bootstraps.mean(axis=1), 1)
    return counts / np.maximum(overdispersion, 1)[:, None]


def _pair_nearest_samples(counts: Floats, groups: Integers) -> Integers:
    """Pair each sample that has replicates with the most correlated one of its group."""
    logs = np.log(counts + 0.5)
    logs -= logs.mean(axis=0)
    logs -= logs.mean(axis=1, keepdims=True)
    pairs = [np.empty((0, 2), np.int64)]
    for group in np.flatnonzero(np.bincount(groups) > 1):
        members = np.flatnonzero(groups == group)
        products = logs[:, members].T @ logs[:, members]
        distances = products.diagonal() - 2 * products
        np.fill_diagonal(distances, np.inf)
        pairs.append(np.column_stack([members, members[distances.argmin(axis=1)]]))
    return np.concatenate(pairs)


def _pair_by_column(column: pd.Series, groups: Integers) -> Integers:
    """Pair each sample with the previous one of its group that has the same non-empty value."""
    indexes = pd.Series(np.arange(len(column)))
    previous = indexes.groupby([groups, column.to_numpy()]).shift()
    is_paired = previous.notna().to_numpy() & (column != "").to_numpy()
    return np.column_stack([previous[is_paired], indexes[is_paired]]).astype(np.int64)


def _find_replicate_column(
    counts: Floats, samples: pd.DataFrame, groups: Integers, design_columns: list[str]
) -> str | None:
    """Return the column whose equal values mark technical replicates, or None.

    Every group has many constant columns, so a column must either be named for a biological unit,
    or separate the samples that differ by counting noise from those that differ by more.
    """
    ranks = {}
    for name, column in samples.items():
        pairs = _pair_by_column(column, groups)
        if not _compute_index_quantile(counts, pairs, 0.8) < MAX_DISPERSION_INDEX:
            continue
        is_unit = bool(BIOLOGICAL_UNIT.fullmatch(normalize_column_name(str(name))))
        is_first = ~np.isin(np.arange(len(samples)), pairs[:, 1])
        other_pairs = _pair_by_column(pd.Series(np.where(is_first, "first", "")), groups)
        within_index = _compute_index_quantile(counts, pairs, 0.5)
        between_index = _compute_index_quantile(counts, other_pairs, 0.5)
        is_separating = between_index > MIN_INDEX_RATIO * max(within_index, 1)
        if is_unit or (is_separating and name not in design_columns):
            ranks[str(name)] = len(pairs), _is_nested(column, groups), is_unit
    return max(ranks, key=ranks.__getitem__, default=None)


def _compute_index_quantile(counts: Floats, pairs: Integers, quantile: float) -> float:
    """Return a quantile of the dispersion indexes of `pairs`, or NaN if none has one."""
    indexes = compute_dispersion_indexes(counts, pairs[:: len(pairs) // MAX_PAIR_COUNT + 1])
    return pd.Series(indexes).quantile(quantile)


def _is_nested(column: pd.Series, groups: Integers) -> bool:
    """Return whether each value of `column` occurs in only one of `groups`."""
    return bool((pd.Series(groups).groupby(column.to_numpy()).nunique() == 1).all())
