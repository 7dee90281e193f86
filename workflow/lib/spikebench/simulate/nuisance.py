"""Variation that is unrelated to the groups, as factors of transcripts x samples."""

import numpy as np
import pandas as pd

from spikebench.config.simulation import Simulation
from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.core.errors import InputError
from spikebench.core.resources import read_resource_table

GC_CURVE_COUNT = 7
MAX_COEXPRESSION_FRACTION = 0.9
"""The largest fraction of a feature's biological variance that the loadings may explain."""


def draw_relative_depths(
    groups: Integers, settings: Simulation, rng: np.random.Generator
) -> Floats:
    """Draw each sample's depth multiplier. Log depths are centred within each group."""
    logs = pd.Series(rng.normal(0, settings.depth_variation, len(groups)))
    return np.exp(logs - logs.groupby(groups).transform("mean")).to_numpy() * (
        settings.relative_depths or 1
    )


def draw_sample_effects(
    transcript_count: int, batches: Integers, settings: Simulation, rng: np.random.Generator
) -> Floats:
    """Draw batch effects and outliers as factors, shape (transcript_count, sample_count)."""
    factors = np.ones((transcript_count, len(batches)))
    effect, outliers = settings.batch_effect, settings.outliers
    batch_rng, outlier_rng = rng.spawn(2)
    rows = np.flatnonzero(batch_rng.random(transcript_count) < effect.fraction)
    # The difference between two batches then has the standard deviation `sd`.
    logs = batch_rng.normal(0, effect.sd / np.sqrt(2), (len(rows), batches.max() + 1))
    factors[rows] = np.exp(logs)[:, batches]
    rows = np.flatnonzero(outlier_rng.random(transcript_count) < outliers.fraction)
    factors[rows, outlier_rng.integers(len(batches), size=len(rows))] *= outliers.fold
    return factors


def draw_gc_bias(
    gc: Floats, is_eligible: Mask, settings: Simulation, rng: np.random.Generator
) -> Floats:
    """Draw each sample's GC bias as factors, shape (transcript_count, sample_count).

    Their geometric mean over the transcripts in `is_eligible` is 1, so the true scale is
    unaffected.
    """
    if settings.gc_bias == "none":
        return np.ones((1, 1))
    if np.isnan(gc).any():
        raise InputError("gc_bias needs `reference.fasta`, or a column `gc` in the baseline")
    random_curves = rng.integers(1, GC_CURVE_COUNT + 1, sum(settings.replicates))
    curves = read_resource_table("gc_bias.tsv").assign(model0=0.0)
    curve_numbers = random_curves if settings.gc_bias == "random" else settings.gc_bias
    shifts = np.column_stack(
        [np.interp(gc, curves["gc"], curves[f"model{n}"]) for n in curve_numbers]
    )
    return 2 ** (shifts - shifts[is_eligible].mean(axis=0))


def draw_coexpression(
    loadings: Floats, dispersions: Floats, sample_count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draw correlated factors with mean 1, and return them with the residual dispersions.

    The factors have shape (feature_count, sample_count). Together with the residual dispersions,
    they give each feature the total in `dispersions`.
    """
    variances = (loadings**2).sum(axis=1)
    capped_variances = np.minimum(variances, MAX_COEXPRESSION_FRACTION * np.log1p(dispersions))
    loadings = loadings * np.sqrt(capped_variances / np.maximum(variances, 1e-300))[:, None]
    logs = (
        loadings @ rng.standard_normal((loadings.shape[1], sample_count))
        - capped_variances[:, None] / 2
    )
    return np.exp(logs), (dispersions - np.expm1(capped_variances)) / np.exp(capped_variances)


def draw_negative_binomial(
    means: Floats, dispersions: Floats, rng: np.random.Generator
) -> Integers:
    """Draw counts with variance mean + dispersion * mean^2, one dispersion per row of `means`."""
    counts, rows = np.zeros(means.shape, np.int64), means.any(axis=1)
    shapes = 1 / np.maximum(dispersions[rows, None], 1e-12)
    counts[rows] = rng.poisson(rng.gamma(shapes, means[rows] / shapes))
    return counts
