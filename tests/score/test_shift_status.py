"""The status in shift.tsv and the verdict, for each fault of the spike-ins."""

import numpy as np
import pandas as pd
import pytest

from spikebench import analyze
from spikebench.core.spike_in_sets import SEQUINS
from tests.shift_data import ERCC_IDS, simulate_tables

METHOD = "voom+anchored"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def run_analysis(counts, samples, **settings):
    """Return the first row of the shift table, the verdict, and the samples named as failed."""
    analysis = analyze(counts, samples, **settings)
    diagnostics = analysis.diagnostics["samples"]
    is_failed = diagnostics.get("controls_failed", np.zeros(len(samples), bool))
    failed = diagnostics["sample"][is_failed].tolist()
    return analysis.shift.iloc[0], " ".join(analysis.verdict.split()), failed


def scale_spike_ins(counts, sample_names, factor):
    scaled = (counts.loc[ERCC_IDS, sample_names] * factor).round().astype(int)
    counts.loc[ERCC_IDS, sample_names] = scaled


@pytest.mark.parametrize(
    ("fold", "dosing_error", "expected"),
    [
        (2, 0.05, "increase"),
        (0.5, 0.05, "decrease"),
        (1, 0.05, "no_shift"),
        (1, 0.4, "inconclusive"),
    ],
)
def test_status_follows_interval(rng, fold, dosing_error, expected):
    shift, _, _ = run_analysis(*simulate_tables(rng, (4, 4), dosing_error, fold))
    assert shift["status"] == expected
    assert shift["control_heterogeneity"] < 0.06


def test_disagreeing_controls_are_unreliable(rng):
    folds = rng.lognormal(np.log(1.6), 0.25, len(ERCC_IDS))
    shift, verdict, _ = run_analysis(*simulate_tables(rng, control_folds=folds))
    assert shift["status"] == "unreliable"
    assert shift["low"] < 0 < shift["high"]
    assert "disagree with each other" in verdict
    assert "Use only the relative columns" in verdict


def test_large_shift_is_detected_despite_disagreeing_controls(rng):
    folds = rng.lognormal(0, 0.2, len(ERCC_IDS))
    shift, verdict, _ = run_analysis(*simulate_tables(rng, fold=10, control_folds=folds))
    assert shift["status"] == "increase"
    assert "disagree with each other" in verdict


@pytest.mark.parametrize("sequin_count", [5, 60])
@pytest.mark.parametrize("ercc_fold", [1, 3])
def test_interval_includes_each_kits_shift(rng, ercc_fold, sequin_count):
    ids = ERCC_IDS.append(SEQUINS.table.index[:sequin_count])
    folds = np.where(ids.isin(ERCC_IDS), ercc_fold, 1)
    shift, verdict, _ = run_analysis(
        *simulate_tables(rng, fold=2, control_ids=ids, control_folds=folds)
    )
    assert shift["low"] < np.log2(2 / ercc_fold) <= 1 < shift["high"]
    assert shift["status"] == ("increase" if ercc_fold == 1 else "unreliable")
    assert ("-fold by Sequins" in verdict) == (ercc_fold != 1)


def test_reference_genes_have_no_common_bias(rng):
    ids = [f"reference{number}" for number in range(20)]
    tables = simulate_tables(rng, fold=2, control_ids=ids, control_folds=rng.lognormal(0, 0.2, 20))
    shift, _, _ = run_analysis(*tables, controls=ids)
    assert shift["control_heterogeneity"] > 0.15
    assert 0.5 < shift["low"] < 1 < shift["high"] < 1.5


@pytest.mark.parametrize(
    ("sizes", "faulty", "factor"),
    [
        ((2, 2), ["B2"], 10),
        ((2, 2), ["B2"], 0.1),
        ((3, 3), ["B2", "B3"], 0.01),
        ((3, 3), ["A1", "A2"], 10),
        ((5, 5), ["B1", "B2", "B3", "B4"], 0.01),
    ],
)
def test_contradictory_replicates_are_kept_and_unreliable(rng, sizes, faulty, factor):
    counts, samples = simulate_tables(rng, sizes)
    scale_spike_ins(counts, faulty, factor)
    shift, verdict, failed = run_analysis(counts, samples)
    assert shift["status"] == "unreliable"
    assert f"replicates of {faulty[0][0]} contradict each other" in verdict
    assert failed == []


def test_minority_of_failed_samples_is_excluded(rng):
    counts, samples = simulate_tables(rng, (5, 5))
    scale_spike_ins(counts, ["B2", "B4"], 0.01)
    shift, _, failed = run_analysis(counts, samples)
    assert (shift["status"], failed) == ("no_shift", ["B2", "B4"])


@pytest.mark.parametrize("factor", [0, 2e-4, 5e-3])
def test_group_with_only_stray_spike_in_reads_is_unreliable(rng, factor):
    counts, samples = simulate_tables(rng, (3, 4))
    counts.loc[ERCC_IDS] *= 10
    scale_spike_ins(counts, ["B1", "B2", "B3", "B4"], factor)
    shift, verdict, _ = run_analysis(counts, samples)
    assert shift["status"] == "unreliable"
    assert "cannot be told" in verdict


@pytest.mark.parametrize("has_amounts", [False, True])
def test_uncompared_group_needs_no_spike_ins(rng, has_amounts):
    counts, samples = simulate_tables(rng, (3, 3, 3), fold=2)
    scale_spike_ins(counts, ["C1", "C2", "C3"], 0)
    if has_amounts:
        samples["spike_in_amount"] = np.where(samples["condition"] == "C", 0, 1)
    forward, backward = (
        analyze(counts, samples, contrast=("condition", *pair)) for pair in ("BA", "AB")
    )
    assert forward.shift["log2_shift"][METHOD] == pytest.approx(1, abs=0.15)
    assert forward.shift["status"][METHOD] == "increase"
    assert "failed in C1, C2 and C3" in " ".join(forward.verdict.split())
    pd.testing.assert_frame_equal(forward.size_factors, backward.size_factors)


def test_interaction_with_single_sample_cell_has_interval(rng):
    counts, samples = simulate_tables(rng, (3, 1, 3, 3), fold=3)
    samples["genotype"] = np.where(samples["condition"].isin(["A", "B"]), "KO", "WT")
    samples["treatment"] = np.where(samples.pop("condition").isin(["B", "D"]), "drug", "control")
    shift, _, _ = run_analysis(
        counts, samples, interaction=("treatment", "drug", "control", "genotype", "KO", "WT")
    )
    assert 0 < shift["low"] < np.log2(3) < shift["high"]
