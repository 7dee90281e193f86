"""Sample similarity: principal components, likely label swaps and outlier samples."""

from dataclasses import dataclass

import numpy as np

from spikebench.core.arrays import Floats, Integers, Mask

VARIABLE_FEATURE_COUNT = 500
"""The number of most variable features used for the PCA and for swaps, as in DESeq2's plotPCA."""
MAX_FEATURES, MIN_FEATURES = 5000, 50
"""The maximum and minimum number of highest-count features on which samples are assessed."""
PSEUDOCOUNT = 8
"""Added before the logarithm, so that Poisson noise at low counts does not dominate."""
SWAP_DISTANCE_RATIO = 2.5
"""The minimum ratio of a swapped sample's squared distances to its declared and nearest group."""
FEATURES_PER_BIN, PRIOR_DF = 250, 4
"""Each feature's variance is shrunk towards the median of its bin of similar counts."""


@dataclass(frozen=True)
class SampleSimilarity:
    """The principal components of the samples, and the samples that do not fit their group."""

    components: Floats
    """The first two principal components, shape (sample_count, 2)."""
    variance_fractions: Floats
    nearest_group: Integers
    """Each sample's declared group, unless it is clearly closer to another."""
    is_outlier: Mask


def compute_sample_similarity(
    counts: Floats, size_factors: Floats, groups: Integers, matrix: Floats
) -> SampleSimilarity:
    """Compute the PCA, and find swapped and outlier samples.

    `counts` has shape (feature_count, sample_count), and `groups` holds each sample's group index.
    Other effects in the design `matrix`, such as batches, appear in the components but are removed
    before swaps and outliers are assessed.
    """
    counts = counts[np.argsort(counts.sum(axis=1), kind="stable")[-MAX_FEATURES:]]
    log_counts = np.log(counts / size_factors + PSEUDOCOUNT)
    log_counts -= log_counts.mean(axis=1, keepdims=True)
    variable_rows = np.argsort(log_counts.var(axis=1), kind="stable")[-VARIABLE_FEATURE_COUNT:]
    expected = (counts / size_factors).mean(axis=1, keepdims=True) * size_factors
    poisson_variances = expected / (expected + PSEUDOCOUNT * size_factors) ** 2
    if len(log_counts) < MIN_FEATURES:
        return SampleSimilarity(
            *_compute_principal_components(log_counts), groups, np.zeros(len(groups), bool)
        )
    covariates = _compute_within_group_basis(matrix, groups)
    adjusted = log_counts[variable_rows] - log_counts[variable_rows] @ covariates @ covariates.T
    nearest = _find_nearest_groups(_compute_distances(adjusted), groups)
    outliers = _find_outliers(log_counts, poisson_variances, nearest, covariates)
    return SampleSimilarity(
        *_compute_principal_components(log_counts[variable_rows]), nearest, outliers
    )


def _compute_principal_components(log_counts: Floats) -> tuple[Floats, Floats]:
    """Return the samples' first two principal components in log2, and their variance fractions."""
    _, singular_values, directions = np.linalg.svd(log_counts, full_matrices=False)
    components, variance_fractions = np.zeros((log_counts.shape[1], 2)), np.zeros(2)
    for index, (singular_value, direction) in enumerate(
        zip(singular_values[:2], directions, strict=False)
    ):
        components[:, index] = (
            singular_value / np.log(2) * direction * (-1 if direction[0] > 0 else 1)
        )
        variance_fractions[index] = singular_value**2 / max(
            singular_values @ singular_values, 1e-300
        )
    return components, variance_fractions


def _compute_within_group_basis(matrix: Floats, groups: Integers) -> Floats:
    """Return an orthonormal basis of the variation that `matrix` explains within `groups`."""
    members = np.eye(groups.max() + 1)[groups]
    within = matrix - members @ (members.T @ matrix / members.sum(axis=0)[:, None])
    directions, singular_values, _ = np.linalg.svd(within, full_matrices=False)
    return directions[:, singular_values > 1e-8 * np.abs(matrix).max()]


def _compute_distances(log_counts: Floats) -> Floats:
    """Return the mean squared differences between samples, with NaN on the diagonal."""
    products = log_counts.T @ log_counts / len(log_counts)
    distances = np.maximum(np.diag(products)[:, None] + np.diag(products) - 2 * products, 0)
    np.fill_diagonal(distances, np.nan)
    return distances


def _compute_replicate_distances(distances: Floats, groups: Integers) -> Floats:
    """Return each sample's lower median distance to its replicates, or NaN if it has none.

    The lower median is not affected by a single outlier replicate.
    """
    ranked = np.sort(np.where(groups[:, None] == groups, distances, np.nan), axis=1)
    return ranked[np.arange(len(groups)), np.maximum(np.bincount(groups)[groups] - 2, 0) // 2]


def _find_nearest_groups(distances: Floats, groups: Integers) -> Integers:
    """Return each sample's group, or another that is nearer by `SWAP_DISTANCE_RATIO`."""
    to_groups = np.full((len(groups), groups.max() + 1), np.inf)
    for group in np.flatnonzero(np.bincount(groups) > 1):
        members = groups == group
        to_members = distances[~members][:, members]
        to_groups[~members, group] = np.quantile(to_members, 0.5, axis=1, method="higher")
    swapped = SWAP_DISTANCE_RATIO * to_groups.min(axis=1) < _compute_replicate_distances(
        distances, groups
    )
    return np.where(swapped, to_groups.argmin(axis=1), groups)


def _find_outliers(
    log_counts: Floats, poisson_variances: Floats, groups: Integers, covariates: Floats
) -> Mask:
    """Flag samples by their mean squared residual, scaled by leave-one-out feature variances.

    `poisson_variances` keeps a sample of low depth from being flagged. The features must be sorted
    by count.
    """
    model = np.column_stack([np.eye(groups.max() + 1)[groups], covariates])
    hat = model @ np.linalg.pinv(model, rcond=1e-8)
    df = round(len(groups) - np.trace(hat))
    if df < 2:
        return np.zeros(len(groups), bool)
    residuals = log_counts - log_counts @ hat
    residuals -= np.median(residuals, axis=0)
    squares = residuals**2 / np.maximum(1 - np.diag(hat), 1e-6)
    leave_one_out_variances = np.maximum((residuals**2).sum(axis=1, keepdims=True) - squares, 0) / (
        df - 1
    )
    bins = np.array_split(
        leave_one_out_variances, max(len(leave_one_out_variances) // FEATURES_PER_BIN, 1)
    )
    trend = np.concatenate(
        [
            np.broadcast_to(np.median(bin_variances, axis=0), bin_variances.shape)
            for bin_variances in bins
        ]
    )
    variances = (leave_one_out_variances * (df - 1) + trend * PRIOR_DF) / (df - 1 + PRIOR_DF)
    variances += np.maximum(
        poisson_variances - np.median(poisson_variances, axis=1, keepdims=True), 0
    )
    scores = (squares / np.maximum(variances, poisson_variances + 1e-6)).mean(axis=0)
    group_medians = np.array([np.median(scores[groups == group]) for group in groups])
    # An empirical threshold, set on the yeast replicates of Gierlinski et al. 2015. With few
    # samples, valid samples often score several times the expected value of 1.
    return (scores > 2 + 16 / np.sqrt(df)) & (scores > 2 * group_medians)
