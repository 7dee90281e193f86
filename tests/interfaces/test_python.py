"""The Python interface."""

import anndata
import numpy as np
import pandas as pd
import pytest

from spikebench import InputError, analyze, simulate_counts, size_factors


def simulate_inputs(**settings):
    simulated = simulate_counts(2, **settings)
    return simulated.transcripts[simulated.samples.index], simulated.samples[["condition"]]


def test_anndata_and_pandas_agree_whatever_the_order():
    counts, samples = simulate_inputs()
    from_pandas = analyze(counts.iloc[:, ::-1], samples.reset_index(), "voom+tmm").results[
        "voom+tmm"
    ]
    from_anndata = analyze(anndata.AnnData(counts.T, samples), methods="voom+tmm").results[
        "voom+tmm"
    ]
    pd.testing.assert_frame_equal(from_pandas, from_anndata)


def test_default_is_anchored_only_with_controls():
    counts, samples = simulate_inputs()
    assert list(analyze(counts, samples).results) == ["voom+anchored"]
    assert list(analyze(counts[:-92], samples).results) == ["voom+tmm"]
    with pytest.raises(InputError, match="needs controls"):
        analyze(counts[:-92], samples, "deseq2+anchored")


def test_diagnostics_detect_global_shift():
    analysis = analyze(
        *simulate_inputs(global_shift=3, changed_fraction=0), ["voom+tmm", "voom+spike_ratio"]
    )
    overview, flips = (analysis.diagnostics[name].iloc[0] for name in ("overview", "flips"))
    assert overview["typical_low"] < 3 < overview["typical_high"] < 4.5
    assert flips["gained"] > 0.4 * overview["tested"]


def test_two_mixes_must_be_declared():
    counts, samples = simulate_inputs(
        changed_fraction=0, spike_ins={"mix": [1, 2], "fraction": 0.1}
    )
    with pytest.raises(InputError, match="look like ERCC Mix 2"):
        size_factors(counts, samples, "alr")
    declared = size_factors(
        counts,
        samples.assign(mix=["Mix 1"] * 5 + ["mix2"] * 5),
        ["alr", "spike_ratio", "median_ratio"],
    )
    logs = np.log2(declared)
    assert (logs[5:].mean() - logs[:5].mean()).to_numpy() == pytest.approx(
        logs["median_ratio"][5:].mean() * 2, abs=0.15
    )


def test_method_failure_is_reported_and_isolated():
    counts, samples = simulate_inputs()
    counts.loc[counts.index.str.startswith("ERCC"), "B2"] = 0
    analysis = analyze(counts, samples, ["voom+spike_poisson", "voom+tmm"])
    assert "'B2'" in analysis.failures["voom+spike_poisson"]
    assert list(analysis.results) == ["voom+tmm"]


def test_absent_controls_are_named():
    with pytest.raises(InputError, match="'actin' are not among the features"):
        analyze(*simulate_inputs(), controls=["actin"])
