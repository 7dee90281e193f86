"""The small-count corrections of edgeR 4's unit deviances (Chen et al. 2025)."""

import math

import numpy as np
from edgepython.ql_weights import compute_weight

from spikebench.core.arrays import Floats
from spikebench.runtime.kernels import define_kernel

MIN_LOG_MEAN, MAX_LOG_MEAN = -4, 16
NODES_PER_LOG_UNIT = 256
MAX_FOURTH_DIFFERENCE = 1e-8
"""Bounds the interpolation error. A larger difference marks a boundary between two pieces."""


@define_kernel()
def compute_deviance_moments(means: Floats, dispersion: float, average_variance: float) -> Floats:
    """Return the multiplier and the degrees of freedom that make each unit deviance chi-square.

    The result has shape (2, *means.shape). Both are piecewise smooth functions of the mean that
    are slow to evaluate. They are interpolated by cubics from a table where they are smooth, and
    evaluated directly elsewhere.
    """
    node_count = (MAX_LOG_MEAN - MIN_LOG_MEAN) * NODES_PER_LOG_UNIT
    table = np.empty((node_count, 2))
    for node in range(node_count):
        mean = math.exp(MIN_LOG_MEAN + node / NODES_PER_LOG_UNIT)
        table[node, 0], table[node, 1] = compute_weight(mean, dispersion, average_variance)
    is_smooth = np.empty(node_count - 4, np.bool_)
    for node in range(len(is_smooth)):
        is_smooth[node] = True
        for moment in range(2):
            v = table[node : node + 5, moment]
            difference = v[0] - 4 * v[1] + 6 * v[2] - 4 * v[3] + v[4]
            is_smooth[node] &= abs(difference) < MAX_FOURTH_DIFFERENCE

    moments = np.empty((2, means.size))
    for index, mean in enumerate(means.ravel()):
        position = (np.log(mean) - MIN_LOG_MEAN) * NODES_PER_LOG_UNIT - 1
        if not (0 <= position < len(is_smooth) and is_smooth[int(position)]):
            multiplier, df = compute_weight(mean, dispersion, average_variance)
            moments[0, index], moments[1, index] = multiplier, df
            continue
        node = int(position)
        t = position - node
        for moment in range(2):  # Lagrange's polynomial through the nodes at -1, 0, 1 and 2.
            lower = 3 * (t + 1) * table[node + 1, moment] - t * table[node, moment]
            upper = (t - 1) * table[node + 3, moment] - 3 * (t - 2) * table[node + 2, moment]
            moments[moment, index] = ((t - 1) * (t - 2) * lower + (t + 1) * t * upper) / 6
    return moments.reshape((2, *means.shape))
