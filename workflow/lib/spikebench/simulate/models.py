"""Simulate an experiment from the reference or by thinning, as its settings specify."""

import numpy as np
import pandas as pd

from spikebench.config.library import FragmentLength
from spikebench.config.simulation import Simulation
from spikebench.reference.build import get_effective_lengths
from spikebench.simulate import changes, thinning
from spikebench.simulate.absolute import simulate_from_reference
from spikebench.simulate.experiment import Experiment


def run_simulation(
    reference: pd.DataFrame, settings: Simulation, fragments: FragmentLength, seed: int
) -> Experiment:
    """Simulate one experiment: by thinning if `thinning.counts` is set, else from `reference`."""
    if settings.thinning.counts:
        return thinning.simulate_by_thinning(reference[reference["spike_in"]], settings, seed)
    return simulate_from_reference(
        reference, get_effective_lengths(reference, fragments).to_numpy(), settings, seed
    )


def check_simulation(reference: pd.DataFrame, settings: Simulation) -> None:
    """Raise the errors of `run_simulation` that concern which features can change."""
    transcripts = reference[~reference["spike_in"]]
    if settings.thinning.counts:
        counts = thinning.read_real_counts(settings).endogenous
        transcripts = pd.DataFrame({"tpm": thinning.compute_mean_cpm(counts)}, counts.index)
    is_constant = np.zeros(len(transcripts), bool)
    features = changes.Features.from_transcripts(transcripts, is_constant, settings.feature_level)
    if settings.fold_change.table:
        changes.read_fold_changes(features, settings)
    else:
        changes.find_candidates(features, settings)
