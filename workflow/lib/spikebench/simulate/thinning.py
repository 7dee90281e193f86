"""Add known changes to real counts by binomial thinning (Gerard 2020).

The endogenous counts keep their distribution and correlations. Spike-ins are either simulated, with
a known dose, or taken from the table, with their real dosing error.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from spikebench.config.simulation import Simulation, Thinning
from spikebench.core.arrays import Floats
from spikebench.core.errors import InputError
from spikebench.core.scale import center_factors
from spikebench.core.seeds import create_rng_factory
from spikebench.core.spike_in_sets import find_spike_ins
from spikebench.datasets.controls import select_default_controls
from spikebench.datasets.count_tables import read_count_frame
from spikebench.simulate import changes, dosing, nuisance
from spikebench.simulate.experiment import Experiment, assign_groups_and_batches, build_experiment

MIN_FEATURE_COUNT = 20


@dataclass(frozen=True)
class RealCounts:
    """The rounded counts of a real table, each as features x samples."""

    endogenous: pd.DataFrame
    spike_ins: pd.DataFrame


def read_real_counts(settings: Simulation) -> RealCounts:
    """Read the table `thinning.counts`, and check that it has enough samples for `replicates`."""
    thinning, required_count = settings.thinning, sum(settings.replicates)
    real = _read_cached_counts(thinning, tuple(file.stat().st_ctime_ns for file in thinning.files))
    if (sample_count := real.endogenous.shape[1]) < required_count:
        raise InputError(
            f"{thinning.counts}: {sample_count} samples, but `replicates` needs {required_count}"
        )
    return real


@lru_cache(maxsize=2)
def _read_cached_counts(thinning: Thinning, _change_times: tuple[int, ...]) -> RealCounts:
    """Read and split the table into endogenous and spike-in counts, subsampled to `features`.

    `_change_times` only invalidates the cache when a file changes.
    """
    assert thinning.counts
    counts = read_count_frame(thinning.counts, list(thinning.samples) if thinning.samples else None)
    counts = counts.round().astype(np.int64)
    is_spike_in, matches_pattern = find_spike_ins(counts.index, thinning.spike_ins)
    spikes = counts[matches_pattern if matches_pattern.any() else is_spike_in]
    if thinning.spike_in_counts:
        spikes = read_count_frame(thinning.spike_in_counts, list(counts)).round().astype(np.int64)
    if (counts[~is_spike_in] > 0).all(axis=1).sum() < MIN_FEATURE_COUNT:
        raise InputError(
            f"{thinning.counts}: fewer than {MIN_FEATURE_COUNT} features have reads in every sample"
        )
    if thinning.keep_spike_ins and not spikes.any().all():
        raise InputError(
            f"{thinning.counts}: `keep_spike_ins` is set, but a sample has no spike-in reads"
        )
    endogenous = counts[~is_spike_in]
    if thinning.features:
        totals = endogenous.sum(axis=1)
        ranked = totals[totals > 0].sort_values(kind="stable").index
        indices = np.linspace(0, len(ranked) - 1, min(thinning.features, len(ranked))).astype(int)
        endogenous = endogenous[endogenous.index.isin(ranked[indices])]
    return RealCounts(endogenous, spikes)


def compute_mean_cpm(counts: pd.DataFrame) -> Floats:
    """Return each feature's mean counts per million, which thinning uses as its TPM."""
    return (1e6 * counts / counts.sum()).mean(axis=1).to_numpy()


