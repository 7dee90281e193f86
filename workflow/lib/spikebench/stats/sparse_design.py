"""A block representation of a design matrix, which makes paired fits linear in the pair count."""

from typing import NamedTuple

import numpy as np

from spikebench.core.arrays import Floats, Integers


class SparseDesign(NamedTuple):
    """A design matrix split into dense columns and block columns.

    Block columns, such as patient indicators, have no nonzero sample in common. Their part of X'WX
    is diagonal, so only the dense part needs a matrix inversion. Coefficients are ordered with the
    dense columns first.
    """

    dense: Floats
    """The dense columns, shape (dense_count, sample_count)."""
    blocks: Integers
    """The index of each sample's block."""
    values: Floats
    """Each sample's value in its block column, or 0 if it is in no block."""
    columns: Integers
    """The column index of each coefficient in the original matrix."""
    constant: Floats
    """The coefficients whose fitted value is 1 in every sample."""


class Workspace(NamedTuple):
    """Buffers that the kernels reuse for every feature."""

    weights: Floats
    means: Floats
    reciprocals: Floats
    """The reciprocal of each block's total weight."""
    centers: Floats
    """The weighted mean of each dense column in each block, shape (dense_count, block_count)."""
    centered: Floats
    """The dense columns minus their block means."""
    inverse: Floats
    """The inverse information matrix of the centered columns."""
    score: Floats
    step: Floats
    proposal: Floats


def build_sparse_design(matrix: Floats) -> SparseDesign:
    """Split `matrix`, shape (sample_count, coefficient_count), into dense and block columns."""
    is_nonzero, is_covered, block_columns = matrix != 0, np.zeros(len(matrix), bool), []
    for column in np.argsort(is_nonzero.sum(axis=0), kind="stable"):
        if not (is_covered & is_nonzero[:, column]).any():
            is_covered |= is_nonzero[:, column]
            block_columns.append(column)
    dense_columns = np.setdiff1d(np.arange(matrix.shape[1]), block_columns)
    columns = np.concatenate([dense_columns, block_columns])
    return SparseDesign(
        np.array(matrix[:, dense_columns].T, float, order="C"),
        is_nonzero[:, block_columns].argmax(axis=1).astype(np.uint64),
        matrix[:, block_columns].sum(axis=1, dtype=float),
        columns,
        np.linalg.lstsq(matrix, np.ones(len(matrix)))[0][columns].astype(float),
    )


def allocate_workspace(design: SparseDesign) -> Workspace:
    """Allocate the buffers for fits of `design`."""
    (dense_count, sample_count) = design.dense.shape
    coefficient_count = len(design.columns)
    block_count = coefficient_count - dense_count
    shapes = (
        sample_count,
        sample_count,
        block_count,
        (dense_count, block_count),
        (dense_count, sample_count),
        (dense_count, dense_count),
    )
    return Workspace(
        *map(np.zeros, [*shapes, coefficient_count, coefficient_count, coefficient_count])
    )


def find_one_way_groups(matrix: Floats) -> Integers | None:
    """Return each sample's group index if `matrix` is a one-way layout, and None otherwise."""
    groups = label_distinct_rows(matrix)
    return groups if groups.max() + 1 == matrix.shape[1] else None


def label_distinct_rows(matrix: np.ndarray) -> Integers:
    """Label the rows of `matrix` from 0, with one label for equal rows.

    `np.unique` is slow on wide matrices.
    """
    labels: dict[bytes, int] = {}
    return np.array([labels.setdefault(row.tobytes(), len(labels)) for row in matrix + 0], int)


def simplify_design(matrix: Floats) -> Floats:
    """Return a matrix with the same column space as `matrix` and fewer dense columns.

    The intercept is replaced by a block column for the samples that were in no block.
    """
    if (groups := find_one_way_groups(matrix)) is not None:
        return np.eye(matrix.shape[1])[groups]
    design = build_sparse_design(matrix)
    if (
        not ((matrix[:, 0] == 1).all() and np.isin(design.values, (0, 1)).all())
        or design.values.all()
    ):
        return matrix
    return np.column_stack([1 - design.values, matrix[:, 1:]])
