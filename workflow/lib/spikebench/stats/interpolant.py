"""The maximum of a function that is known on a grid, as edgeR's `maximizeInterpolant` finds it."""

import numpy as np

from spikebench.core.arrays import Floats


def maximize_interpolant(grid: Floats, values: Floats) -> Floats:
    """Return where the cubic spline through each row of `values` peaks, next to its highest point.

    `grid` is evenly spaced. The end conditions are those of Forsythe, Malcolm and Moler (1977),
    which SciPy does not offer.
    """
    rows, best = np.arange(len(values)), values.argmax(axis=1)
    curvatures = _compute_second_derivatives(values)
    positions, maxima = best.astype(float), values[rows, best]
    for start in np.clip([best - 1, best], 0, len(grid) - 2):
        constant, quadratic = values[rows, start], curvatures[rows, start] / 2
        cubic = (curvatures[rows, start + 1] - curvatures[rows, start]) / 6
        linear = values[rows, start + 1] - constant - quadratic - cubic
        with np.errstate(all="ignore"):
            offsets = linear / (np.sqrt(quadratic**2 - 3 * cubic * linear) - quadratic)
            peaks = constant + offsets * (linear + offsets * (quadratic + offsets * cubic))
        is_higher = (offsets > 0) & (offsets < 1) & (peaks > maxima)
        positions[is_higher], maxima[is_higher] = (start + offsets)[is_higher], peaks[is_higher]
    return np.interp(positions, np.arange(len(grid)), grid)


def _compute_second_derivatives(values: Floats) -> Floats:
    """Return them for unit spacing. At each end, the third derivative is that of four points."""
    size = values.shape[1]
    system = 4 * np.eye(size) + np.eye(size, k=1) + np.eye(size, k=-1)
    system[0, :2] = system[-1, -2:] = -1, 1
    differences = np.diff(values, 2)
    ends = np.diff(differences)
    return np.column_stack([ends[:, 0], 6 * differences, ends[:, -1]]) @ np.linalg.inv(system).T
