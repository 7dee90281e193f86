"""Fit a baseline of abundances and dispersions to a user's data, to simulate from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spikebench.config.datasets import Dataset
from spikebench.core.arrays import Floats, Mask
from spikebench.core.count_data import CountData, compute_rates, passes_filter
from spikebench.core.design import Design
from spikebench.core.errors import InputError
from spikebench.core.spike_in_sets import KITS, match_kit_members
from spikebench.core.weighted_scale import estimate_weighted_scale
from spikebench.datasets.comparisons import read_samples_and_check_files
from spikebench.datasets.formulas import build_designs
from spikebench.datasets.gene_map import read_gene_ids
from spikebench.datasets.load import load_counts
from spikebench.datasets.sequence_lengths import add_sequence_lengths
from spikebench.datasets.sources import read_sources
from spikebench.datasets.technical_replicates import merge_sample_rows
from spikebench.io.tables import find_column
from spikebench.io.tsv import write_tsv
from spikebench.normalize.ratios import compute_poscounts_scale
from spikebench.stats.linear import fit_least_squares

UNKNOWN_LENGTH = 1000
"""The length of every feature if none is known, so that TPM equals counts per million."""
LOADING = "loading_"
"""The prefix of the columns that hold the loadings of co-expression components."""
MAX_LOADINGS, MIN_DF_FOR_LOADINGS, MIN_MEAN_COUNT_FOR_LOADINGS = 5, 3, 20
UNTREATED = re.compile(
    r"(?i)(.*[\W_])?(control|ctrl?|ctl|untreated|mock|vehicle|dmso|wt|wild.?type)"
)


@dataclass(frozen=True)
class PilotSpikeIns:
    """The set of spike-ins that has the most reads in a pilot."""

    kind: str
    """A value of `reference.spike_ins`. Rows that belong to no kit are `foreign`."""
    feature_count: int
    read_odds: float
    """Its reads per endogenous read, in the group that is simulated."""
    other_kinds: list[str]


@dataclass(frozen=True)
class Baseline:
    """A fitted table of features, with the simulation settings that match its data."""

    table: pd.DataFrame
    settings: dict[str, Any]
    """The depth and its variation, and the spike-ins' dosing error, for a study."""
    origin: str
    """A sentence that names the samples from which the abundances are computed."""
    spike_ins: PilotSpikeIns | None = None

    def write_table(self, path: Path) -> None:
        """Write `table` to `path` as TSV."""
        write_tsv(self.table.reset_index(names="target_id"), path)


def read_pilot(dataset: Dataset, quantified: Sequence[Path] = ()) -> tuple[CountData, Design]:
    """Return the unfiltered counts of `dataset` and a design, which may have a single group."""
    samples = read_samples_and_check_files(dataset)
    design = _build_pilot_design(merge_sample_rows(samples.covariates, dataset), dataset)
    estimates = read_sources(dataset, samples, quantified)
    data = load_counts(estimates, samples.covariates, dataset, design.smallest_group).data
    if dataset.fasta and data.lengths is None and not (dataset.genes or dataset.tag_counts):
        data = add_sequence_lengths(data, dataset.fasta, dataset.library.fragment_length.mean)
    return data, design


def build_baseline(dataset: Dataset, quantified: Sequence[Path] = ()) -> Baseline:
    """Fit a baseline to `dataset`. Its `genes` label the transcripts, which are not summed."""
    baseline = fit_baseline(*read_pilot(dataset.model_copy(update={"genes": None}), quantified))
    if dataset.genes:
        baseline.table.insert(0, "gene_id", read_gene_ids(baseline.table.index, dataset.genes))
    return baseline


def _build_pilot_design(samples: pd.DataFrame, dataset: Dataset) -> Design:
    """Build a design whose first group, the contrast's reference or the control, is simulated."""
    column = find_column(samples, "condition")
    has_groups = "design" in dataset.model_fields_set or (column and samples[column].nunique() > 1)
    if dataset.design.strip("~ ") == "1" or not (dataset.contrast or has_groups):
        if len(samples) < 2:
            raise InputError(f"{dataset.samples}: dispersions need at least two samples")
        all_samples = np.ones(len(samples), bool)
        return Design(
            np.ones((len(samples), 1)), all_samples, ~all_samples, smallest_group=len(samples) // 2
        )
    design = build_designs(samples, dataset)[0]
    first, second = map(UNTREATED.fullmatch, design.groups)
    if second and not first and not dataset.contrast:
        return replace(design, first=design.second, second=design.first, groups=design.groups[::-1])
    return design


