"""R's `loess` and `lowess`, including the interpolation that determines their last digits.

No Python library reproduces these curves: each evaluates the local fit at its own knots and
interpolates between them.
"""

from collections.abc import Callable

import numpy as np

from spikebench.core.arrays import Floats

Curve = Callable[[Floats], Floats]
KNOT_BATCH_SIZE = 4


def fit_loess(x: Floats, y: Floats, span: float = 0.75) -> Curve:
    """Fit `stats::loess` of degree 2 (Cleveland and Grosse 1991), and return the curve.

    Outside the range of `x`, the curve is fitted directly and not interpolated.
    """
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    neighbor_count = int(span * len(x))
    max_cell_size = max(int(0.2 * span * len(x)), 1)

    def find_splits(low: int, high: int) -> list[float]:
        if high - low + 1 <= max_cell_size:
            return []
        middle = (low + high) // 2
        return [*find_splits(low, middle), x[middle - 1], *find_splits(middle + 1, high)]

    def fit_at_point(query: float) -> Floats:
        return _fit_local_quadratic(x, y, query, _compute_bandwidth(x, query, neighbor_count))

    margin = 0.005 * (x[-1] - x[0])
    knots = np.unique([x[0] - margin, *find_splits(1, len(x)), x[-1] + margin])
    spline = _build_hermite_spline(knots, np.array([fit_at_point(knot) for knot in knots]))

    def evaluate_curve(query: Floats) -> Floats:
        values = spline(query)
        outside = (query < x[0]) | (query > x[-1])
        values[outside] = [fit_at_point(point)[0] for point in query[outside]]
        return values

    return evaluate_curve


def fit_lowess(x: Floats, y: Floats, span: float) -> Curve:
    """Fit `stats::lowess` (Cleveland 1979) with three robustness iterations; return the curve."""
    order = np.argsort(x)
    x, y = x[order], y[order]
    step = 0.01 * (x[-1] - x[0])
    knot_indices = [0]
    while x[knot_indices[-1]] < x[-1]:
        after_ties, after_step = x.searchsorted(x[knot_indices[-1]] + np.array([0, step]), "right")
        knot_indices.append(max(after_step - 1, after_ties))
    knots, neighbor_count = x[knot_indices], max(int(span * len(x) + 1e-7), 2)
    starts = np.searchsorted(x[:-neighbor_count] + x[neighbor_count:], 2 * knots)
    bandwidths = np.maximum(knots - x[starts], x[starts + neighbor_count - 1] - knots)
    blocks = []
    for batch in np.array_split(np.arange(len(knots)), -(-len(knots) // KNOT_BATCH_SIZE)):
        window = slice(
            x.searchsorted(x[starts[batch[0]]]),
            x.searchsorted(x[starts[batch[-1]] + neighbor_count - 1], "right"),
        )
        offsets = x[window] - knots[batch, None]
        blocks.append((window, _compute_tricube(offsets, bandwidths[batch, None])))
    terms = np.stack([np.ones(len(x)), x, x * x, y, x * y])
    robustness = np.ones(len(x))
    values = np.interp(knots, x, y)
    for _ in range(4):
        weighted = terms * robustness
        totals, *sums = np.hstack([weighted[:, window] @ weights.T for window, weights in blocks])
        mean_x, mean_xx, mean_y, mean_xy = sums / np.where(totals > 0, totals, 1)
        x_variance = mean_xx - mean_x**2
        slope = (mean_xy - mean_x * mean_y) / np.where(
            x_variance > (step / 10) ** 2, x_variance, np.inf
        )
        values = np.where(totals > 0, mean_y + slope * (knots - mean_x), values)
        residuals = np.abs(y - np.interp(x, knots, values))
        cutoff = 6 * np.median(residuals)
        if cutoff <= 1e-7 * residuals.mean():
            break
        robustness = (1 - np.minimum(residuals / cutoff, 1) ** 2) ** 2
    return lambda points: np.interp(points, knots, values)


def _compute_bandwidth(x: Floats, point: float, neighbor_count: int) -> float:
    """Return the distance from `point` to its `neighbor_count`-th nearest value in `x`."""
    return np.partition(np.abs(x - point), neighbor_count - 1)[neighbor_count - 1]


def _compute_tricube(offsets: Floats, bandwidth: Floats | float) -> Floats:
    """Return (1 - |offsets / bandwidth|^3)^3 or 0, with few temporary arrays."""
    scaled = np.abs(offsets)
    scaled *= 1 / np.maximum(bandwidth, 1e-100)
    remainder = scaled * scaled
    remainder *= scaled
    np.subtract(1, np.minimum(remainder, 1, out=remainder), out=remainder)
    remainder *= np.multiply(remainder, remainder, out=scaled)
    return remainder


def _fit_local_quadratic(x: Floats, y: Floats, point: float, bandwidth: float) -> Floats:
    """Return the value and slope at `point` of a tricube-weighted quadratic fit."""
    offsets = x - point
    basis = np.stack([np.ones(len(x)), offsets, offsets * offsets])
    weighted = basis * _compute_tricube(offsets, bandwidth)
    return np.linalg.lstsq(weighted @ basis.T, weighted @ y)[0][:2]


def _build_hermite_spline(knots: Floats, fits: Floats) -> Curve:
    from scipy.interpolate import CubicHermiteSpline  # Slow import; voom does not need it.

    return CubicHermiteSpline(knots, fits[:, 0], fits[:, 1])
