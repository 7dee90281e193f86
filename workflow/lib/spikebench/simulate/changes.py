"""Draw which features change in copies per cell, and their fold changes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtri_exp

from spikebench.config.simulation import FoldChange, Simulation
from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.core.errors import InputError, quote_names
from spikebench.core.feature_ids import match_ids
from spikebench.core.spike_in_sets import match_kit_members
from spikebench.io.tables import read_table

MAX_DRAWS = 2000
MAX_ABS_LOG2FC = 30
REFERENCE_GENE_RANKS = 0.75, 0.98
"""The range of TPM quantiles, among eligible transcripts, from which reference genes are drawn."""


@dataclass(frozen=True)
class Features:
    """The units for which changes are drawn: transcripts, or genes."""

    ids: pd.Index
    tpm: Floats
    is_constant: Mask
    indices: Integers
    """The index of each transcript's feature."""

    @classmethod
    def from_transcripts(cls, transcripts: pd.DataFrame, is_constant: Mask, level: str) -> Self:
        """Group `transcripts` by `level`. The table needs `tpm`, and `gene_id` at gene level."""
        indices, ids = np.arange(len(transcripts)), transcripts.index
        if level == "gene":
            indices, ids = pd.factorize(transcripts["gene_id"])
        tpm = np.bincount(indices, transcripts["tpm"])
        return cls(ids, tpm, np.bincount(indices, is_constant) > 0, indices)


def find_eligible(tpm: Floats, settings: Simulation) -> Mask:
    """Return a mask of the features whose `tpm` is positive and at least `eligible_tpm`."""
    return (tpm >= settings.eligible_tpm) & (tpm > 0)


def find_candidates(features: Features, settings: Simulation) -> tuple[Mask, float]:
    """Return the features that may change, and the probability that each does."""
    if settings.tested_changed_fraction is not None:
        return (features.tpm > 0) & ~features.is_constant, settings.tested_changed_fraction
    eligible = find_eligible(features.tpm, settings) & ~features.is_constant
    fraction = settings.changed_fraction
    if fraction > eligible.mean():
        raise InputError(
            f"changed_fraction is {fraction:g}, but only {eligible.sum():,} of {len(eligible):,} "
            f"{settings.feature_level}s are eligible: the largest possible is "
            f"{np.floor(eligible.mean() * 1e3) / 1e3:g}"
        )
    return eligible, fraction / eligible.mean() if fraction else 0.0


def choose_reference_genes(tpm: Floats, settings: Simulation, rng: np.random.Generator) -> Mask:
    """Return a mask of `reference_genes` random, well-expressed transcripts."""
    chosen = np.zeros(len(tpm), bool)
    if settings.reference_genes:
        low, high = np.quantile(tpm[find_eligible(tpm, settings)], REFERENCE_GENE_RANKS)
        suitable = np.flatnonzero((tpm >= low) & (tpm <= high))
        if len(suitable) < settings.reference_genes:
            raise InputError(f"reference_genes: only {len(suitable)} transcripts are suitable")
        chosen[rng.choice(suitable, settings.reference_genes, replace=False)] = True
    return chosen


def draw_fold_changes(
    transcripts: pd.DataFrame, is_constant: Mask, settings: Simulation, rng: np.random.Generator
) -> Floats:
    """Draw each endogenous transcript's copies per cell in the second group over the first.

    At gene level all isoforms of a gene get its fold change.
    """
    features = Features.from_transcripts(transcripts, is_constant, settings.feature_level)
    shifts = np.where(features.is_constant | (features.tpm == 0), 1.0, settings.global_shift)
    if settings.fold_change.table:
        return (shifts * read_fold_changes(features, settings))[features.indices]
    eligible, probability = find_candidates(features, settings)
    low, high = settings.total_rna_change or (0, np.inf)
    rows, totals = np.flatnonzero(eligible), []
    for _ in range(MAX_DRAWS):
        folds = shifts.copy()
        changed = rows[rng.random(len(rows)) < probability]
        sizes = draw_sizes(settings.fold_change, len(changed), rng)
        folds[changed] *= np.where(
            rng.random(len(changed)) < settings.up_fraction, sizes, 1 / sizes
        )
        totals.append(features.tpm @ folds / features.tpm.sum())
        if low <= totals[-1] <= high:
            return folds[features.indices]
    raise InputError(
        f"total_rna_change: none of {MAX_DRAWS:,} draws was from {low:g} to {high:g}; they ran "
        f"from {min(totals):.3g} to {max(totals):.3g}"
    )


