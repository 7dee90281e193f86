"""ALDEx2 (Fernandes et al. 2014), with scale uncertainty (Nixon et al. 2025)."""

from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat
from scipy.special import polygamma

from spikebench.core.arrays import Floats, Floats32, Integers
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.errors import MethodError
from spikebench.core.result import Result
from spikebench.core.scale import Scale
from spikebench.differential.two_groups import (
    average_tests,
    compute_effect_sizes,
    compute_levels,
    compute_rank_sum_tails,
    compute_welch_tails,
)
from spikebench.stats.gamma_draws import PRIOR_COUNT, draw_log2_gammas

VALUES_PER_BLOCK = 2**17
MAX_EXACT_DENOMINATOR_SIZE = 2000


def run_aldex2(
    data: CountData,
    design: Design,
    scale: Scale,
    seed: int,
    instances: Annotated[int, Field(ge=2, le=4096)] = 128,
    gamma: NonNegativeFloat = 0,
    scale_error: bool = False,
    averaging: Literal["two_sided", "directional"] | None = None,
) -> dict[str, Result]:
    """Run Welch's test, the rank-sum test and the overlap on one set of Dirichlet instances.

    A Dirichlet draw is a set of gamma draws divided by their sum, which cancels in a log-ratio. So
    features are drawn in blocks, and only their test statistics are kept. `gamma` is in natural
    logarithms, as in ALDEx2 1.35.
    """
    rng = np.random.default_rng(seed)
    # Draw in the order of the names, so that the input order does not affect the result.
    samples = data.samples.index.argsort()
    samples = samples[(design.first | design.second)[samples]]
    counts, second = data.rounded_counts[:, samples], design.second[samples]
    rows = data.features.argsort()
    rows = rows[counts[rows].any(axis=1)]
    if min(second.sum(), (~second).sum(), len(rows)) < 2:
        raise MethodError("ALDEx2 needs at least 2 features with reads, and 2 samples a group")
    in_denominator = (
        np.zeros(len(rows), bool) if scale.denominator is None else scale.denominator[rows]
    )
    row_sets = rows[in_denominator], rows[~in_denominator]

    def draw_blocks(set_index: int) -> Iterator[Floats32]:
        """Yield log2 draws of one set of rows, shape (row_count, sample_count, instances)."""
        set_rows, set_rng = row_sets[set_index], np.random.default_rng([seed, set_index + 1])
        size = max(VALUES_PER_BLOCK // (len(samples) * instances), 1)
        for start in range(0, len(set_rows), size):
            yield draw_log2_gammas(counts[set_rows[start : start + size]], instances, set_rng)

    if scale.denominator is None:
        log_scale = np.log2(scale.size_factors[samples, None]) + np.zeros(instances)
    else:
        if len(row_sets[0]) > MAX_EXACT_DENOMINATOR_SIZE:
            sums = _draw_approximate_sums(counts[row_sets[0]] + PRIOR_COUNT, instances, rng)
        else:
            sums = np.sum([logs.sum(axis=0, dtype=float) for logs in draw_blocks(0)], axis=0)
        log_scale = sums / len(row_sets[0])
        if scale.denominator_amounts is not None:
            log_scale -= np.log2(scale.denominator_amounts[samples, None])
    log_scale += _draw_scale_noise(scale, samples, second, instances, gamma, scale_error, rng)
    if not np.isfinite(log_scale).all():
        raise MethodError("ALDEx2 needs finite size factors and standard errors")

    # A denominator of one feature has a constant log-ratio, so it is not tested.
    set_indices = (0, 1) if len(row_sets[0]) > 1 else (1,)
    tested_rows = np.concatenate([row_sets[index] for index in set_indices])
    groups = np.flatnonzero(~second), np.flatnonzero(second)
    welch_levels = np.empty((instances, len(tested_rows)), np.uint16)
    rank_sums = np.empty(welch_levels.shape, np.uint32)
    effect_sizes = np.full((3, len(counts)), np.nan)
    block = slice(0, 0)
    for logs in chain.from_iterable(map(draw_blocks, set_indices)):
        block = slice(block.stop, block.stop + len(logs))
        logs -= log_scale.astype(np.float32)
        welch_levels.T[block], rank_sums.T[block] = compute_levels(logs, groups)
        effect_sizes[:, tested_rows[block]] = compute_effect_sizes(logs, groups, rng)
    log2fc, effect, overlap = effect_sizes
    extras = {"effect": effect, "overlap": overlap}

    is_scale_uncertain = gamma or scale_error or scale.shift
    directional = averaging == "directional" if averaging else bool(is_scale_uncertain)

    def build_result(levels: np.ndarray, tails: tuple[Floats, Floats]) -> Result:
        """Average p- and q-values over the instances, and take the smaller direction."""
        sides = tails if directional else [np.minimum(*tails)]
        expected = np.full((2, len(counts)), np.nan)
        expected[:, tested_rows] = np.min([average_tests(levels, 2 * side) for side in sides], 0)
        return Result(log2fc, expected[0], expected[1], extras=extras)

    return {
        "welch": build_result(welch_levels, compute_welch_tails()),
        "wilcoxon": build_result(rank_sums, compute_rank_sum_tails(*map(len, groups))),
        "overlap": Result(log2fc, overlap, overlap, extras=extras),
    }


def _draw_approximate_sums(shapes: Floats, instances: int, rng: np.random.Generator) -> Floats:
    """Draw the sum over features of log2 gamma variates from its normal approximation.

    No single feature affects a sum of so many, so the features need not be drawn twice.
    """
    distinct, inverse = np.unique(shapes, return_inverse=True)
    means, variances = (
        polygamma(order, distinct)[inverse].sum(axis=0)[:, None] for order in (0, 1)
    )
    return rng.normal(means, np.sqrt(variances), (len(means), instances)) / np.log(2)


def _draw_scale_noise(
    scale: Scale,
    samples: Integers,
    second: np.ndarray,
    instances: int,
    gamma: float,
    scale_error: bool,
    rng: np.random.Generator,
) -> Floats:
    """Draw the error of the log2 scale, shape (sample_count, instances)."""
    shifts = rng.normal(0, gamma / np.log(2), instances)
    if scale.shift:
        shifts += scale.shift.se * rng.standard_t(min(scale.shift.df, 1e6), instances)
    noise = second[:, None] * shifts
    if scale_error:
        if scale.standard_errors is None:
            raise MethodError("`scale_error` needs a normalization that gives standard errors")
        noise += rng.normal(0, scale.standard_errors[samples, None] / np.log(2), noise.shape)
    return noise
