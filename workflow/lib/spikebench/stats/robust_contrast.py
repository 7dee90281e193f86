"""A linear model's last coefficient, with a variance that allows each group its own error.

The variance is HC2 (MacKinnon and White 1985). For two groups it is Welch's, and for a paired
design it is that of the paired t-test.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spikebench.core.arrays import Floats, Integers

RANK_TOLERANCE = 1e-9


@dataclass(frozen=True)
class RobustContrast:
    """The last coefficient of a design. The methods take `values` of shape (..., sample_count)."""

    weights: Floats
    """Each sample's weight in the least-squares estimate of the coefficient."""
    basis: Floats
    """Orthonormal columns that span the design, shape (sample_count, rank)."""
    groups: Integers
    """Each sample's group. The samples of a group have the same error variance."""

    @classmethod
    def from_design(cls, matrix: Floats, groups: Integers) -> Self:
        """Build the contrast. `matrix` needs only its last coefficient to be estimable."""
        return cls(np.linalg.pinv(matrix)[-1], compute_basis(matrix), groups)

    @property
    def residual_df(self) -> int:
        """The residual degrees of freedom of the design."""
        return self.basis.shape[0] - self.basis.shape[1]

    def compute_residuals(self, values: Floats) -> Floats:
        """Compute the least-squares residuals of `values`."""
        return values - values @ self.basis @ self.basis.T

    def estimate_variance(self, values: Floats) -> Floats:
        """Estimate the variance of `values @ weights`."""
        return self.compute_residuals(values) ** 2 @ self._compute_residual_weights()

    def estimate_sample_variances(self, values: Floats) -> Floats:
        """Estimate each sample's error variance from `values`, shape (sample_count,).

        It is the variance of the sample's group, or the pooled one if that has no degrees of
        freedom.
        """
        squares = self.compute_residuals(values) ** 2
        group_dfs = np.bincount(self.groups, 1 - compute_leverages(self.basis))
        variances = np.full(len(group_dfs), squares.sum() / self.residual_df)
        np.divide(
            np.bincount(self.groups, squares),
            group_dfs,
            out=variances,
            where=group_dfs > RANK_TOLERANCE,
        )
        return variances[self.groups]

    def estimate_df(self, values: Floats) -> float:
        """Return the smaller of two Satterthwaite degrees of freedom for `estimate_variance`.

        Welch's, from the groups' estimated variances, is too large when a small group agrees by
        chance. Bell and McCaffrey's (2002), from equal variances, is too large when they differ.
        """
        return min(self.compute_df(self.estimate_sample_variances(values)), self.compute_df())

    def compute_df(self, sample_variances: Floats | float = 1) -> float:
        """Compute the degrees of freedom of `estimate_variance` under known `sample_variances`."""
        errors = np.diag(np.broadcast_to(sample_variances, self.weights.shape))
        covariance = self.compute_residuals(self.compute_residuals(errors).T)
        weighted = covariance * self._compute_residual_weights()
        spread = np.sum(weighted * weighted.T)
        return max(float(np.trace(weighted) ** 2 / spread), 1) if spread > 0 else np.inf

    def _compute_residual_weights(self) -> Floats:
        """Weight the squared residuals. A sample with leverage 1 takes the pooled variance."""
        complements = 1 - compute_leverages(self.basis)
        has_residual = complements > RANK_TOLERANCE
        squares = self.weights**2
        pooled = squares[~has_residual].sum() / self.residual_df
        return np.where(has_residual, squares / np.maximum(complements, RANK_TOLERANCE) + pooled, 0)


def compute_basis(matrix: Floats) -> Floats:
    """Compute orthonormal columns that span those of `matrix`."""
    vectors = np.linalg.svd(matrix, full_matrices=False).U
    return vectors[:, : np.linalg.matrix_rank(matrix)]


def compute_leverages(basis: Floats) -> Floats:
    """Compute the diagonal of the hat matrix from an orthonormal `basis`."""
    return np.vecdot(basis, basis)