def fit_baseline(data: CountData, design: Design) -> Baseline:
    """Fit the first group's mean abundances and DESeq2's shrunken Cox-Reid dispersions.

    A feature without reads gets the median dispersion.
    """
    from spikebench.stats.deseq2 import (
        fit_deseq2,  # Slow to import, and simulations do not need it.
    )

    counts, is_spike_in = data.rounded_counts, data.is_spike_in
    is_tested = passes_filter(data.counts, design.smallest_group)
    lengths = np.full(len(counts), UNKNOWN_LENGTH) if data.lengths is None else data.lengths
    effective = lengths[:, None] if data.effective_lengths is None else data.effective_lengths
    molecules = compute_rates(data.counts, effective)[:, design.first]
    tpm = (1e6 * molecules / molecules[~is_spike_in].sum(axis=0)).mean(axis=1)
    factors = compute_poscounts_scale(
        data.select_features(is_tested & ~is_spike_in), design
    ).size_factors
    depths = counts.sum(axis=0)
    depth_sd = fit_least_squares(np.log(depths)[None], design.matrix).variance[0] ** 0.5
    settings: dict[str, Any] = {
        "depth": max(round(depths.mean()), 1000),
        "depth_variation": round(min(float(depth_sd), 2), 3),
    }

    doses = None
    if is_spike_in[data.control_rows].any() and data.control_counts.any(axis=0).all():
        # Remove the dosing error, which a sample's spike-ins share, before fitting dispersions.
        doses = estimate_weighted_scale(data.control_counts) / factors
        counts = np.where(is_spike_in[:, None], np.rint(data.counts / doses), counts)
    fitted = fit_deseq2(counts, factors, design.matrix, cooks=False).dispersions
    dispersions = np.nan_to_num(fitted, nan=np.nanmedian(fitted))
    if doses is not None:
        means = data.control_counts.mean(axis=1)
        error = _estimate_dosing_error(doses, means, dispersions[data.control_rows], design)
        settings["spike_ins"] = {"dosing_error": float(f"{min(error, 2):.3g}")}
    columns = {
        "length": lengths,
        "effective_length": effective.mean(axis=1),
        "tpm": tpm,
        "dispersion": dispersions,
    }
    for component, loadings in enumerate(
        _compute_loadings(counts / factors, ~is_spike_in, design).T, 1
    ):
        columns[f"{LOADING}{component}"] = loadings.round(4)
    origin = f"Abundances are the mean of all {design.first.sum()} samples."
    if design.second.any():
        origin = (
            f"Abundances are the mean of the group {design.groups[0]!r}. For another, name it "
            "last in a contrast."
        )
    is_kept = ~is_spike_in | (is_tested & match_kit_members(data.features))
    table = pd.DataFrame(columns, data.features)[is_kept]
    return Baseline(table, settings, origin, _summarize_spike_ins(data, design))


def _summarize_spike_ins(data: CountData, design: Design) -> PilotSpikeIns | None:
    """Summarize the spike-in set with the most reads in the first group, or return None."""
    counts = data.counts[:, design.first]
    odds = (counts / counts[~data.is_spike_in].sum(axis=0)).mean(axis=1)[data.is_spike_in]
    names = data.features[data.is_spike_in]
    masks = {kind: kit.match_members(names) for kind, kit in KITS.items()}
    masks["foreign"] = ~match_kit_members(names)
    totals = {kind: float(odds[mask].sum()) for kind, mask in masks.items() if odds[mask].any()}
    if not totals:
        return None
    kind, *other_kinds = sorted(totals, key=totals.__getitem__, reverse=True)
    return PilotSpikeIns(kind, int(masks[kind].sum()), totals[kind], other_kinds)


def _compute_loadings(normalized: Floats, endogenous: Mask, design: Design) -> Floats:
    """Return the log counts' loadings on the replicates' principal components.

    The shape is (feature_count, component_count). A component is kept if its variance exceeds the
    Marchenko-Pastur bound for independent features.
    """
    is_used = endogenous & (normalized.mean(axis=1) >= MIN_MEAN_COUNT_FOR_LOADINGS)
    df = design.residual_df
    if df < MIN_DF_FOR_LOADINGS or is_used.sum() <= df:
        return np.zeros((len(normalized), 0))
    logs = np.log(normalized + 1)
    residuals = logs - fit_least_squares(logs, design.matrix).coefficients @ design.matrix.T
    scores = residuals[is_used] / np.maximum(
        np.linalg.norm(residuals[is_used], axis=1, keepdims=True), 1e-12
    )
    variances, directions = np.linalg.eigh(scores.T @ scores / len(scores))
    noise_threshold = (1 + np.sqrt(df / len(scores))) ** 2 / df
    loadings = (
        residuals
        @ directions[:, variances > noise_threshold][:, ::-1][:, :MAX_LOADINGS]
        / np.sqrt(df)
    )
    return np.where(endogenous[:, None], loadings - np.median(loadings[is_used], axis=0), 0)


def _estimate_dosing_error(
    doses: Floats, means: Floats, dispersions: Floats, design: Design
) -> float:
    """Return the standard deviation of the log `doses`, beyond the controls' counting noise."""
    noise = 1 / (means / (1 + dispersions * means)).sum()
    return max(fit_least_squares(np.log(doses)[None], design.matrix).variance[0] - noise, 0) ** 0.5
