"""scran's size factors: pool samples to remove zeros, then solve for each (Lun et al. 2016)."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from spikebench.core.arrays import Floats, Integers
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.errors import MethodError
from spikebench.core.scale import Scale, center_factors
from spikebench.normalize.checks import require_positive

MAX_CLUSTER_SIZE = 3000
RIDGE_WEIGHT = 0.001


def compute_deconvolution_scale(
    data: CountData,
    design: Design,
    pool_sizes: Annotated[list[PositiveInt], Field(min_length=1)] | None = None,
    min_mean: PositiveFloat | None = None,
    clusters: str | None = None,
) -> Scale:
    """Compute size factors within each cluster of the column `clusters`, then align them."""
    counts = data.rounded_counts
    if min_mean is None:
        min_mean = 1 if np.median(counts.sum(axis=0)) >= 100_000 else 0.1
    groups = _split_clusters(data, clusters)
    solutions = [_solve_cluster(counts[:, group], pool_sizes, min_mean) for group in groups]
    reference = max((profile for _, profile in solutions), key=np.count_nonzero)
    factors = np.empty(counts.shape[1])
    for group, (cluster_factors, profile) in zip(groups, solutions, strict=True):
        factors[group] = cluster_factors * _compute_relative_level(profile, reference, min_mean)
    return Scale(
        center_factors(require_positive(factors, data, "gets no positive factor; raise min_mean"))
    )


def _split_clusters(data: CountData, column: str | None) -> list[Integers]:
    """Return the sample indices of each level of `column`, split at `MAX_CLUSTER_SIZE` samples."""
    if column and column not in data.samples:
        raise MethodError(f"the sample table has no column '{column}' of clusters")
    labels = data.samples[column].to_numpy() if column else np.zeros(len(data.samples))
    groups = []
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        parts = -(-len(members) // MAX_CLUSTER_SIZE)
        groups += [members[part::parts] for part in range(parts)]
    return groups


def _solve_cluster(
    counts: Floats, pool_sizes: list[int] | None, min_mean: float
) -> tuple[Floats, Floats]:
    """Return a cluster's size factors and its average profile."""
    totals = counts.sum(axis=0)
    sample_count = len(totals)
    default_sizes = (
        range(21, 102, 5) if sample_count >= 21 else range(min(3, sample_count - 1) or 1, 8, 2)
    )
    sizes = [size for size in pool_sizes or default_sizes if size <= sample_count]
    profile = (counts / totals).mean(axis=1) * totals.mean()
    is_expressed = profile >= min_mean
    if not sizes or not is_expressed.any():
        raise MethodError(
            f"no pool fits into {sample_count} samples, or no feature reaches min_mean"
        )

    order = np.argsort(totals, kind="stable")
    ring = np.concatenate([order[::2], order[1::2][::-1]])
    ratios = (counts[is_expressed] / totals / profile[is_expressed, None]).T[ring]
    cumulative_ratios = np.cumsum(np.vstack([0 * ratios[:1], ratios, ratios[: max(sizes)]]), axis=0)
    offsets = (np.arange(sample_count) - np.arange(sample_count)[:, None]) % sample_count
    gram = RIDGE_WEIGHT**2 * np.eye(sample_count)
    target = np.full(sample_count, RIDGE_WEIGHT**2 / profile[is_expressed].sum())
    for size in sizes:
        pools = (offsets < size).astype(float)
        gram += pools.T @ pools
        target += pools.T @ np.median(
            cumulative_ratios[size : size + sample_count] - cumulative_ratios[:sample_count], axis=1
        )
    return np.linalg.solve(gram, target)[np.argsort(ring)] * totals, profile


def _compute_relative_level(profile: Floats, reference: Floats, min_mean: float) -> float:
    """Return the median ratio of `profile` to `reference`, over features that reach `min_mean`."""
    fractions = profile / profile.sum() + reference / reference.sum()
    is_expressed = fractions * (profile.sum() + reference.sum()) / 4 >= min_mean
    with np.errstate(divide="ignore"):
        return float(np.median(profile[is_expressed] / reference[is_expressed]))
