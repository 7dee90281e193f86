"""edgeR's dispersion estimates. Each docstring names the corresponding R function.

edgepython implements them too, but spends most of its time in a likelihood that cannot be replaced,
and its import would take a sixth of a whole `analyze` job on 65,000 x 10 counts.
"""

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize_scalar

from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.core.errors import MethodError
from spikebench.runtime.kernels import map_in_threads
from spikebench.stats.edger_model import EdgerModel
from spikebench.stats.interpolant import maximize_interpolant

MIN_READS = 5
SUBSET_SIZE = 10_000
PRIOR_DF = 10
FEATURES_PER_BLOCK = 4096


def estimate_cox_reid_dispersion(model: EdgerModel) -> float:
    """Return the single dispersion that maximizes the summed likelihood: `dispCoxReid`."""
    search = minimize_scalar(
        lambda root: -model.compute_likelihoods(root**4).sum(),
        bounds=(0, 4**0.25),
        options={"xatol": 1e-5},
    )
    return float(search.x) ** 4


def estimate_common_dispersion(model: EdgerModel) -> float:
    """Estimate the common dispersion: `estimateGLMCommonDisp`."""
    model = model.select_rows(select_informative_features(model))
    if (step := len(model.counts) // SUBSET_SIZE) > 1:
        model = model.select_rows(np.argsort(model.compute_log2_cpm())[step // 2 :: step])
    return estimate_cox_reid_dispersion(model)


def fit_binned_trend(model: EdgerModel, abundances: Floats) -> Floats:
    """Fit a curve to the common dispersions of bins of `abundances`: `estimateGLMTrendedDisp`."""
    nonzero_rows = np.flatnonzero(model.counts.any(axis=1))
    if len(abundances) < 200:
        return _fit_power_trend(
            model.select_rows(nonzero_rows), abundances[nonzero_rows], abundances
        )
    bin_count = int(len(nonzero_rows) ** 0.4)
    min_bin_size = min(400, len(nonzero_rows) // bin_count)
    if min_bin_size < 50:
        bin_count = max(len(nonzero_rows) // 50, 1)
        min_bin_size = min(50, len(nonzero_rows))
    bins = [
        nonzero_rows[rows]
        for rows in _split_into_bins(abundances[nonzero_rows], bin_count, min_bin_size)
    ]
    centers = np.array([abundances[rows].mean() for rows in bins])
    roots = np.sqrt(
        map_in_threads(lambda rows: estimate_cox_reid_dispersion(model.select_rows(rows)), bins)
    )
    if bin_count < 7:
        return np.interp(abundances, centers, roots) ** 2
    quantile_levels = np.linspace(0, 1, 6)
    knots = 0.3 * np.quantile(centers, quantile_levels) + 0.7 * (
        centers[0] + quantile_levels * np.ptp(centers)
    )
    basis = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
    curve = CubicSpline(knots, np.linalg.lstsq(basis(centers), roots)[0], bc_type="natural")
    clipped = np.clip(abundances, knots[0], knots[-1])
    return (curve(clipped) + curve(clipped, 1) * (abundances - clipped)) ** 2


def estimate_tagwise_dispersions(model: EdgerModel, abundances: Floats, trend: Floats) -> Floats:
    """Shrink each feature's likelihood towards its neighbors': `estimateGLMTagwiseDisp`."""
    span = min((10 / len(trend)) ** 0.23, 1)
    rows = np.flatnonzero(select_informative_features(model))
    rows = rows[np.argsort(abundances[rows], kind="stable")]
    grid = np.linspace(-6, 6, 11)

    def evaluate_grid(block: Integers) -> Floats:
        submodel = model.select_rows(block)
        return np.column_stack([submodel.compute_likelihoods(trend[block] * 2**x) for x in grid])

    blocks = np.array_split(rows, -(-len(rows) // FEATURES_PER_BLOCK))
    likelihoods = np.vstack(map_in_threads(evaluate_grid, blocks))
    smoothed = _compute_moving_averages(likelihoods, int(span * len(rows)))
    dispersions = trend.copy()
    dispersions[rows] *= 2 ** maximize_interpolant(
        grid, likelihoods + PRIOR_DF / model.residual_df * smoothed
    )
    return dispersions


def select_informative_features(model: EdgerModel) -> Mask:
    """Return a mask of the features with at least `MIN_READS`, or raise if too few have them."""
    if model.residual_df < 1:
        raise MethodError("the dispersion cannot be estimated without replicates")
    is_informative = model.counts.sum(axis=1) >= MIN_READS
    if is_informative.sum() < 3:
        raise MethodError(
            f"{is_informative.sum()} features with {MIN_READS} reads are too few for edgeR"
        )
    return is_informative


def _split_into_bins(values: Floats, bin_count: int, min_size: int) -> list[Integers]:
    """Return the indices of each bin of `values`: `cutWithMinN`.

    The edges move from equal widths towards equal sizes until each bin has `min_size` values.
    """
    values = values + 1e-10 * (np.random.default_rng(0).random(len(values)) - 0.5)  # Breaks ties.
    order, levels = np.argsort(values), np.arange(1, bin_count) / bin_count
    equal_widths, equal_sizes = values.min() + levels * np.ptp(values), np.quantile(values, levels)
    for weight in np.arange(10) / 10:
        edges = weight * equal_sizes + (1 - weight) * equal_widths
        bins = np.split(order, np.searchsorted(values, edges, "right", order))
        if min(map(len, bins)) >= min_size:
            return bins
    return np.array_split(order, bin_count)


def _compute_moving_averages(values: Floats, width: int) -> Floats:
    """Return the mean of the `width` rows around each row, or fewer at the ends."""
    return pd.DataFrame(values[::-1]).rolling(max(width, 1), 1, center=True).mean().to_numpy()[::-1]


def _fit_power_trend(model: EdgerModel, abundances: Floats, new_abundances: Floats) -> Floats:
    """Fit the trend exp(a + b * abundance) + exp(c), and evaluate it at `new_abundances`."""
    from edgepython.utils import optim_nelder_mead  # Slow to import; only for small tables.

    def evaluate_trend(parameters: Floats, points: Floats) -> Floats:
        return np.exp(parameters[0] + parameters[1] * points) + np.exp(parameters[2])

    # R's stopping rule is relative to the full likelihood, so its constant is needed here.
    constant = model.compute_likelihood_constant()
    best, *_ = optim_nelder_mead(
        lambda parameters: (
            -constant - model.compute_likelihoods(evaluate_trend(parameters, abundances)).sum()
        ),
        np.array([np.log(0.1), 0, -5]),
    )
    return evaluate_trend(best, new_abundances)
