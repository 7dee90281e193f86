"""The intended amounts of the spike-ins, and the amounts that reach the library."""

import numpy as np
import pandas as pd

from spikebench.config.simulation import Simulation, SpikeIns
from spikebench.core.arrays import Floats, Integers, Mask

TPM_TOLERANCE = 0.05
NEIGHBOR_COUNT = 5
MEASURED_DISPERSION = 0.01
"""The median over nine public ERCC datasets (tests/verification/fit_spike_in_dispersion.py)."""


def compute_intended_copies(
    spike_ins: pd.DataFrame, endogenous_total: float, settings: SpikeIns
) -> Floats:
    """Compute copies per cell, shape (spike_in_count, 2). Both groups get the same volume."""
    mixes = spike_ins[[f"mix{mix}" for mix in settings.mix]].to_numpy()
    return (
        mixes / mixes[:, 0].sum() * endogenous_total * settings.fraction / (1 - settings.fraction)
    )


def build_control_mask(
    spike_ins: pd.DataFrame, reference_genes: Mask, settings: Simulation
) -> Mask:
    """Flag the controls among the endogenous features, then the spike-ins.

    Reference genes, if there are any, replace the spike-ins as controls.
    """
    uses_spike_ins = bool(settings.spike_ins.fraction) and not settings.reference_genes
    return np.concatenate([reference_genes, spike_ins["control"] & uses_spike_ins])


def draw_doses(
    groups: Integers, mrna_change: float, settings: Simulation, rng: np.random.Generator
) -> Floats:
    """Draw each sample's dose per cell, over the intended one. `mrna_change` is by mass."""
    spikes, rrna = settings.spike_ins, settings.rrna
    error, variation = rng.standard_normal((2, len(groups)))
    doses = np.exp(np.take(spikes.dosing_error, groups) * error) * spikes.dosing_bias**groups
    if spikes.added == "per_total_rna":
        rrna_mass = rrna.share * rrna.change**groups * np.exp(rrna.variation * variation)
        doses *= rrna_mass + (1 - rrna.share) * mrna_change**groups
    return doses


def draw_recovery(
    spike_in_count: int, groups: Integers, settings: SpikeIns, rng: np.random.Generator
) -> Floats:
    """Draw the relative recovery, shape (spike_in_count, sample_count). `groups` holds 0 or 1."""
    shared = settings.recovery_sd * rng.standard_normal((spike_in_count, 1))
    by_sample = settings.recovery_noise * rng.standard_normal((spike_in_count, len(groups)))
    by_group = settings.group_recovery_sd * rng.standard_normal((spike_in_count, 1)) * groups
    return np.exp(shared + by_sample + by_group)


def select_dispersions(
    settings: SpikeIns,
    measured: Floats,
    levels: Floats,
    endogenous_levels: Floats,
    endogenous_dispersions: Floats,
) -> Floats:
    """Return the dispersion of each spike-in. `measured` is NaN where the baseline has none."""
    match settings.dispersion:
        case "measured":
            return np.nan_to_num(measured, nan=MEASURED_DISPERSION)
        case "endogenous":
            return interpolate_dispersions(levels, endogenous_levels, endogenous_dispersions)
        case dispersion:
            return np.full(len(levels), dispersion)


def interpolate_dispersions(target_levels: Floats, levels: Floats, dispersions: Floats) -> Floats:
    """Return the median dispersion within 5% of each target level, or of the nearest levels."""
    order = np.argsort(levels, kind="stable")[np.count_nonzero(levels <= 0) :]
    levels, dispersions = levels[order], dispersions[order]
    starts = np.searchsorted(levels, target_levels * (1 - TPM_TOLERANCE))
    ends = np.searchsorted(levels, target_levels * (1 + TPM_TOLERANCE), side="right")
    medians = []
    for level, start, end in zip(target_levels, starts, ends, strict=True):
        rows = np.arange(start, end)
        if start == end:
            neighbors = np.arange(
                max(start - NEIGHBOR_COUNT, 0), min(start + NEIGHBOR_COUNT, len(levels))
            )
            rows = neighbors[np.argsort(np.abs(levels[neighbors] - level))[:NEIGHBOR_COUNT]]
        medians.append(np.median(dispersions[rows]))
    return np.array(medians)
