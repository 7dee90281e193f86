"""Build a model matrix whose last coefficient is the tested effect."""

import numpy as np
import pandas as pd

from spikebench.core.arrays import Floats, Integers
from spikebench.datasets.formula_terms import Term


def label_cells(columns: pd.DataFrame) -> Integers:
    """Return a cell index for each sample. Samples with equal `columns` get the same index."""
    if columns.columns.empty:
        return np.zeros(len(columns), np.int64)
    return columns.groupby(list(columns.columns)).ngroup().to_numpy()


def build_term_columns(variables: pd.DataFrame, term: Term) -> Floats:
    """Return an indicator of each cell of `term`, times the term's numeric columns.

    The shape is (sample_count, cell_count). The first cell is placed last, so that it is the one
    that the intercept makes redundant.
    """
    columns = variables[list(term)]
    cells = label_cells(columns.select_dtypes(exclude=float))
    indicators = cells[:, None] == np.roll(np.arange(cells.max() + 1), -1)
    return indicators * columns.select_dtypes(float).to_numpy(float).prod(axis=1, keepdims=True)


def build_effect_matrix(columns: Floats, effect: Floats) -> Floats | None:
    """Reparameterize the model so that its last coefficient is the tested effect.

    Return a full-rank matrix that spans the intercept and `columns`, and whose last coefficient is
    `effect` @ the coefficients of `columns`; or None if that is not estimable.

    `effect` must contain a 1. The last such column represents the effect and is subtracted from the
    others, which then span the null model.
    """
    tested = columns[:, np.flatnonzero(effect == 1)[-1]]
    others = (columns - np.outer(tested, effect))[:, np.argsort(effect != 0, kind="stable")]
    candidates = np.column_stack([np.ones(len(tested)), others, tested])
    kept = find_independent_columns(candidates)
    if kept[-1] != candidates.shape[1] - 1:
        return None
    matrix = candidates[:, kept]
    # Fits converge best on standardized covariates. The tested column keeps its unit.
    is_numeric = np.isin(matrix, (-1, 0, 1)).sum(axis=0) < len(matrix)
    matrix[:, is_numeric] -= matrix[:, is_numeric].mean(axis=0)
    is_numeric[-1] = False
    matrix[:, is_numeric] /= matrix[:, is_numeric].std(axis=0, ddof=1)
    return matrix


def find_independent_columns(matrix: Floats) -> list[int]:
    """Return the indices of the columns that preceding columns do not span, by Gram-Schmidt."""
    basis = np.empty((min(matrix.shape), len(matrix)))
    kept: list[int] = []
    for index, column in enumerate(matrix.T):
        current_basis, residual = basis[: len(kept)], column
        for _ in range(2):  # The second pass removes the rounding error of the first.
            residual = residual - (current_basis @ residual) @ current_basis
        if (norm := np.linalg.norm(residual)) > 1e-9 * np.linalg.norm(column):
            basis[len(kept)] = residual / norm
            kept.append(index)
    return kept
