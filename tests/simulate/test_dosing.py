"""Group-specific dosing errors and spike-in recovery."""

import numpy as np
import pytest

from spikebench import InputError, simulate_counts

NOISELESS = {"dispersion_scale": 0, "depth": 10**9, "depth_variation": 0}


def test_dosing_error_pair_sets_each_groups_standard_deviation():
    samples = simulate_counts(replicates=100, spike_ins={"dosing_error": [0.05, 0.4]}).samples
    actual = np.log(samples["dose"]).groupby(samples["condition"]).std()
    assert actual.tolist() == pytest.approx([0.05, 0.4], rel=0.25)


@pytest.mark.parametrize("value", [-1, [0.1], [0.1, 3], "high"])
def test_invalid_dosing_error_is_rejected(value):
    with pytest.raises(InputError, match="dosing_error"):
        simulate_counts(spike_ins={"dosing_error": value})


def test_group_recovery_differs_between_groups_and_not_between_replicates():
    experiment = simulate_counts(replicates=2, spike_ins={"group_recovery_sd": 0.3}, **NOISELESS)
    counts = experiment.transcripts.query("control")[experiment.samples.index]
    log_counts = np.log(counts / experiment.samples["true_scale"])
    assert (log_counts["B1"] - log_counts["A1"]).std() == pytest.approx(0.3, rel=0.3)
    assert (log_counts["B1"] - log_counts["B2"]).std() < 0.05
