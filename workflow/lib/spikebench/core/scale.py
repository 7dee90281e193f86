"""The output of a normalization, which a test receives."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import stdtrit

from spikebench.core.arrays import Floats, Mask


@dataclass(frozen=True)
class Shift:
    """The error of the global shift, which every fold change shares."""

    se: float
    """The standard error of the tested coefficient, in log2."""
    df: float = np.inf

    @property
    def half_width(self) -> float:
        """The half width of the 95% confidence interval, in log2."""
        return float(self.se * stdtrit(self.df, 0.975))


@dataclass(frozen=True)
class Scale:
    """The size factors of a normalization, with its optional inputs to the test."""

    size_factors: Floats
    """Counts per unit of abundance in each sample, at geometric mean 1. Depth is included."""
    standard_errors: Floats | None = None
    """The standard error of the natural logarithm of each size factor."""
    denominator: Mask | None = None
    """The features of a log-ratio denominator. sleuth and ALDEx2 form their own ratios to them."""
    denominator_amounts: Floats | None = None
    """The known amount of that denominator in each sample, where it is not constant."""
    covariates: Floats | None = None
    """Samples x k: unwanted variation, to be added to the design."""
    counts: Floats | None = None
    """Counts to test instead of the observed ones, where no single factor describes a sample."""
    shift: Shift | None = None
    """The uncertainty of the groups' relative scale, which the test must propagate."""
    uncentred_mean: float = 1
    """The factors' geometric mean before centering.

    DESeq2 in R keeps it, and its optimizers start from the normalized counts, so it affects the
    third digit of a p-value.
    """
    estimator: str = ""
    """`total`, `tmm` or `median_ratio`.

    A test that implements this estimator uses its implementation.
    """
    notes: dict[str, float | str] = field(default_factory=dict)
    """Diagnostics for the report, such as the feature that was selected."""
    feature_factors: Floats | None = None
    """Features x samples, each row at geometric mean 1, with depth included. They replace
    `size_factors`, which is then their geometric mean over the endogenous features."""

    @property
    def factors(self) -> Floats:
        """The divisors of the counts: `feature_factors`, or else `size_factors`."""
        return self.size_factors if self.feature_factors is None else self.feature_factors


def select_factor_rows(factors: Floats, rows: np.ndarray) -> Floats:
    """Return `rows` of a features x samples matrix. One factor for each sample applies to all."""
    return factors if factors.ndim == 1 else factors[rows]


def center_factors(factors: Floats) -> Floats:
    """Rescale positive `factors` to a geometric mean of 1."""
    return factors / np.exp(np.log(factors).mean())


def compute_library_sizes(counts: Floats, size_factors: Floats) -> Floats:
    """Compute effective library sizes for edgeR and voom.

    They are proportional to `size_factors`, which already include depth.
    """
    return center_factors(size_factors) * np.exp(np.log(counts.sum(axis=0)).mean())