def draw_sizes(settings: FoldChange, size: int, rng: np.random.Generator) -> Floats:
    """Draw `size` fold change magnitudes, each at least 1."""
    if settings.distribution == "discrete":
        weights = np.array(settings.weights or np.ones(len(settings.values)))
        return rng.choice(settings.values, size, p=weights / weights.sum())
    if settings.distribution == "uniform":
        return rng.uniform(settings.floor, settings.ceiling, size)
    log_tail = log_ndtr((settings.mean - settings.floor) / settings.sd)
    return settings.mean - settings.sd * ndtri_exp(log_tail - rng.standard_exponential(size))


def read_fold_changes(features: Features, settings: Simulation) -> Floats:
    """Return each feature's fold change in `fold_change.table`, or 1 if it is not listed.

    Rows of a spike-in kit, which a table of results includes, are ignored.
    """
    assert settings.fold_change.table
    table = read_table(settings.fold_change.table)
    id_column = table.require_column("target_id", "transcript_id", "gene_id", "id", "")
    value_column = table.require_column("log2fc", "log2FoldChange", "logFC")
    table = table.filter_rows(~match_kit_members(table.get_text(id_column)))
    ids, log2fc = table.get_ids(id_column), table.parse_matrix([value_column])[:, 0]
    if len(extreme := np.flatnonzero(np.abs(log2fc) > MAX_ABS_LOG2FC)):
        cause = f"is not between -{MAX_ABS_LOG2FC} and {MAX_ABS_LOG2FC}"
        raise table.make_cell_error(extreme[0], value_column, cause)
    rows = match_ids(ids, features.ids)
    if (rows < 0).any():
        raise InputError(
            f"{table.path}: no {settings.feature_level} of the reference has the ID "
            f"{quote_names(ids[rows < 0], 3)}; expected IDs such as {quote_names(features.ids[:2])}"
        )
    folds = np.ones(len(features.ids))
    folds[rows] = 2**log2fc
    return folds


def apply_isoform_switches(
    copies: Floats,
    genes: pd.Series,
    is_changed: Mask,
    is_constant: Mask,
    fraction: float,
    rng: np.random.Generator,
) -> tuple[Floats, Mask]:
    """Exchange the copies of the two major isoforms in `fraction` of the multi-isoform genes.

    Genes with no transcript in `is_changed` are chosen first, and those with one in `is_constant`
    never. Return the new copies, and a mask of the transcripts that were exchanged.
    """
    switched_copies, is_switched = copies.copy(), np.zeros(len(copies), bool)
    if not fraction:
        return switched_copies, is_switched
    indices, _ = pd.factorize(genes)
    order = np.lexsort((-copies, indices))
    isoform_counts = np.bincount(indices)
    first_rows = np.cumsum(isoform_counts) - isoform_counts
    candidates = np.flatnonzero(
        (np.bincount(indices, copies > 0) > 1) & (np.bincount(indices, is_constant) == 0)
    )
    has_change = np.bincount(indices, is_changed)[candidates] > 0
    priority = np.lexsort((rng.random(len(candidates)), has_change))
    chosen = candidates[priority[: round(fraction * len(candidates))]]
    pairs = order[first_rows[chosen, None] + [0, 1]]
    switched_copies[pairs], is_switched[pairs] = copies[pairs[:, ::-1]], True
    return switched_copies, is_switched
