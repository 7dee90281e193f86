"""ALDEx2's two-sample statistics.

`logs` has shape (feature_count, sample_count, instance_count), and `groups` holds the sample
indices of the first and the second group. Each test gives an integer level, which indexes a table
of tail probabilities, so that counting the levels replaces sorting the p-values of each instance.
"""

import math

import numpy as np
from scipy.special import digamma, ndtr

from spikebench.core.arrays import Floats, Floats32, Integers
from spikebench.runtime.kernels import define_kernel
from spikebench.stats.student_tail import interpolate_log_tails

MAX_POOL_SIZE = 10_000
NORMAL_APPROXIMATION_MIN_SIZE = 50
LEVELS_PER_UNIT, NULL_LEVEL = 800, 29_000
"""Welch's level is `NULL_LEVEL` +/- sqrt(-2 log p) in steps that change p = 1e-5 by 0.6%."""

type Groups = tuple[Integers, Integers]


def compute_levels(logs: Floats32, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
    """Return the levels of Welch's test and the Mann-Whitney U, each features x instances."""
    shape = len(logs), logs.shape[2]
    t, inverse_df = np.empty((2, *shape), np.float32)
    rank_sums = np.zeros(shape, np.int32)
    _compute_welch_statistics(logs, groups, t, inverse_df)
    _add_rank_sums(logs, groups, rank_sums)
    log_pvalues = (interpolate_log_tails(t, inverse_df) + math.log(2)).astype(np.float32)
    steps = np.copysign(np.sqrt(np.abs(log_pvalues) * (2 * LEVELS_PER_UNIT**2)), t)
    return (steps + (NULL_LEVEL + 0.5)).astype(np.uint16), rank_sums


def compute_welch_tails() -> tuple[Floats, Floats]:
    """Return P(T <= t) and P(T >= t) for each level of Welch's test."""
    roots = np.arange(-NULL_LEVEL, NULL_LEVEL + 1) / LEVELS_PER_UNIT
    tails = np.exp(-(roots**2) / 2) / 2
    cdf = np.where(roots < 0, tails, 1 - tails)
    return cdf, cdf[::-1]


def compute_rank_sum_tails(first_size: int, second_size: int) -> tuple[Floats, Floats]:
    """Return P(U <= u) and P(U >= u) for each u. Both include u, so that neither is 0."""
    pair_count = first_size * second_size
    if max(first_size, second_size) < NORMAL_APPROXIMATION_MIN_SIZE:
        # The coefficients of a Gaussian binomial, as integers to avoid cancellation.
        frequencies = np.zeros(pair_count + 1, object)
        frequencies[0] = 1
        for step in range(1, first_size + 1):
            frequencies[second_size + step :] = (
                frequencies[second_size + step :]
                - frequencies[: max(pair_count + 1 - second_size - step, 0)]
            )
            for start in range(step):
                frequencies[start::step] = np.cumsum(frequencies[start::step])
        cdf = (np.cumsum(frequencies) / frequencies.sum()).astype(float)
    else:
        cdf = ndtr(
            (np.arange(pair_count + 1) - pair_count / 2)
            / np.sqrt(pair_count * (first_size + second_size + 1) / 12)
        )
    cdf = np.maximum(cdf, np.finfo(float).tiny)
    return cdf, cdf[::-1]


def average_tests(levels: np.ndarray, pvalues: Floats) -> Floats:
    """Return each feature's mean p-value and mean Benjamini-Hochberg q-value, as two rows.

    `levels`, shape (instance_count, feature_count), indexes `pvalues`, which may exceed 1.
    """
    used = np.arange(levels.min(), int(levels.max()) + 1)
    descending = used[np.argsort(-pvalues[used], kind="stable")]
    return _sum_tests(levels, np.ascontiguousarray(pvalues), descending) / len(levels)


def compute_effect_sizes(
    logs: Floats32, groups: Groups, rng: np.random.Generator
) -> tuple[Floats32, Floats32, Floats]:
    """Return ALDEx2's median difference between groups, effect size and overlap."""
    cells = np.arange(logs[0].size, dtype=np.uint32).reshape(logs.shape[1:])
    pools = [cells[group].ravel() for group in groups]
    size = min(*map(len, pools), MAX_POOL_SIZE)
    shuffles = np.array([rng.permutation(pool)[:size] for pool in pools for _ in range(3)])
    between, effects = np.empty((2, len(logs), size), np.float32)
    sign_counts = np.empty((2, len(logs)))
    _compute_differences(logs.reshape(len(logs), -1), shuffles, between, effects, sign_counts)
    expected = np.exp(digamma(np.rint(sign_counts + 0.5) + 0.5))
    overlap = expected.min(axis=0) / expected.sum(axis=0)
    return _compute_row_medians(between), _compute_row_medians(effects), overlap


def _compute_row_medians(values: Floats32) -> Floats32:
    """Return the row medians, reordering `values`. `np.median` is several times slower."""
    size = values.shape[1]
    values.partition(size // 2)
    return (values[:, : (size + 1) // 2].max(axis=1) + values[:, size // 2]) / 2


@define_kernel(fastmath={"contract"})
def _compute_welch_statistics(
    logs: Floats32, groups: Groups, t: Floats32, inverse_df: Floats32
) -> None:
    """Write Welch's `t` and the reciprocal of its degrees of freedom."""
    instance_count = logs.shape[2]
    means = np.empty((2, instance_count), np.float32)
    variances = np.empty((2, instance_count), np.float32)
    first_df, second_df = len(groups[0]) - 1, len(groups[1]) - 1
    for feature in range(len(logs)):
        for index in range(2):
            _compute_mean_and_variance(logs[feature], groups[index], means[index], variances[index])
        for instance in range(instance_count):
            first, second = variances[0, instance], variances[1, instance]
            total = max(first + second, np.float32(1e-15))
            t[feature, instance] = (means[1, instance] - means[0, instance]) / np.sqrt(total)
            inverse_df[feature, instance] = (first / total) ** 2 * (1 / first_df) + (
                second / total
            ) ** 2 * (1 / second_df)


@define_kernel(_nrt=False, fastmath={"contract"})
def _compute_mean_and_variance(
    values: Floats32, samples: Integers, means: Floats32, variances: Floats32
) -> None:
    """Write each instance's mean over the rows `samples`, and the variance of that mean."""
    weight = np.float32(1 / len(samples))
    variance_weight = np.float32(weight / (len(samples) - 1))
    for instance in range(len(means)):
        means[instance] = variances[instance] = 0
    for sample in samples:
        for instance in range(len(means)):
            means[instance] += weight * values[sample, instance]
    for sample in samples:
        for instance in range(len(means)):
            deviation = values[sample, instance] - means[instance]
            variances[instance] += variance_weight * deviation * deviation


@define_kernel(_nrt=False)
def _add_rank_sums(logs: Floats32, groups: Groups, rank_sums: np.ndarray) -> None:
    """Add to `rank_sums` the number of pairs of samples in which the second group is higher."""
    for feature in range(len(logs)):
        values, totals = logs[feature], rank_sums[feature]
        for first in groups[0]:
            for second in groups[1]:
                for instance in range(len(totals)):
                    totals[instance] += values[second, instance] > values[first, instance]


@define_kernel(_nrt=False)
def _compute_differences(
    values: Floats32,
    shuffles: np.ndarray,
    between: Floats32,
    effects: Floats32,
    sign_counts: Floats,
) -> None:
    """Write the differences `between` groups, and those over the larger difference within groups.

    `shuffles` has three rows of column indices of `values` for each group. `sign_counts` receives
    the numbers of negative and of positive differences.
    """
    for feature in range(len(values)):
        row, negative_count, positive_count = values[feature], 0, 0
        for draw in range(shuffles.shape[1]):
            difference = row[shuffles[3, draw]] - row[shuffles[0, draw]]
            within = max(
                abs(row[shuffles[1, draw]] - row[shuffles[2, draw]]),
                abs(row[shuffles[4, draw]] - row[shuffles[5, draw]]),
                np.float32(1e-20),
            )
            between[feature, draw], effects[feature, draw] = difference, difference / within
            negative_count += difference < 0
            positive_count += difference > 0
        sign_counts[0, feature], sign_counts[1, feature] = negative_count, positive_count


@define_kernel()
def _sum_tests(levels: np.ndarray, pvalues: Floats, descending: Integers) -> Floats:
    """Sum the p- and q-values over instances. `descending` lists the levels by their p-value."""
    feature_count = levels.shape[1]
    totals = np.zeros((2, feature_count))
    frequencies, qvalues = np.zeros(len(pvalues), np.int32), np.empty(len(pvalues))
    for instance in levels:
        for level in instance:
            frequencies[level] += 1
        rank, qvalue = feature_count, 1.0
        for level in descending:
            if frequencies[level]:
                qvalues[level] = qvalue = min(qvalue, pvalues[level] * feature_count / rank)
                rank -= frequencies[level]
                frequencies[level] = 0
        for feature in range(feature_count):
            totals[0, feature] += min(pvalues[instance[feature]], 1)
            totals[1, feature] += qvalues[instance[feature]]
    return totals
