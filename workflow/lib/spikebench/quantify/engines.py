"""The engines: from the true counts of a simulated experiment to each sample's estimates."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from spikebench.config.library import Library
from spikebench.config.simulation import READS_PER_TRANSCRIPT, SpikeIns
from spikebench.config.study import Setting
from spikebench.core.arrays import Floats
from spikebench.core.estimates import Estimates
from spikebench.core.seeds import derive_seed
from spikebench.datasets.quantifications import read_estimates
from spikebench.reference.build import get_effective_lengths
from spikebench.simulate.dosing import compute_intended_copies
from spikebench.simulate.experiment import Experiment


def compute_estimates(
    experiment: Experiment,
    setting: Setting,
    seed: int,
    reference: pd.DataFrame,
    sources: Sequence[Path],
) -> list[Estimates]:
    """Return each sample's estimates by the engine of `setting`.

    `sources` holds the calibration for `classes`, or the directories of a quantifier's output.
    """
    truth, names = experiment.transcripts, experiment.samples.index
    if setting.has_reads:
        return [
            read_estimates(
                next(directory / name for directory in sources if (directory / name).exists())
            )
            for name in names
        ]
    if setting.engine == "classes":
        # The other engines start without numba.
        from spikebench.quantify.classes.calibration import Calibration
        from spikebench.quantify.classes.engine import quantify_counts

        seeds = [derive_sample_seed(seed, name) for name in names]
        true_counts = truth.index, truth["length"].to_numpy(), experiment.counts
        return quantify_counts(
            Calibration.load(sources[0]), *true_counts, setting.bootstraps, seeds
        )
    lengths = effective_lengths = None
    if not setting.thinning.counts:
        lengths = truth["length"].to_numpy(float)
        effective_lengths = get_effective_lengths(
            reference, setting.library.fragment_length
        ).to_numpy()
    return [
        Estimates(truth.index, counts, lengths, effective_lengths)
        for counts in experiment.counts.T.astype(float)
    ]


def derive_sample_seed(seed: int, sample: str) -> int:
    """Derive the seed of `sample` from its experiment's `seed`."""
    return derive_seed(seed, "sample", sample)


def compute_expected_counts(reference: pd.DataFrame, library: Library, depth: int) -> Floats:
    """Return each feature's expected count at the greater of `depth` and the default depth."""
    copies = reference["tpm"].to_numpy(copy=True)
    is_spike_in = reference["spike_in"].to_numpy()
    copies[is_spike_in] = compute_intended_copies(reference[is_spike_in], copies.sum(), SpikeIns())[
        :, 0
    ]
    weights = copies * get_effective_lengths(reference, library.fragment_length).to_numpy()
    return (
        max(depth, READS_PER_TRANSCRIPT * np.count_nonzero(~is_spike_in)) * weights / weights.sum()
    )
