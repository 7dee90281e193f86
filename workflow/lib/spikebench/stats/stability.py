"""sleuth-ALR's choice of a reference feature where no control is known."""

import numpy as np

from spikebench.core.arrays import Mask
from spikebench.core.count_data import CountData
from spikebench.core.errors import MethodError

MIN_LENGTH = 300
MIN_MEAN = 5


def select_most_stable(data: CountData, features: int = 1, measure: str = "proportion") -> Mask:
    """Flag the `features` features with the lowest coefficient of variation over all samples."""
    values = data.counts
    if measure == "proportion":
        values = 1e6 * values / values.sum(axis=0) if data.rate_totals is None else data.tpm
    means, standard_deviations = values.mean(axis=1), values.std(axis=1)
    eligible = values.all(axis=1) & (means >= MIN_MEAN) & (standard_deviations > 0)
    if data.lengths is not None:
        eligible &= data.lengths >= MIN_LENGTH
    rows = np.flatnonzero(eligible)
    if len(rows) < features:
        raise MethodError(f"only {len(rows)} features are expressed well enough in every sample")
    is_selected = np.zeros(len(values), bool)
    is_selected[
        rows[np.argsort(standard_deviations[rows] / means[rows], kind="stable")[:features]]
    ] = True
    return is_selected
