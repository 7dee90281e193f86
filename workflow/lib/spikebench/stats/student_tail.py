"""The tail of Student's t from a table, for millions of statistics that each have their own df."""

import math
from functools import cache

import numpy as np
from scipy.special import stdtr

from spikebench.core.arrays import Floats, Floats32
from spikebench.runtime.kernels import define_kernel

SCORE_STEPS, DF_STEPS, MAX_SCORE = 2048, 128, 36.0
MIN_INVERSE_DF = 1e-9


def interpolate_log_tails(t: Floats32, inverse_df: Floats32 | float) -> Floats:
    """Return log P(T > |t|), within 0.0001. `inverse_df` broadcasts to the shape of `t`."""
    inverse_dfs = np.full(t.shape, np.clip(inverse_df, MIN_INVERSE_DF, 1), t.dtype).ravel()
    squared_scores = np.log1p(np.square(t).ravel() * inverse_dfs) / inverse_dfs
    return _interpolate_table(squared_scores, inverse_dfs, _build_table()).reshape(t.shape)


@define_kernel(fastmath={"contract"})
def _interpolate_table(
    squared_scores: np.ndarray, inverse_df: np.ndarray, table: Floats32
) -> Floats:
    """Interpolate `table` bilinearly."""
    log_tails = np.empty(len(squared_scores))
    for index in range(len(log_tails)):
        square = squared_scores[index]
        if math.isnan(square):  # It must not become an index.
            log_tails[index] = square
            continue
        square = min(square, MAX_SCORE**2)
        y = math.sqrt(square) * (SCORE_STEPS / MAX_SCORE)
        x = math.sqrt(inverse_df[index]) * DF_STEPS
        row, column = int(y), int(x)
        y, x = y - row, x - column
        lower = (1 - x) * table[row, column] + x * table[row, column + 1]
        upper = (1 - x) * table[row + 1, column] + x * table[row + 1, column + 1]
        log_tails[index] = lower + y * (upper - lower) - square / 2
    return log_tails


@cache
def _build_table() -> Floats32:
    """Tabulate log P(T > t) + z^2 / 2, which is smooth in Wallace's score z and in 1 / sqrt(df)."""
    score = np.arange(SCORE_STEPS + 2)[:, None] * (MAX_SCORE / SCORE_STEPS)
    df = np.maximum(np.arange(DF_STEPS + 2) / DF_STEPS, 1e-4) ** -2
    exponent = np.minimum(score**2 / df, 600)
    tails = stdtr(df, -np.sqrt(df * np.expm1(exponent)))
    return (np.log(tails) + exponent * df / 2).astype(np.float32)
