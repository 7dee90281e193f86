"""The variance of the logarithms of one sample's bootstraps, without an array of logarithms."""

import math
from typing import NamedTuple

import numpy as np

from spikebench.core.arrays import Floats, Floats32, Mask
from spikebench.runtime.kernels import define_kernel
from spikebench.stats.zeros import compute_shrinkage

ROWS_PER_SUM = 256
"""Column sums are accumulated in float32 over this many rows, and then in float64."""
_SQRT_HALF_BITS, _MANTISSA_BITS = 0x3F3504F3, 23


class ScaledBootstraps(NamedTuple):
    """The values `counts * row_factors[:, None] * column_factors`, all C-contiguous float32."""

    counts: Floats32
    """Shape (feature_count, replicate_count)."""
    row_factors: Floats32
    column_factors: Floats32


def compute_log_variances(
    bootstraps: ScaledBootstraps, delta: float, imputation: str, denominator: Mask | None = None
) -> Floats:
    """Return each row's variance of the logarithms, with zeros imputed as by `impute_zeros`.

    With a `denominator`, each replicate is first divided by the geometric mean of those rows.
    """
    counts, row_factors, column_factors = bootstraps
    offsets = np.zeros(counts.shape[1], np.float32)
    shrinkage = offsets + 1
    threshold, addend = (0, delta) if imputation == "additive" else (delta, 0)
    if threshold:
        zeros = _summarize_zeros(bootstraps, np.float32(delta))
        shrinkage[:] = compute_shrinkage(zeros[0], zeros[1], delta)
    imputer = np.float32(threshold), shrinkage, np.float32(addend)
    if denominator is not None:
        rows = ScaledBootstraps(counts[denominator], row_factors[denominator], column_factors)
        offsets[:] = _summarize_logs(rows, *imputer, offsets)[1] / len(rows.counts)
    return _summarize_logs(bootstraps, *imputer, offsets)[0]


@define_kernel()
def _summarize_zeros(bootstraps: ScaledBootstraps, delta: np.float32) -> Floats:
    """Return each column's count of values below `delta` and the sum of its others, as two rows."""
    counts, row_factors, column_factors = bootstraps
    totals = np.zeros((2, len(column_factors)))
    zero_counts, sums = np.zeros_like(column_factors), np.zeros_like(column_factors)
    for row in range(len(counts)):
        row_factor = row_factors[row]
        for column in range(len(sums)):
            value = counts[row, column] * row_factor * column_factors[column]
            zero_counts[column] += np.float32(value < delta)
            sums[column] += np.float32(0) if value < delta else value
        if row % ROWS_PER_SUM == 0 or row == len(counts) - 1:
            for column in range(len(sums)):
                totals[0, column] += zero_counts[column]
                totals[1, column] += sums[column]
                zero_counts[column] = sums[column] = 0
    return totals


@define_kernel(fastmath={"contract", "reassoc"})
def _summarize_logs(
    bootstraps: ScaledBootstraps,
    threshold: np.float32,
    shrinkage: Floats32,
    addend: np.float32,
    offsets: Floats32,
) -> tuple[Floats, Floats]:
    """Return the row variances and the column sums of the imputed logarithms minus `offsets`."""
    counts, row_factors, column_factors = bootstraps
    logs, sums, variances = np.empty_like(offsets), np.zeros(len(offsets)), np.empty(len(counts))
    for row in range(len(counts)):
        row_factor, total, squares = row_factors[row], np.float32(0), np.float32(0)
        for column in range(len(logs)):
            value = counts[row, column] * row_factor * column_factors[column]
            imputed = value * shrinkage[column] + addend
            imputed = threshold if value < threshold else imputed
            logs[column] = _compute_log(imputed) - offsets[column]
            total += logs[column]
        mean = total / np.float32(len(logs))
        for column in range(len(logs)):
            squares += (logs[column] - mean) * (logs[column] - mean)
            sums[column] += logs[column]
        variances[row] = squares / (len(logs) - 1)
    return variances, sums


@define_kernel(fastmath={"contract"}, forceinline=True)
def _compute_log(value: np.float32) -> np.float32:
    """Return the logarithm of a positive normal float32. Unlike `math.log`, it is vectorized."""
    bits = np.float32(value).view(np.int32)
    exponent = np.int32(np.int32(bits - _SQRT_HALF_BITS) >> _MANTISSA_BITS)
    mantissa = np.int32(bits - (exponent << _MANTISSA_BITS)).view(np.float32)
    ratio = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    square = ratio * ratio
    series = np.float32(2 / 3) + square * (np.float32(2 / 5) + square * np.float32(2 / 7))
    return np.float32(exponent) * np.float32(math.log(2)) + ratio * (
        np.float32(2) + square * series
    )
