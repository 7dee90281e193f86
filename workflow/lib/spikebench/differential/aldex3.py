"""ALDEx3: linear models on draws of each sample's composition and scale (Nixon et al. 2025)."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat

from spikebench.core.arrays import Floats, Floats32
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.errors import MethodError
from spikebench.core.result import Result
from spikebench.core.scale import Scale
from spikebench.stats.gamma_draws import draw_log2_gammas
from spikebench.stats.student_tail import interpolate_log_tails

VALUES_PER_BLOCK = 2**16
TOTAL_SUM_GAMMA = 0.5


def run_aldex3(
    data: CountData,
    design: Design,
    scale: Scale,
    seed: int,
    instances: Annotated[int, Field(ge=2, le=20_000)] = 2000,
    gamma: NonNegativeFloat | None = None,
    scale_sd: NonNegativeFloat = 0,
    errors: Literal["HC3", "HC0", "classical"] = "HC3",
) -> Result:
    """Run ALDEx3's linear model on `instances` Monte Carlo draws.

    `gamma` is the standard deviation of an unknown shift, and `scale_sd` that of each sample's
    measured scale. Both are in log2.
    """
    rng = np.random.default_rng(seed)
    # Draw in the order of the names, so that the input order does not affect the result.
    rows, samples = data.features.argsort(), data.samples.index.argsort()
    counts = data.rounded_counts[np.ix_(rows, samples)].T.copy()
    matrix = design.matrix[samples]
    if gamma is None:
        gamma = TOTAL_SUM_GAMMA if scale.estimator == "total" else 0
    shifts = rng.normal(0, gamma, -(-instances // 2))
    if scale.shift:
        shifts += scale.shift.se * rng.standard_t(min(scale.shift.df, 1e6), len(shifts))
    noise = np.outer(shifts, matrix[:, -1]) + rng.normal(0, scale_sd, (len(shifts), len(samples)))
    # The draws are antithetic, so that their mean does not bias the fold changes.
    log_scales = np.log2(counts.sum(axis=1) / scale.size_factors[samples]) + np.vstack(
        [noise, -noise]
    )

    totals = np.zeros((6, len(rows)))
    block_count = min(-(-counts.size * len(log_scales) // VALUES_PER_BLOCK), len(log_scales))
    for block in np.array_split(log_scales, block_count):
        logs = np.moveaxis(draw_log2_gammas(counts, len(block), rng), 2, 0).copy()
        logs += (block - np.log2(np.exp2(logs).sum(axis=2)))[:, :, None].astype(np.float32)
        totals += sum_instance_tests(logs, matrix, errors)
    log2fc, se, *tails = totals[:, rows.argsort()] / len(log_scales)
    return Result(log2fc, np.minimum(*tails[:2]), np.minimum(*tails[2:]), se)


def sum_instance_tests(logs: Floats32, matrix: Floats, errors: str) -> Floats:
    """Sum six statistics of each feature over the instances in `logs`.

    `logs` has shape (instance_count, sample_count, feature_count). The rows of the result are the
    last coefficient, its standard error, the p-values of an increase and of a decrease, and their
    q-values.
    """
    pseudoinverse, df = np.linalg.pinv(matrix), matrix.shape[0] - matrix.shape[1]
    residual_fractions = 1 - np.einsum("sc,cs->s", matrix, pseudoinverse)
    weights = pseudoinverse[-1] ** 2
    if df < 1 or (errors == "HC3" and (weights[residual_fractions < 1e-8] > 1e-16).any()):
        raise MethodError("ALDEx3's standard errors need a replicate of every compared sample")
    if errors == "HC3":
        weights /= np.maximum(residual_fractions, 1e-4) ** 2
    elif errors == "classical":
        weights[:] = weights.sum() / df
    coefficients = pseudoinverse.astype(logs.dtype) @ logs
    residuals = logs - matrix.astype(logs.dtype) @ coefficients
    se = np.sqrt(np.maximum(weights.astype(logs.dtype) @ np.square(residuals), 1e-14))
    t = coefficients[:, -1] / se

    order = np.argsort(t, axis=1)
    ordered = np.take_along_axis(t, order, axis=1)
    two_sided = 2 * np.exp(interpolate_log_tails(ordered, 1 / df))
    increase = np.where(ordered > 0, two_sided, 1)
    decrease = np.where(ordered < 0, two_sided, 1)
    tails = (
        increase,
        decrease,
        _adjust_sorted_pvalues(increase[:, ::-1])[:, ::-1],
        _adjust_sorted_pvalues(decrease),
    )
    sums = [np.bincount(order.ravel(), values.ravel()) for values in tails]
    return np.array([coefficients[:, -1].sum(axis=0), se.sum(axis=0), *sums])


def _adjust_sorted_pvalues(ascending: Floats) -> Floats:
    """Return the Benjamini-Hochberg q-values of each row of sorted p-values."""
    size = ascending.shape[1]
    return np.minimum.accumulate(ascending[:, ::-1] * (size / np.arange(size, 0, -1)), 1)[:, ::-1]