def simulate_by_thinning(
    spike_in_table: pd.DataFrame, settings: Simulation, seed: int
) -> Experiment:
    """Simulate one experiment by thinning. `spike_in_table` is the reference's spike-in rows."""
    rng, real = create_rng_factory(seed), read_real_counts(settings)
    groups, batches = assign_groups_and_batches(settings)
    sample_names = rng("samples").choice(
        np.sort(real.endogenous.columns), len(groups), replace=False
    )
    observed = real.endogenous[sample_names].to_numpy()
    baseline = compute_mean_cpm(real.endogenous)
    is_constant = changes.choose_reference_genes(baseline, settings, rng("reference genes"))
    transcripts = pd.DataFrame({"tpm": baseline}, real.endogenous.index)
    folds = changes.draw_fold_changes(transcripts, is_constant, settings, rng("changes"))

    # Thinning can only remove reads. To keep as many as possible, the global shift goes into the
    # scale, and each feature's factors are divided by their maximum over the samples.
    shifts = settings.global_shift**groups
    target_factors = folds[:, None] ** groups / shifts
    target_factors *= nuisance.draw_sample_effects(len(folds), batches, settings, rng("effects"))
    max_factors = target_factors.max(axis=1)
    keep_probabilities = target_factors / max_factors[:, None]
    depths = (
        np.bincount(groups, (keep_probabilities * baseline[:, None]).sum(axis=0))
        / settings.replicates
    )
    depth_factors = (depths.min() / depths)[groups]
    keep_probabilities *= depth_factors
    size_factors = _compute_size_factors(observed)
    scales = size_factors * depth_factors / shifts
    endogenous = np.column_stack([baseline, baseline * folds]) / max_factors[:, None]
    reads_per_copy = (observed / size_factors).mean(axis=1).sum() / baseline.sum()

    if settings.thinning.keep_spike_ins:
        real_spike_counts = real.spike_ins[sample_names].to_numpy()
        spike_probabilities = depth_factors / shifts / (depth_factors / shifts).max()
        spike_means = real_spike_counts * spike_probabilities
        spike_counts = rng("counts").binomial(real_spike_counts, spike_probabilities)
        doses = center_factors(real_spike_counts.sum(axis=0) / size_factors)
        intended = np.tile(
            (real_spike_counts / size_factors).mean(axis=1)[:, None] / reads_per_copy, 2
        )
        names = real.spike_ins.index
        is_control = np.isin(
            np.arange(len(names)), select_default_controls(names, np.ones(len(names), bool))
        )
        spike_in_table = pd.DataFrame({"control": is_control}, names)
    else:
        totals = endogenous.sum(axis=0)
        intended = dosing.compute_intended_copies(spike_in_table, totals[0], settings.spike_ins)
        doses = dosing.draw_doses(groups, totals[1] / totals[0], settings, rng("doses"))
        recovery = dosing.draw_recovery(
            len(spike_in_table), groups, settings.spike_ins, rng("recovery")
        )
        spike_means = intended[:, groups] * doses * recovery * scales * reads_per_copy
        dispersions = dosing.select_dispersions(
            settings.spike_ins,
            np.full(len(spike_in_table), np.nan),
            intended[:, 0] * reads_per_copy,
            *_estimate_moments(observed / size_factors),
        )
        spike_counts = nuisance.draw_negative_binomial(spike_means, dispersions, rng("counts"))

    names = real.endogenous.index.append(spike_in_table.index).rename("target_id")
    is_spike_in = np.arange(len(names)) >= len(folds)
    return build_experiment(
        pd.DataFrame(
            {"gene_id": names, "length": np.nan, "spike_in": is_spike_in, "isoform_switch": False},
            names,
        ),
        np.vstack([endogenous, intended]),
        dosing.build_control_mask(spike_in_table, is_constant, settings)
        & (np.append(baseline, intended[:, 0]) > 0),
        np.vstack([observed * keep_probabilities, spike_means]),
        np.vstack([rng("thinning").binomial(observed, keep_probabilities), spike_counts]),
        scales,
        doses,
        settings,
    )


def _compute_size_factors(counts: Floats) -> Floats:
    """Return median-of-ratios size factors, which are the true scale before thinning."""
    logs = np.log(counts[counts.all(axis=1)])
    return np.exp(np.median(logs - logs.mean(axis=1, keepdims=True), axis=0))


def _estimate_moments(normalized: Floats) -> tuple[Floats, Floats]:
    """Return each feature's mean and method-of-moments dispersion."""
    means = normalized.mean(axis=1)
    return means, np.maximum(normalized.var(axis=1, ddof=1) - means, 0) / np.maximum(means, 1) ** 2
