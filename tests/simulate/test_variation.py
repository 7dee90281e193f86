"""Variation between replicates: spike-in dispersion, coexpression and batches."""

import numpy as np
import pytest

from spikebench import InputError, benchmark, simulate_counts

DEEP = {"depth": 10**9, "depth_variation": 0, "changed_fraction": 0}


def get_log_counts(experiment, spike_in):
    rows = (experiment.transcripts["spike_in"] == spike_in) & (experiment.counts > 5000).all(axis=1)
    return np.log(experiment.counts[rows] / experiment.samples["true_scale"].to_numpy())


@pytest.mark.parametrize(("settings", "expected"), [({}, 0.01), ({"dispersion": 0.04}, 0.04)])
def test_spike_in_counts_have_the_configured_dispersion(settings, expected):
    experiment = simulate_counts(replicates=50, spike_ins=settings, **DEEP)
    variances = get_log_counts(experiment, spike_in=True).var(axis=1, ddof=1)
    assert variances.mean() == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(("dispersion", "expected"), [("measured", 0.002), ("endogenous", 0.05)])
def test_named_spike_in_dispersions_come_from_the_baseline(tmp_path, dispersion, expected):
    rows = [f"t{index},{index + 1},1000,0.05" for index in range(100)] + ["ERCC-00002,9,1061,0.002"]
    (tmp_path / "baseline.csv").write_text("\n".join(["target_id,tpm,length,dispersion", *rows]))
    experiment = simulate_counts(
        reference={"baseline": tmp_path / "baseline.csv"},
        replicates=300,
        spike_ins={"dispersion": dispersion},
        **DEEP,
    )
    counts = experiment.transcripts.loc["ERCC-00002", experiment.samples.index].astype(float)
    assert counts.var() / counts.mean() ** 2 == pytest.approx(expected, rel=0.2)


def test_coexpression_correlates_features_and_keeps_their_variance():
    correlated, independent = (
        get_log_counts(simulate_counts(replicates=100, coexpression=value, **DEEP), spike_in=False)
        for value in (True, False)
    )
    first_components = [
        np.linalg.eigvalsh(np.corrcoef(logs))[-1] / len(logs) for logs in (correlated, independent)
    ]
    assert first_components[0] > 0.1 > 0.02 > first_components[1]
    assert np.median(correlated.var(axis=1)) == pytest.approx(
        np.median(independent.var(axis=1)), rel=0.15
    )


def test_partly_confounded_batch_biases_fold_changes_unless_in_the_design():
    effect = {"fraction": 1, "sd": 2, "assignments": [1, 1, 1, 1, 7, 1, 7, 7, 7, 7]}
    study = {"batch_effect": effect, "sweep": {"batch_effect.in_design": [True, False]}}
    adjusted, unadjusted = benchmark(
        defaults={"engine": "counts"}, studies={"a": study}, methods=["voom+oracle"], progress=False
    ).accuracy["rmse"]
    assert unadjusted > 2 * adjusted


def test_batch_per_replicate_pairs_the_samples():
    experiment = simulate_counts(
        replicates=4, batch_effect={"fraction": 1, "batches": 4}, dispersion_scale=0, **DEEP
    )
    logs = get_log_counts(experiment, spike_in=False)
    assert np.abs(logs[:, :4] - logs[:, 4:]).max() < 0.1 < np.median(logs.std(axis=1))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"batch_effect": {"assignments": [1, 2]}}, "2 entries for 10 samples"),
        ({"batch_effect": {"fraction": 1, "assignments": [1] * 5 + [2] * 5}}, "rank deficient"),
        ({"spike_ins": {"dispersion": -1}}, "spike_ins.dispersion: expected 'measured'"),
    ],
)
def test_invalid_settings_are_rejected(settings, message):
    with pytest.raises(InputError, match=message):
        simulate_counts(**settings)
