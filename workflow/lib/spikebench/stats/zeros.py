"""Zero imputation before a log transformation (Martin-Fernandez et al. 2003)."""

import numpy as np

from spikebench.core.arrays import Floats
from spikebench.core.errors import MethodError


def impute_zeros(values: Floats, delta: float, method: str = "multiplicative") -> Floats:
    """Impute the zeros in each column of `values`, shape (feature_count, column_count).

    The `multiplicative` method raises each value below `delta` to `delta` and shrinks the other
    values in proportion. The `additive` method adds `delta` to all values.
    """
    if method == "additive":
        return values + delta
    is_zero = values < delta
    shrinkage = compute_shrinkage(is_zero.sum(axis=0), (values * ~is_zero).sum(axis=0), delta)
    return np.where(is_zero, delta, values * shrinkage)


def compute_shrinkage(zero_counts: np.ndarray, nonzero_totals: Floats, delta: float) -> Floats:
    """Return each column's factor for its nonzero values, which offsets the imputed `delta`s."""
    if not (delta * zero_counts < nonzero_totals).all():
        raise MethodError(f"imputing zeros with delta={delta} would exceed a sample's total")
    return 1 - delta * zero_counts / nonzero_totals


def compute_positive_geometric_mean(values: Floats) -> Floats:
    """Return the geometric mean of the positive values in each column."""
    positive = values > 0
    return np.exp(np.log(np.where(positive, values, 1)).sum(axis=0) / positive.sum(axis=0))
