"""LinDA's correction: the modal CLR fold change is taken to be no change (Zhou et al. 2022)."""

import numpy as np
from scipy.special import stdtr

from spikebench.core.arrays import Floats
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.errors import MethodError
from spikebench.core.scale import Scale, center_factors
from spikebench.stats.linear import fit_least_squares

DEPTH_SIGNIFICANCE_LEVEL = 0.1


def compute_mode_scale(data: CountData, design: Design) -> Scale:
    """Scale so that the mode of each coefficient's CLR estimates is 0."""
    if len(data.features) < 3:
        raise MethodError(f"{len(data.features)} features are too few to have a mode")
    logs = np.log2(_impute_zeros(data.rounded_counts, design.matrix))
    centres = logs.mean(axis=0)
    coefficients = fit_least_squares(logs - centres, design.matrix).coefficients
    biases = np.array([_estimate_mode(column) for column in coefficients.T[1:]])
    factors = center_factors(2 ** (centres + design.matrix[:, 1:] @ biases))
    return Scale(factors, notes={"log2_bias": float(biases[-1])})


def _impute_zeros(counts: Floats, matrix: Floats) -> Floats:
    """Replace zeros by a pseudocount, or by a relative depth if depth depends on the design.

    A constant pseudocount would then mimic a change. The relative depth is the sample's depth over
    the greatest depth at which the feature has no count.
    """
    if counts.all():
        return counts
    depths = counts.sum(axis=0)
    if not _is_associated_with_design(np.log(depths), matrix):
        return counts + 0.5
    max_zero_depths = np.where(counts == 0, depths, depths.min()).max(axis=1, keepdims=True)
    return np.where(counts == 0, depths / max_zero_depths, counts)


def _is_associated_with_design(values: Floats, matrix: Floats) -> bool:
    """Return whether regressing `values` on `matrix` gives a significant non-intercept term."""
    fit = fit_least_squares(values[None] - values[0], matrix)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = fit.coefficients[0] / np.sqrt(fit.variance * np.diag(np.linalg.inv(matrix.T @ matrix)))
    return bool((2 * stdtr(fit.df, -np.abs(t[1:])) <= DEPTH_SIGNIFICANCE_LEVEL).any())


def _estimate_mode(values: Floats) -> float:
    """Estimate the mode by mean shift from the densest half, with Silverman's bandwidth."""
    ordered, half = np.sort(values), -(-len(values) // 2)
    widths = ordered[half - 1 :] - ordered[: len(values) - half + 1]
    start = int(np.flatnonzero(widths == widths.min()).mean())
    centre = ordered[start : start + half].mean()
    spread = min(values.std(ddof=1), np.subtract(*np.quantile(values, [0.75, 0.25])) / 1.34)
    bandwidth = 0.9 * spread * len(values) ** -0.2
    for _ in range(1000 if bandwidth > 1e-9 else 0):
        distances = ((values - centre) / bandwidth) ** 2
        updated_centre = np.average(values, weights=np.exp((distances.min() - distances) / 2))
        if abs(updated_centre - centre) <= 2**-26 * abs(centre):
            break
        centre = updated_centre
    return float(centre)
