"""Overdispersion from ambiguous reads, estimated from bootstraps (Baldoni et al. 2024)."""

import numpy as np
from scipy.special import fdtri

from spikebench.core.arrays import Floats, Floats32

PRIOR_DF = 3


def compute_pearson_statistics(counts: Floats32) -> Floats:
    """Return Pearson's statistic and its degrees of freedom, shape (2, feature_count).

    `counts` holds one sample's bootstraps, shape (feature_count, replicate_count). Both statistics
    are additive over samples.
    """
    means = counts.mean(axis=1, dtype=float)
    deviations = counts - means.astype(counts.dtype)[:, None]
    squares = np.einsum("tb,tb->t", deviations, deviations)
    return np.array([squares / np.where(means > 0, means, 1), (means > 0) * (counts.shape[1] - 1)])


def estimate_overdispersion_prior(statistics: Floats) -> float:
    """Return the prior variance-to-mean ratio, at least 1, from the Pearson `statistics`."""
    pearson, df = statistics[:, statistics[1] > 0]
    if not len(df):
        return 1
    return max(float(np.median(pearson / df) / fdtri(np.median(df), PRIOR_DF, 0.5)), 1)


def estimate_overdispersion(statistics: Floats, prior: float | None = None) -> Floats:
    """Return each feature's variance-to-mean ratio, shrunk towards `prior` and at least 1."""
    pearson, df = statistics
    prior = prior or estimate_overdispersion_prior(statistics)
    return np.maximum((PRIOR_DF * prior + pearson) / (PRIOR_DF + df), 1)
