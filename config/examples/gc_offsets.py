"""A normalization with factors for each feature, which corrects GC bias. See gc_bias.yaml."""

import numpy as np
from scipy.interpolate import make_lsq_spline

from spikebench import MethodError


def fit_gc_offsets(data, design, knot_count=4):
    """Fit each sample's log ratio to the average sample by a robust spline in GC content."""
    if data.gc_content is None or np.isnan(data.gc_content).any():
        raise MethodError("needs the GC content of every feature")
    logs = np.log(data.counts + 0.5)
    ratios = logs - logs.mean(axis=1, keepdims=True)
    order = np.argsort(data.gc_content)
    gc_content, ratios = data.gc_content[order], ratios[order]

    inner_knots = np.quantile(gc_content, np.linspace(0, 1, knot_count + 2)[1:-1])
    knots = np.r_[[gc_content[0]] * 4, inner_knots, [gc_content[-1]] * 4]
    # The standard deviation of a log count, at a dispersion of 0.05.
    noise = np.sqrt(np.exp(-logs.mean(axis=1)[order]) + 0.05)
    weights = 1 / noise
    for _ in range(5):
        spline = make_lsq_spline(gc_content, ratios, knots, w=weights)
        # Cauchy weights, so that the features that changed do not bend the curves.
        residuals = (ratios - spline(gc_content)).std(axis=1) / noise
        weights = 1 / (noise * np.sqrt(1 + residuals**2))
    return np.exp(spline(data.gc_content))
