"""The benchmark's main result, on true counts."""

import pandas as pd
import pytest

from spikebench import analyze, simulate_counts
from spikebench.config.root import DEFAULT_STUDIES


@pytest.mark.parametrize("study", DEFAULT_STUDIES)
def test_normalizations_differ_in_fdr_only_under_shift(study):
    experiment = simulate_counts(9, {"transcripts": 20_000}, **DEFAULT_STUDIES[study])
    truth, samples = experiment.transcripts, experiment.samples
    results = analyze(
        truth[samples.index], samples, ["voom+spike_ratio", "voom+median_ratio"]
    ).results
    calls = (
        pd.concat(results, names=["method"])
        .query("qvalue < 0.05")
        .join(truth["log2fc"].rename("true"))
    )
    fdr = (calls["log2fc"] * calls["true"] <= 0).groupby("method").mean()
    spike_in_fdr, usual_fdr = fdr["voom+spike_ratio"], fdr["voom+median_ratio"]
    assert spike_in_fdr <= 0.1
    assert (
        abs(usual_fdr - spike_in_fdr) < 0.03
        if study == "small"
        else usual_fdr > max(2 * spike_in_fdr, 0.1)
    )
