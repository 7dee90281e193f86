"""Summing technical replicates: the runs or lanes of one biological sample."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from spikebench.config.datasets import Dataset
from spikebench.core.arrays import Floats, Floats32
from spikebench.core.count_data import compute_rates
from spikebench.core.errors import InputError, prefix_errors, quote_names
from spikebench.core.estimates import Estimates
from spikebench.core.spike_in_sets import KITS
from spikebench.datasets.covariates import parse_categories, require_column
from spikebench.datasets.formula_terms import get_design_columns
from spikebench.io.tables import find_column

SPIKE_IN_COLUMNS = "spike_in_amount", "mix", *(f"{kit}_mix" for kit in KITS)


def merge_sample_rows(samples: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """Return one row for each value of `dataset.sum_by`, indexed by that value.

    Columns that differ between technical replicates are dropped. If the analysis uses such a
    column, raise `InputError`. Without `sum_by`, return `samples`.
    """
    if dataset.sum_by is None:
        return samples
    with prefix_errors(dataset.samples):
        required_columns = [
            *get_design_columns(samples, dataset),
            *filter(None, (find_column(samples, name) for name in SPIKE_IN_COLUMNS)),
        ]
    with prefix_errors(f"{dataset.samples}: sum_by"):
        names = _get_summed_names(samples, dataset.sum_by)
        groups = samples.groupby(names, sort=False)
        is_varying = groups.nunique() > 1
        for column in required_columns:
            if is_varying[column].any():
                name = is_varying[column].idxmax()
                values = samples[column][names == name]
                raise InputError(
                    f"the samples {quote_names(values.index)} have the {dataset.sum_by} '{name}' "
                    f"but differ in '{column}' ({quote_names(values.unique())}), so they cannot be "
                    "summed"
                )
    return groups.first().loc[:, ~is_varying.any()]


def sum_technical_replicates(
    estimates: Sequence[Estimates], samples: pd.DataFrame, dataset: Dataset
) -> tuple[Sequence[Estimates], pd.DataFrame]:
    """Return the estimates and the sample table with one entry for each value of `sum_by`."""
    if dataset.sum_by is None:
        return estimates, samples
    merged_samples = merge_sample_rows(samples, dataset)
    if len(merged_samples) == len(samples):
        return estimates, merged_samples
    note = (
        f"The {len(samples)} rows of the sample table were summed by {dataset.sum_by} into "
        f"{len(merged_samples)} samples."
    )
    replicates: dict[str, list[Estimates]] = {name: [] for name in merged_samples.index}
    summed_names = _get_summed_names(samples, dataset.sum_by)
    for run, run_name, name in zip(estimates, samples.index, summed_names, strict=True):
        replicates[name].append(run.reorder_features(estimates[0].features, run_name))
    return [_sum_estimates(runs, note) for runs in replicates.values()], merged_samples


def _get_summed_names(samples: pd.DataFrame, column: str) -> np.ndarray:
    """Return each row's value in `column`, which names the sample that it is summed into."""
    return parse_categories(samples[require_column(column, samples)]).to_numpy()


def _sum_estimates(runs: list[Estimates], note: str) -> Estimates:
    loaders = [run.bootstraps for run in runs if run.bootstraps]
    return replace(
        runs[0],
        counts=np.sum([run.counts for run in runs], axis=0),
        effective_lengths=_pool_effective_lengths(runs),
        bootstraps=partial(_sum_bootstraps, loaders) if len(loaders) == len(runs) else None,
        notes=(*(text for run in runs for text in run.notes), note),
    )


def _pool_effective_lengths(runs: list[Estimates]) -> Floats | None:
    """Return the lengths for which the sum's counts per base are the sum of the runs'."""
    known_lengths = [run.effective_lengths for run in runs if run.effective_lengths is not None]
    if len(known_lengths) < len(runs):
        return None
    counts, lengths = np.array([run.counts for run in runs]), np.array(known_lengths)
    total_rates = compute_rates(counts, lengths).sum(axis=0)
    pooled = lengths.mean(axis=0)
    np.divide(counts.sum(axis=0), total_rates, out=pooled, where=total_rates > 0)
    return np.where(np.ptp(lengths, axis=0) > 0, pooled, lengths[0])


def _sum_bootstraps(loaders: list[Callable[[], Floats32]]) -> Floats32:
    """Sum as many bootstraps as every run has.

    Runs that were quantified with one seed, as is kallisto's default, have correlated bootstraps
    at equal indexes, so each run's are rotated by its own offset.
    """
    total = loaders[0]()
    for offset, load_bootstraps in enumerate(loaders[1:], 1):
        bootstraps = np.roll(load_bootstraps(), offset, axis=1)
        bootstrap_count = min(total.shape[1], bootstraps.shape[1])
        total = total[:, :bootstrap_count] + bootstraps[:, :bootstrap_count]
    return total
