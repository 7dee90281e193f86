"""Least squares for many features at once."""

from dataclasses import dataclass

import numpy as np

from spikebench.core.arrays import Floats
from spikebench.stats.sparse_design import build_sparse_design


@dataclass(frozen=True)
class LinearFit:
    """A least squares fit of every feature."""

    coefficients: Floats
    """Shape (feature_count, coefficient_count)."""
    rss: Floats
    df: int
    unscaled_variance: Floats
    """The variance of the last coefficient, per unit of residual variance."""

    @property
    def variance(self) -> Floats:
        """Each feature's residual variance."""
        return self.rss / self.df


def fit_least_squares(values: Floats, matrix: Floats, weights: Floats | None = None) -> LinearFit:
    """Fit each row of `values` on the design `matrix`, shape (sample_count, coefficient_count).

    `values` and the optional `weights` have shape (feature_count, sample_count).
    """
    sample_count, coefficient_count = matrix.shape
    if weights is None:
        coefficients = values @ np.linalg.pinv(matrix).T
        unscaled_variance = np.linalg.inv(matrix.T @ matrix)[-1, -1]
    else:
        coefficients, unscaled_variance = _solve_weighted(values, matrix, weights)
    squares = coefficients @ matrix.T  # Updated in place, since it may be large.
    squares -= values
    squares *= squares
    rss = squares.sum(axis=1) if weights is None else np.vecdot(squares, weights)
    return LinearFit(coefficients, rss, sample_count - coefficient_count, unscaled_variance)


def _solve_weighted(values: Floats, matrix: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the coefficients and the last one's unscaled variance, by block elimination."""
    design = build_sparse_design(matrix)
    dense, blocks = np.split(matrix[:, design.columns], [len(design.dense)], axis=1)
    totals, weighted = weights @ blocks**2, weights * values

    def compute_cross_products(other: Floats) -> Floats:
        pairs = (dense[:, :, None] * other[:, None, :]).reshape(len(dense), -1)
        return (weights @ pairs).reshape(len(weights), dense.shape[1], other.shape[1])

    block_products = compute_cross_products(blocks)
    centers = block_products / totals[:, None]
    inverse = np.linalg.inv(
        compute_cross_products(dense) - np.einsum("tib,tjb->tij", centers, block_products)
    )

    def solve(scores: Floats) -> Floats:
        dense_scores, block_scores = np.split(scores[:, design.columns], [dense.shape[1]], axis=1)
        dense_coefficients = np.einsum(
            "tij,tj->ti", inverse, dense_scores - np.einsum("tib,tb->ti", centers, block_scores)
        )
        block_coefficients = block_scores / totals - np.einsum(
            "tib,ti->tb", centers, dense_coefficients
        )
        return np.hstack([dense_coefficients, block_coefficients])[:, np.argsort(design.columns)]

    last_unit_vector = np.broadcast_to(np.eye(matrix.shape[1])[-1], (len(weights), matrix.shape[1]))
    return solve(weighted @ matrix), solve(last_unit_vector)[:, -1]
