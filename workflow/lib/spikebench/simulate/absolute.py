"""Simulate changes in copies per cell, and sequence them to a fixed depth."""

import numpy as np
import pandas as pd

from spikebench.config.simulation import Simulation
from spikebench.core.arrays import Floats
from spikebench.core.seeds import create_rng_factory
from spikebench.datasets.baseline import LOADING
from spikebench.simulate import changes, dosing, nuisance
from spikebench.simulate.experiment import Experiment, assign_groups_and_batches, build_experiment


def simulate_from_reference(
    reference: pd.DataFrame, effective_lengths: Floats, settings: Simulation, seed: int
) -> Experiment:
    """Simulate one experiment. The `tpm` of `reference` is the first group's copies per cell."""
    rng = create_rng_factory(seed)
    is_spike_in = reference["spike_in"].to_numpy()
    tpm, lengths, dispersions = reference[["tpm", "length", "dispersion"]].to_numpy(float).T
    groups, batches = assign_groups_and_batches(settings)

    is_constant = changes.choose_reference_genes(
        tpm[~is_spike_in], settings, rng("reference genes")
    )
    folds = changes.draw_fold_changes(
        reference[~is_spike_in], is_constant, settings, rng("changes")
    )
    second_copies, is_switched = changes.apply_isoform_switches(
        tpm[~is_spike_in] * folds,
        reference["gene_id"][~is_spike_in],
        (folds != settings.global_shift) & (tpm[~is_spike_in] > 0),
        is_constant,
        settings.isoform_switch_fraction,
        rng("isoform switches"),
    )
    endogenous = np.column_stack([tpm[~is_spike_in], second_copies])
    copies = np.vstack(
        [
            endogenous,
            dosing.compute_intended_copies(reference[is_spike_in], tpm.sum(), settings.spike_ins),
        ]
    )
    is_control = dosing.build_control_mask(reference[is_spike_in], is_constant, settings)

    masses = lengths[~is_spike_in] @ endogenous
    doses = dosing.draw_doses(groups, masses[1] / masses[0], settings, rng("doses"))
    molecules = copies[:, groups]
    molecules[is_spike_in] *= doses * dosing.draw_recovery(
        is_spike_in.sum(), groups, settings.spike_ins, rng("recovery")
    )
    molecules[~is_spike_in] *= nuisance.draw_sample_effects(
        len(folds), batches, settings, rng("effects")
    )
    is_eligible = changes.find_eligible(tpm, settings)
    molecules *= nuisance.draw_gc_bias(reference["gc"].to_numpy(), is_eligible, settings, rng("gc"))

    fragments = molecules * effective_lengths[:, None]
    depths = settings.get_depth(len(folds)) * nuisance.draw_relative_depths(
        groups, settings, rng("depths")
    )
    scales = depths / fragments.sum(axis=0)
    expected = fragments * scales
    dispersions = dispersions.copy()
    dispersions[is_spike_in] = dosing.select_dispersions(
        settings.spike_ins, dispersions[is_spike_in], copies[is_spike_in, 0], tpm, dispersions
    )
    loadings = reference.filter(regex=f"^{LOADING}").fillna(0).to_numpy() * settings.coexpression
    coexpression_factors, residual_dispersions = nuisance.draw_coexpression(
        loadings * settings.dispersion_scale**0.5,
        dispersions * settings.dispersion_scale,
        len(groups),
        rng("shared variation"),
    )
    counts = nuisance.draw_negative_binomial(
        expected * coexpression_factors, residual_dispersions, rng("counts")
    )
    features = reference.assign(isoform_switch=np.pad(is_switched, (0, is_spike_in.sum())))
    return build_experiment(features, copies, is_control, expected, counts, scales, doses, settings)
