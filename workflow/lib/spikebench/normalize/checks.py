"""Checks that raise `MethodError` if a size factor cannot be estimated."""

from spikebench.core.arrays import Floats
from spikebench.core.count_data import CountData
from spikebench.core.errors import MethodError, quote_names


def require_positive(values: Floats, data: CountData, cause: str) -> Floats:
    """Return the per-sample `values`. Raise `MethodError` with `cause` unless all are positive."""
    if not (values > 0).all():
        raise MethodError(f"sample {quote_names(data.samples.index[~(values > 0)])} {cause}")
    return values


def compute_control_totals(data: CountData) -> Floats:
    """Sum each sample's control counts. Raise `MethodError` if a sum is 0."""
    return require_positive(
        data.rounded_counts[data.control_rows].sum(axis=0), data, "has no control reads"
    )
