"""The simulated figures of docs/anchored.md. Run with `-s` to print them."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

from spikebench import benchmark
from spikebench.config.reader import read_yaml
from spikebench.config.reference import Reference
from spikebench.core.weighted_scale import estimate_weighted_scale
from spikebench.reference.build import build_reference_table
from spikebench.stats.deseq2 import fit_deseq2
from tests.helpers import ROOT, read
from tests.shift_data import (
    assign_groups,
    build_design,
    draw_controls,
    estimate_shift,
    fit_simulated_shift,
    measure_coverage,
    score_default_method,
)

METHOD = "voom+anchored"
FEATURE_COUNT, READS_PER_FEATURE = 1500, 500
RISES = (0.5, 2.5), (0.7, 1.6), (0.9, 1.2)
"""The fraction of the features that rise, and their fold change."""


@pytest.mark.parametrize("ratio", [1, 3, 8])
@pytest.mark.parametrize("sizes", [(3, 3), (8, 3), (3, 3, 3, 3, 3)], ids=str)
def test_interval_covers_with_unequal_dosing_errors(sizes, ratio):
    errors = np.where(np.arange(len(sizes)) == 1, 0.4, 0.4 / ratio)
    coverage = measure_coverage(1000, sizes, errors)
    print(f"coverage at {sizes}, {ratio}:1: {coverage:.3f}")
    assert coverage >= 0.92


@pytest.mark.parametrize("sizes", [(3, 3), (3, 3, 3, 3, 3)], ids=str)
def test_interval_covers_with_batches(sizes):
    errors = np.where(np.arange(len(sizes)) == 1, 0.4, 0.05)
    coverage = measure_coverage(1000, sizes, errors, has_batches=True)
    print(f"coverage at {sizes} with batches: {coverage:.3f}")
    assert coverage >= 0.92


@pytest.mark.parametrize(
    ("dosing_error", "control_sd"),
    [(0.25, 0.05), (0.1, 0.5), (0.1, np.tile([0.02, 0.05, 0.1, 0.4], 12)[:47])],
    ids=["noisy doses", "noisy controls", "unequal controls"],
)
def test_power_is_near_pooled_t_tests_with_equal_errors(dosing_error, control_sd):
    rng, rows = np.random.default_rng(2), []
    for _ in range(1000):
        fit = fit_simulated_shift(rng, (5, 5), dosing_error, control_sd=control_sd)
        pooled = stats.ttest_ind(fit.log2_ratios[5:], fit.log2_ratios[:5]).confidence_interval()
        rows.append((*estimate_shift(fit), (pooled.high - pooled.low) / 2))
    errors, half_widths, pooled_half_widths = np.transpose(rows)
    estimates = np.linspace(0.1, 1.5, 29)[:, None] + errors
    losses = (estimates > pooled_half_widths).mean(axis=1) - (estimates > half_widths).mean(axis=1)
    print(f"largest loss of power: {losses.max():.3f}")
    assert losses.max() <= 0.05


def draw_negative_binomial(means, dispersions, rng, folds):
    """Draw counts whose means are multiplied by `folds`, shape (feature_count, sample_count)."""
    shapes = 1 / dispersions[:, None]
    return rng.poisson(rng.gamma(shapes, means[:, None] * folds / shapes))


def thin_real_counts(counts, rng, folds):
    """Draw samples without replacement, and remove reads so that their ratios are `folds`."""
    columns = rng.permutation(counts.shape[1])[: folds.shape[1]]
    return rng.binomial(counts[:, columns], folds / folds.max(axis=1, keepdims=True))


def sample_features(counts):
    return counts[counts.mean(axis=1) >= 5].sample(FEATURE_COUNT, random_state=0).to_numpy(int)


def load_baseline(name, shared):
    """Return a function of (rng, folds) that draws the genes' counts."""
    if name == "human":
        table = build_reference_table(Reference(), 0).query("not spike_in and tpm > 0")
        table = table.sample(FEATURE_COUNT, random_state=0)
        reads = (table["tpm"] * table["length"]).to_numpy()
        means = READS_PER_FEATURE * reads / reads.mean()
        return partial(draw_negative_binomial, means, table["dispersion"].to_numpy())
    if name == "sorghum":
        table = read(shared / "data/sorghum_spikein/gene_counts.tsv.gz", index_col=0)
        counts = sample_features(table.filter(like="_am")).astype(float)
        fit = fit_deseq2(
            counts, estimate_weighted_scale(counts), build_design((4, 4)).matrix, cooks=False
        )
        return partial(draw_negative_binomial, counts.mean(axis=1), fit.dispersions)
    thinning = read_yaml(ROOT / "config/panel.yaml")["studies"]["nothing_thinned"]["thinning"]
    table = read(shared / "data/bottomly2011/bottomly_count_table.tsv.gz", index_col=0)
    return partial(thin_real_counts, sample_features(table[thinning["samples"]]))


@pytest.mark.parametrize("sizes", [(3, 3), (5, 5)], ids=str)
@pytest.mark.parametrize("baseline", ["human", "sorghum", "mouse"])
def test_fdr_holds_when_most_features_rise(shared, baseline, sizes):
    draw_counts, rng = load_baseline(baseline, shared), np.random.default_rng(3)
    for fraction, fold in RISES:
        scores = []
        for _ in range(400):
            rises = rng.random(FEATURE_COUNT) < fraction
            genes = draw_counts(rng, fold ** np.outer(rises, assign_groups(sizes)))
            controls = draw_controls(rng, sizes, 0.25, control_sd=0.1)
            if baseline == "mouse":  # Each real sample has its own depth.
                controls = rng.binomial(controls, get_relative_depths(genes[~rises]))
            scores.append(score_default_method(genes, controls, rises, sizes))
        (fdr, sensitivity), (fdr_error, _) = np.mean(scores, axis=0), stats.sem(scores)
        print(f"{baseline} {sizes} {fraction} by {fold}: FDR {fdr:.3f}, found {sensitivity:.3f}")
        assert fdr - 1.96 * fdr_error <= 0.05


def get_relative_depths(unchanged_counts):
    factors = estimate_weighted_scale(unchanged_counts)
    return factors / factors.max()


def test_fdr_holds_in_the_papers_studies():
    config = read_yaml(ROOT / "config/questions/anchored.yaml")
    scores = benchmark(progress=False, **config).summary.query("level == 0.05")
    measures = ["signed_fdr", "signed_sensitivity"]
    print(scores.pivot_table(measures, ["study", "replicates"], "method").round(3).to_string())
    assert "fails" not in set(scores.query("method == @METHOD")["verdict"])
