"""Assemble a dataset from per-sample estimates, and mark its spike-ins and controls."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from spikebench.config.datasets import Dataset
from spikebench.core.arrays import Integers, Mask
from spikebench.core.count_data import CountData, passes_filter
from spikebench.core.errors import InputError, prefix_errors, quote_names
from spikebench.core.estimates import Estimates
from spikebench.core.spike_in_sets import (
    find_spike_ins,
    get_kit_names,
    is_disabling_pattern,
    match_kit_members,
)
from spikebench.datasets.assembly import JoinedSamples, join_samples
from spikebench.datasets.controls import (
    compute_control_amounts,
    find_controls,
    read_control_ids,
    select_default_controls,
)
from spikebench.datasets.count_tables import read_count_frame
from spikebench.datasets.formula_terms import get_design_columns
from spikebench.datasets.gene_map import read_gene_table
from spikebench.datasets.misspelled_columns import check_column_spelling, check_spike_in_columns
from spikebench.datasets.mixes import find_mix_contradiction, get_control_mixes
from spikebench.datasets.pseudoreplication import check_pseudoreplication
from spikebench.datasets.table_options import TableOptions
from spikebench.datasets.technical_replicates import sum_technical_replicates
from spikebench.stats.stability import select_most_stable

log = logging.getLogger(__name__)


def load_counts(
    estimates: Sequence[Estimates],
    samples: pd.DataFrame,
    dataset: Dataset,
    smallest_group: int,
    needs_controls: bool = False,
) -> JoinedSamples:
    """Return all features, unfiltered, with the spike-ins and controls marked.

    `estimates` and `samples` have one entry for each technical replicate.
    """
    separate_spike_ins = pd.Index([], dtype=str)
    if dataset.spike_in_counts:
        options = TableOptions.from_dataset(dataset, is_strict=False)
        spike_in_counts = read_count_frame(dataset.spike_in_counts, list(samples.index), options)
        with prefix_errors(dataset.spike_in_counts):
            estimates = [
                _append_spike_ins(sample_estimates, spike_in_counts[name])
                for sample_estimates, name in zip(estimates, spike_in_counts, strict=True)
            ]
        separate_spike_ins = spike_in_counts.index
    estimates, samples = sum_technical_replicates(estimates, samples, dataset)
    genes = read_gene_table(estimates[0].features, dataset.genes) if dataset.genes else None
    joined = join_samples(estimates, samples, genes)
    data, source = joined.data, dataset.counts or dataset.samples
    if len(empty := data.samples.index[~data.counts.any(axis=0)]):
        raise InputError(f"{source}: sample {quote_names(empty)} has no counts at all")

    kit_names = get_kit_names(data.features, data.annotation)
    is_spike_in, is_selected = _find_spike_in_rows(data, kit_names, dataset, separate_spike_ins)
    is_expressed = passes_filter(data.counts, smallest_group, **dataset.filter.model_dump())
    data = replace(data, spike_ins=data.features[is_spike_in], notes=joined.notes)
    rows = _select_control_rows(
        data, kit_names, is_selected if is_selected.any() else is_spike_in, is_expressed, dataset
    )
    with prefix_errors(dataset.samples):
        design_columns = get_design_columns(samples, dataset)
        if not (design_columns or dataset.resampling or "design" in dataset.model_fields_set):
            check_column_spelling(samples, "condition")
        if is_spike_in[rows].any():
            check_spike_in_columns(samples, design_columns)
        mixes = get_control_mixes(samples, kit_names[rows])
        data = replace(
            data,
            controls=compute_control_amounts(data, rows, kit_names, mixes),
            controls_from_data=dataset.controls == "stable",
            whole_table=is_disabling_pattern(dataset.spike_ins),
        )
    mix_error = find_mix_contradiction(data, kit_names, mixes)
    if len(unknown := data.features[rows].difference(data.controls.index)):
        cause = f"the ratio between the mixes is unknown for {quote_names(unknown, 3)}"
        if data.controls.empty:
            mix_error = mix_error or cause
        else:
            data = replace(data, notes=(*data.notes, f"Some spike-ins are not controls: {cause}."))
    if not (is_expressed & data.is_endogenous).any():
        raise InputError(
            f"{source}: no endogenous feature passes the filter of "
            f"{dataset.filter.min_count:g} counts in enough samples"
        )
    if needs_controls and mix_error:
        raise InputError(f"{dataset.samples}: {mix_error}")
    if needs_controls and (dataset.controls or is_selected.any()) and not is_expressed[rows].any():
        raise InputError(
            f"{source}: none of {quote_names(data.controls.index, 3)} has enough counts to be a "
            "control"
        )
    if mix_error:
        data = replace(
            data,
            controls=data.controls[:0],
            notes=(*data.notes, f"The spike-ins are not used: {mix_error}."),
        )
    if not dataset.resampling:
        warnings = check_pseudoreplication(joined.estimates, samples, dataset)
        data = replace(data, notes=(*data.notes, *warnings))
    return replace(joined, data=data)


def _append_spike_ins(estimates: Estimates, spike_in_counts: pd.Series) -> Estimates:
    """Append `spike_in_counts`, replacing all-zero rows that have the same IDs."""
    if len(
        duplicates := estimates.features[estimates.counts > 0].intersection(spike_in_counts.index)
    ):
        raise InputError(f"{quote_names(duplicates, 3)} is among the other counts too")
    return estimates.with_counts(spike_in_counts)


def _find_spike_in_rows(
    data: CountData, kit_names: pd.Index, dataset: Dataset, separate: pd.Index
) -> tuple[Mask, Mask]:
    """Return all spike-ins, and those that `spike_ins` or `spike_in_counts` selects.

    A `spike_ins` pattern that matches no ID is applied to the first annotation column it matches.
    """
    pattern = dataset.spike_ins
    is_separate = data.features.isin(separate)
    if is_disabling_pattern(pattern):
        return is_separate, is_separate
    is_selected = np.zeros(len(data.features), bool)
    if pattern:
        annotation = pd.DataFrame() if data.annotation is None else data.annotation
        columns = [data.features, *(pd.Index(column) for _, column in annotation.items())]
        matches = (find_spike_ins(column, pattern)[1] for column in columns)
        try:
            is_selected = next((match for match in matches if match.any()), is_selected)
        except re.error as error:
            raise InputError(
                f"spike_ins: {pattern!r} is not a regular expression: {error}"
            ) from None
        if not is_selected.any():
            raise InputError(
                f"spike_ins: {pattern!r} matches no ID, such as "
                f"{quote_names(data.features[[0, -1]])}"
            )
    is_selected = is_selected | is_separate
    return is_selected | match_kit_members(kit_names), is_selected


def _select_control_rows(
    data: CountData, kit_names: pd.Index, spike_ins: Mask, is_expressed: Mask, dataset: Dataset
) -> Integers:
    """Return the rows that `dataset.controls` selects, by default those of the spike-ins."""
    listed = dataset.controls
    if listed is None:
        return select_default_controls(kit_names, spike_ins)
    if listed == "stable":
        rows = np.flatnonzero(is_expressed & data.is_endogenous)
        rows = rows[select_most_stable(data.select_features(is_expressed & data.is_endogenous))]
        log.info("the most stable feature is %s", data.features[rows[0]])
        return rows
    if isinstance(listed, Path):
        return find_controls(read_control_ids(listed), data.features, str(listed))
    return find_controls(listed, data.features, "controls")
