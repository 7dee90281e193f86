"""Swish: a rank test over the bootstraps, against relabelled samples (Zhu et al. 2019)."""

import math
from itertools import combinations

import numpy as np

from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.errors import MethodError
from spikebench.core.result import Result, adjust_pvalues
from spikebench.core.scale import Scale

VALUES_PER_BLOCK = 2**18
JITTER, PSEUDOCOUNT = 0.1, 5
MIN_COUNT, MIN_SAMPLES = 10, 3
MAX_PERMUTATIONS = 1000
R_PERMUTATION_COUNT = 100


def run_swish(data: CountData, design: Design, scale: Scale, seed: int) -> Result:
    """Run swish on the bootstraps of the two compared groups."""
    assert data.bootstraps
    rng = np.random.default_rng(seed)
    # Draw in the order of the names, so that the input order does not affect the result.
    rows, samples = data.features.argsort(), data.samples.index.argsort()
    samples = samples[(design.first | design.second)[samples]]
    second = design.second[samples]
    bootstrap_count = min(sample.counts.shape[1] for sample in data.bootstraps)
    replicates = [data.bootstraps[sample].counts[:, :bootstrap_count] for sample in samples]
    lengths = _compute_relative_lengths(data, samples)
    if scale.estimator == "median_ratio":
        factors = _compute_bootstrap_factors(
            replicates, lengths, data.counts[:, samples].sum(axis=0)
        )
    else:
        factors = scale.size_factors[samples] * scale.uncentred_mean

    ranks, log2fc = np.empty((len(rows), len(samples))), np.empty(len(rows))
    for block in np.array_split(
        rows, min(-(-ranks.size * bootstrap_count // VALUES_PER_BLOCK), len(rows))
    ):
        scaled = np.stack([counts[block] for counts in replicates], axis=2)
        scaled = scaled / (lengths[block, None] * factors)
        means = [scaled @ (group / group.sum()) + PSEUDOCOUNT for group in (~second, second)]
        log2fc[block] = np.median(np.log2(means[1] / means[0]), axis=1)
        scaled += rng.uniform(0, JITTER, scaled.shape)
        ranks[block] = scaled.argsort(axis=2).argsort(axis=2).sum(axis=1)
    ranks -= bootstrap_count * (len(samples) - 1) / 2
    statistics = ranks @ second
    pvalues = _compute_pooled_pvalues(ranks, statistics, _generate_permutations(second, rng))
    return Result(
        log2fc, pvalues, adjust_pvalues(pvalues), extras={"stat": statistics / bootstrap_count}
    )


def _compute_relative_lengths(data: CountData, samples: Integers) -> Floats:
    """Return the effective lengths of `samples` over each feature's geometric mean length."""
    assert data.effective_lengths is not None
    lengths = data.effective_lengths[:, samples]
    logs = np.log(np.where((lengths > 0).all(axis=1, keepdims=True), lengths, 1))
    return np.exp(logs - logs.mean(axis=1, keepdims=True))


def _compute_bootstrap_factors(
    replicates: list[np.ndarray], lengths: Floats, depths: Floats
) -> Floats:
    """Return median ratios at the mean depth, shape (bootstrap_count, sample_count)."""
    factors, lengths = [], np.ascontiguousarray(lengths.T)
    for bootstrap in range(replicates[0].shape[1]):
        counts = np.stack([matrix[:, bootstrap] for matrix in replicates])
        is_expressed = (counts >= MIN_COUNT).sum(axis=0) >= min(MIN_SAMPLES, len(counts))
        if not (is_used := is_expressed & counts.all(axis=0)).any():
            raise MethodError(
                "no feature has enough counts in every sample to estimate size factors"
            )
        values = counts / lengths
        logs = np.log(values.compress(is_used, axis=1))
        log_depth_ratio = np.log(values.sum(axis=1) / depths).mean()
        factors.append(np.exp(np.median(logs - logs.mean(axis=0), axis=1) + log_depth_ratio))
    return np.array(factors)


def _generate_permutations(second: Mask, rng: np.random.Generator) -> Mask:
    """Return all permutations of `second`, or a sample of `MAX_PERMUTATIONS`. R samples 100."""
    sample_count, group_size = len(second), int(second.sum())
    if math.comb(sample_count, group_size) > MAX_PERMUTATIONS:
        return rng.permuted(np.tile(second, (MAX_PERMUTATIONS, 1)), axis=1)
    return np.array(
        [
            np.isin(range(sample_count), members)
            for members in combinations(range(sample_count), group_size)
        ]
    )


def _compute_pooled_pvalues(ranks: Floats, statistics: Floats, permutations: Mask) -> Floats:
    """Return the fraction of pooled null statistics that is strictly larger, with R's minimum."""
    magnitudes = np.abs(statistics)
    levels, inverse = np.unique(magnitudes, return_inverse=True)
    exceedance_counts = np.zeros(len(levels))
    for labels in permutations:
        exceedance_counts += len(magnitudes) - np.searchsorted(
            np.sort(np.abs(ranks @ labels)), levels, "right"
        )
    return np.maximum(
        exceedance_counts[inverse] / len(permutations), 1 / R_PERMUTATION_COUNT
    ) / len(magnitudes)
