"""Draw log gamma variates by inversion, which is fast enough for the millions that ALDEx needs."""

import math
from functools import cache

import numpy as np
from scipy.special import gammaincinv, ndtri

from spikebench.core.arrays import Floats, Floats32
from spikebench.runtime.kernels import define_kernel

PRIOR_COUNT = 0.5
QUANTILE_COUNT = 4096
MIN_EXPANDED_COUNT = 16
"""Below this count the quantiles are tabulated, and from it on they come from an expansion."""


def draw_log2_gammas(counts: Floats, draw_count: int, rng: np.random.Generator) -> Floats32:
    """Draw log2 of Gamma(count + `PRIOR_COUNT`) for each of the integers `counts`.

    The result has shape (*counts.shape, draw_count). Each draw is one of `QUANTILE_COUNT` evenly
    spaced quantiles, which lowers the variance by at most 0.14%.
    """
    logs = np.empty((counts.size, draw_count), np.float32)
    bits = rng.bit_generator.random_raw(-(-logs.size // 4)).view(np.uint16)[: logs.size]
    _invert_distribution(
        np.require(counts, float, ["C", "W"]).ravel(),
        bits.reshape(logs.shape),
        _tabulate_quantiles(),
        logs,
    )
    return logs.reshape(*counts.shape, draw_count)


@cache
def _tabulate_quantiles() -> Floats32:
    """Return a row of log2 gamma quantiles for each small count, then one of normal quantiles."""
    levels = (np.arange(QUANTILE_COUNT) + 0.5) / QUANTILE_COUNT
    shapes = np.arange(MIN_EXPANDED_COUNT)[:, None] + PRIOR_COUNT
    return np.vstack([np.log2(gammaincinv(shapes, levels)), ndtri(levels)], dtype=np.float32)


@define_kernel(_nrt=False, fastmath={"contract"})
def _invert_distribution(
    counts: Floats, bits: np.ndarray, quantiles: Floats32, logs: Floats32
) -> None:
    """Write to `logs` the quantiles that the random `bits` select (Temme 1992)."""
    for row, count in enumerate(counts):
        table, draws = quantiles[int(min(count, MIN_EXPANDED_COUNT))], logs[row]
        for draw in range(len(draws)):
            draws[draw] = table[np.uint64(bits[row, draw] & (QUANTILE_COUNT - 1))]
        if count >= MIN_EXPANDED_COUNT:
            shape = count + PRIOR_COUNT
            slope = (1 + 1 / (36 * shape)) / math.sqrt(shape)
            intercept, log_shape = -(1 / 3 + 7 / 405 / shape) / shape, math.log(shape)
            for draw in range(len(draws)):
                eta = intercept + slope * draws[draw]
                log_ratio = eta * (1 - eta * (1 / 6 - eta * (1 / 36 - eta * (1 / 270))))
                draws[draw] = (log_shape + log_ratio) * (1 / math.log(2))
