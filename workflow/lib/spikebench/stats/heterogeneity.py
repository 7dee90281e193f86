"""The heterogeneity of the controls' fold changes beyond noise, within and between kits.

A true shift moves every control alike. A difference in library preparation moves them unequally,
and moves their mean too. Fold changes are in log2, and variances in its square.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import chdtri, fdtri

from spikebench.core.arrays import Floats
from spikebench.stats.robust_contrast import RobustContrast

MIN_EXPECTED_COUNT = 10
"""The logarithm of a smaller count is biased, which would mimic heterogeneity."""
SIGNIFICANCE_LEVEL = 0.01
"""The level of the test that the controls disagree by more than their noise."""
TRIMMED_FRACTION = 0.05
"""The fraction of most discrepant controls that are treated as outliers, not as a kit's bias."""
BIAS_SCALE = 2.6
"""The standard deviation of a kit's bias over that of its controls' fold changes. It is fitted to
sample B of SEQC at six sites (docs/anchored.md)."""
REFERENCE_GENES = "reference genes"
"""The kit of endogenous controls. They are prepared with the other RNA, so they share no bias."""
MIN_VARIANCE = 1e-12
MAX_ITERATIONS, TOLERANCE = 100, 1e-9


@dataclass(frozen=True)
class Heterogeneity:
    """The controls' disagreement, and the terms that it adds to the variance of the shift."""

    sd: float = np.nan
    """The standard deviation of the controls' fold changes beyond their noise.

    It is NaN with fewer than two well-counted controls.
    """
    df: float = np.inf
    """The degrees of freedom of `sd`."""
    sampling_variance: float = 0
    """The variance of the controls' mean that is due to their independent deviations."""
    bias_variance: float = 0
    """The variance of the bias that the controls of a kit have in common."""
    kit_variance: float = 0
    """The variance of the kits' fold changes, beyond their noise."""
    kit_effects: dict[str, float] = field(default_factory=dict)
    """Each kit's fold change against that of all controls."""

    @property
    def variance(self) -> float:
        """The total that the disagreement adds to the variance of the shift."""
        return self.sampling_variance + self.significant_variance

    @property
    def significant_variance(self) -> float:
        """The terms that are 0 unless the disagreement is significant."""
        return self.bias_variance + self.kit_variance


@dataclass(frozen=True)
class _Spread:
    variance: float = 0
    """The variance of the true fold changes."""
    significant_variance: float = 0
    """The part of `variance` that the noise does not explain at `SIGNIFICANCE_LEVEL`."""


def estimate_heterogeneity(
    counts: Floats, expected: Floats, kits: np.ndarray, contrast: RobustContrast
) -> Heterogeneity:
    """Estimate the controls' disagreement about the coefficient of `contrast`.

    `counts` and `expected`, the counts if all controls agreed, have shape (control_count,
    sample_count). `kits` names each control's kit.
    """
    squared_weights = contrast.weights**2
    inverse_counts = (1 / (expected + 0.5)) @ squared_weights
    is_counted = inverse_counts <= squared_weights.sum() / MIN_EXPECTED_COUNT
    if is_counted.sum() < 2:
        return Heterogeneity()
    log2_ratios = np.log2((counts[is_counted] + 0.5) / expected[is_counted])
    counting_variances = inverse_counts[is_counted] / np.log(2) ** 2
    names, kit_indices, sizes = np.unique(kits[is_counted], return_inverse=True, return_counts=True)
    members = [kit_indices == index for index in range(len(names))]
    spreads = [
        _estimate_spread(log2_ratios[rows], counting_variances[rows], contrast) for rows in members
    ]
    fractions = sizes / sizes.sum()
    within = float(fractions @ [spread.variance for spread in spreads])
    biases = np.where(names == REFERENCE_GENES, 0, [s.significant_variance for s in spreads])
    kit_means = np.array([log2_ratios[rows].mean(axis=0) for rows in members])
    between = _estimate_spread(kit_means, np.zeros(len(names)), contrast, within / sizes)
    return Heterogeneity(
        sd=float(np.sqrt(within + between.variance * (1 - fractions @ fractions))),
        df=max(float(sizes.sum() - len(sizes)), 1),
        sampling_variance=within / int(sizes.sum()),
        bias_variance=float(BIAS_SCALE**2 * fractions @ biases),
        kit_variance=between.significant_variance,
        kit_effects=dict(zip(names.tolist(), (kit_means @ contrast.weights).tolist(), strict=True)),
    )


def _estimate_spread(
    log2_ratios: Floats,
    counting_variances: Floats,
    contrast: RobustContrast,
    known_variances: Floats | float = 0,
) -> _Spread:
    """Estimate the spread of the rows' fold changes. The rows are controls, or kits.

    A row's noise is its counting variance plus the rows' median excess over that, or else its own
    variance between replicates if that is larger. `known_variances`, which replicates cannot show,
    are added.
    """
    row_count = len(log2_ratios)
    if row_count < 2:
        return _Spread()
    deviations = log2_ratios - np.median(log2_ratios, axis=0)
    effects = deviations @ contrast.weights
    observed = contrast.estimate_variance(deviations) * row_count / (row_count - 1)
    replicate_df = contrast.compute_df()
    median_to_mean = replicate_df / chdtri(replicate_df, 0.5)
    excess = max(np.median(median_to_mean * observed - counting_variances), MIN_VARIANCE)
    noise = np.maximum(counting_variances + excess, observed) + known_variances

    variance = estimate_between_variance(effects, noise)
    scores = (effects - np.median(effects)) ** 2 / (noise + variance)
    kept = np.argsort(scores)[: row_count - int(TRIMMED_FRACTION * row_count)]
    critical_ratio = fdtri(row_count - 1, (row_count - 1) * replicate_df, 1 - SIGNIFICANCE_LEVEL)
    return _Spread(variance, estimate_between_variance(effects[kept], critical_ratio * noise[kept]))


def estimate_between_variance(effects: Floats, variances: Floats) -> float:
    """Estimate the variance of true effects, given estimates of them with known `variances`.

    This is the estimator of Paule and Mandel (1982), at which Cochran's Q equals its expectation.
    Newton's method on 1 / Q approaches it from below.
    """
    between_variance, expected_q = 0.0, len(effects) - 1
    for _ in range(MAX_ITERATIONS):
        weights = 1 / (variances + between_variance)
        terms = weights * (effects - weights @ effects / weights.sum()) ** 2
        q = terms.sum()
        if q <= expected_q * (1 + TOLERANCE):
            break
        between_variance += (q / expected_q - 1) * q / float(terms @ weights)
    return float(between_variance)
