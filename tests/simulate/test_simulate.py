"""The simulation of copies per cell, doses and true counts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from spikebench import InputError, simulate_counts
from spikebench.config.reference import Reference
from spikebench.config.simulation import FoldChange, Simulation
from spikebench.core.spike_in_sets import ERCC
from spikebench.reference.build import build_reference_table
from spikebench.simulate.changes import draw_fold_changes, draw_sizes
from spikebench.simulate.experiment import Experiment
from spikebench.simulate.nuisance import draw_negative_binomial
from tests.helpers import R_OUTPUTS

NOISELESS = {"dispersion_scale": 0, "depth": 10**9, "depth_variation": 0}


def select_endogenous(experiment):
    return experiment.transcripts.query("not spike_in")


def normalize_by_true_scale(experiment):
    """Divide the counts by the true scale, which makes them proportional to copies per cell."""
    return experiment.transcripts[experiment.samples.index] / experiment.samples["true_scale"]


@pytest.mark.parametrize(("up_fraction", "low", "high"), [(0.1, 0.65, 0.74), (0.9, 2.55, 2.95)])
def test_paper_settings_give_the_published_total_change(up_fraction, low, high):
    table = build_reference_table(Reference(transcripts=200_000), 1).query("not spike_in")
    tpm = table["tpm"].to_numpy()
    settings = Simulation(changed_fraction=0.2, up_fraction=up_fraction)
    rng = np.random.default_rng(0)
    folds = [draw_fold_changes(table, np.zeros(len(tpm), bool), settings, rng) for _ in range(50)]
    assert low < np.mean(folds @ tpm) / tpm.sum() < high
    assert np.mean(np.array(folds) != 1) == pytest.approx(0.2, abs=0.002)
    assert (folds[0][tpm < 1] == 1).all()


def test_draw_sizes_follows_the_configured_distribution():
    rng = np.random.default_rng(0)
    assert (
        stats.kstest(
            draw_sizes(FoldChange(), 20_000, rng), stats.truncnorm(-0.25, np.inf, 2, 2).cdf
        ).pvalue
        > 0.01
    )
    discrete = FoldChange(distribution="discrete", values=[2, 4], weights=[3, 1])
    assert np.mean(draw_sizes(discrete, 20_000, rng) == 2) == pytest.approx(0.75, abs=0.01)


def test_counts_are_negative_binomial():
    counts = draw_negative_binomial(
        np.full((1, 200_000), 40.0), np.array([0.3]), np.random.default_rng(0)
    )
    assert (counts.mean(), counts.var()) == pytest.approx((40, 40 + 0.3 * 40**2), rel=0.02)


@given(st.integers(0, 2**32), st.integers(2, 5), st.integers(2, 5), st.sampled_from([0.5, 1, 3]))
def test_true_scale_recovers_copies_per_cell(seed, first, second, shift):
    depths = list(np.random.default_rng(seed).uniform(0.5, 2, first + second))
    experiment = simulate_counts(
        seed,
        {"transcripts": 300},
        replicates=[first, second],
        global_shift=shift,
        relative_depths=depths,
        **NOISELESS,
    )
    scaled = normalize_by_true_scale(experiment)[(experiment.counts > 1e5).all(axis=1)]
    assert np.allclose(
        np.log2(scaled[f"B{second}"] / scaled["A1"]),
        experiment.transcripts["log2fc"][scaled.index],
        atol=0.04,
    )
    assert experiment.samples["depth"].to_numpy() == pytest.approx(1e9 * np.array(depths), rel=1e-3)


def test_spike_in_copies_follow_fraction_and_mix():
    truth = simulate_counts(
        changed_fraction=0.2, up_fraction=0.9, spike_ins={"mix": [1, 2]}
    ).transcripts
    spikes = truth[truth["spike_in"]]
    assert spikes["copies_A"].sum() / truth["copies_A"].sum() == pytest.approx(0.02)
    assert np.allclose(2 ** spikes["log2fc"], ERCC.table["2"] / ERCC.table["1"])


def test_apparent_changes_are_relative_to_the_total():
    truth = select_endogenous(simulate_counts(changed_fraction=0.2, up_fraction=0.9))
    assert (truth.query("log2fc == 0 and copies_A > 0")["apparent_log2fc"] < -1).all()
    assert not truth.query("0 < log2fc < 1")["same_sign"].any()


def test_total_rna_change_is_met_or_rejected():
    first, second = select_endogenous(
        simulate_counts(up_fraction=0.3, total_rna_change=[0.99, 1.01])
    )[["copies_A", "copies_B"]].sum()
    assert 0.99 <= second / first <= 1.01
    with pytest.raises(InputError, match="none of 2,000 draws"):
        simulate_counts(total_rna_change=[50, 60])


def test_dosing_error_scales_all_spike_ins_of_a_sample():
    experiment = simulate_counts(
        replicates=100, spike_ins={"dosing_error": 0.25, "dosing_bias": 2}, **NOISELESS
    )
    doses = experiment.samples["dose"]
    spikes = normalize_by_true_scale(experiment).loc[["ERCC-00002", "ERCC-00130"]]
    assert np.log(spikes / doses).std(axis=1).max() < 0.01
    assert np.log(doses[:100]).std() == pytest.approx(0.25, rel=0.2)
    assert doses[100:].median() / doses[:100].median() == pytest.approx(2, rel=0.15)


def test_dose_per_total_rna_follows_rrna():
    samples = simulate_counts(
        changed_fraction=0, spike_ins={"added": "per_total_rna"}, rrna={"share": 0.8, "change": 0.5}
    ).samples
    assert samples["dose"]["B1"] / samples["dose"]["A1"] == pytest.approx(0.8 * 0.5 + 0.2)


def test_reference_genes_stay_constant_under_a_shift():
    truth = select_endogenous(
        simulate_counts(reference_genes=8, global_shift=2, changed_fraction=0)
    )
    assert truth.query("control")["log2fc"].tolist() == [0] * 8
    assert (truth.query("not control and copies_A > 0")["log2fc"] == 1).all()


@pytest.mark.parametrize(
    "nuisance",
    [
        {"gc_bias": "random"},
        {"batch_effect": {"fraction": 0.3}},
        {"outliers": {"fraction": 0.3}},
        {"spike_ins": {"recovery_noise": 0.5}},
    ],
)
def test_nuisance_adds_variance_and_preserves_truth(nuisance):
    clean = simulate_counts(**NOISELESS)
    noisy = simulate_counts(**NOISELESS, **nuisance)
    rows = (clean.counts > 1e5).all(axis=1)
    before, after = (
        np.log(normalize_by_true_scale(experiment)[rows].iloc[:, :5]).std(axis=1).mean()
        for experiment in (clean, noisy)
    )
    assert after > 3 * before
    assert clean.transcripts["log2fc"].equals(noisy.transcripts["log2fc"])


def test_thinning_adds_known_changes_to_real_counts(tmp_path):
    real = pd.read_csv(R_OUTPUTS / "input" / "counts.tsv.gz", sep="\t", index_col=0).iloc[:, :1]
    same = pd.concat([1000 * real.squeeze().rename(f"s{n}") for n in range(6)], axis=1)
    same.to_csv(tmp_path / "real.csv")
    experiment = simulate_counts(
        replicates=3,
        changed_fraction=0.5,
        global_shift=2,
        thinning={"counts": tmp_path / "real.csv"},
    )
    truth = select_endogenous(experiment)[same.loc[select_endogenous(experiment).index, "s0"] > 1e5]
    scaled = normalize_by_true_scale(experiment).loc[truth.index]
    assert (truth["A1"] <= same["s0"][truth.index]).all()
    assert np.allclose(np.log2(scaled["B1"] / scaled["A1"]), truth["log2fc"], atol=0.08)


def test_experiment_round_trips_through_files(tmp_path):
    experiment = simulate_counts(3)
    experiment.save(tmp_path / "1")
    loaded = Experiment.load(tmp_path / "1")
    pd.testing.assert_frame_equal(loaded.transcripts, experiment.transcripts)
    pd.testing.assert_frame_equal(loaded.samples, experiment.samples)
