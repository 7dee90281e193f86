"""The global shift that the controls show, and its error. docs/anchored.md describes the model."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.errors import MethodError, quote_names
from spikebench.core.scale import Shift, center_factors
from spikebench.core.spike_in_sets import KITS, get_kit_names
from spikebench.core.weighted_scale import estimate_weighted_scale
from spikebench.stats.failed_controls import find_absent_controls, find_outliers
from spikebench.stats.heterogeneity import REFERENCE_GENES, Heterogeneity, estimate_heterogeneity
from spikebench.stats.robust_contrast import RANK_TOLERANCE, RobustContrast

OTHER_SPIKE_INS = "other spike-ins"


@dataclass(frozen=True)
class ShiftFit:
    """A regression of log2(endogenous_factors / control_factors) on the design."""

    endogenous_factors: Floats
    """Each sample's scale by its endogenous features."""
    control_factors: Floats
    """Each sample's scale by its controls; NaN where they failed."""
    contradictory: Mask
    """The samples of the groups whose replicates contradict each other, if the tested coefficient
    depends on them."""
    matrix: Floats
    contrast: RobustContrast
    """The tested coefficient, over the samples whose controls did not fail."""
    heterogeneity: Heterogeneity

    @property
    def failed(self) -> Mask:
        """The mask of the samples whose controls are absent or excluded."""
        return np.isnan(self.control_factors)

    @property
    def log2_ratios(self) -> Floats:
        """Endogenous RNA per control, in the samples whose controls did not fail."""
        return np.log2(self.endogenous_factors / self.control_factors)[~self.failed]

    @property
    def shift(self) -> Shift:
        """The error of the tested coefficient."""
        return self.estimate_error(self.log2_ratios)

    @property
    def dosing_variance(self) -> float:
        """The variance of `log2_ratios` between replicates, averaged over the compared samples."""
        variance = self.contrast.estimate_variance(self.log2_ratios)
        return float(variance / (self.contrast.weights @ self.contrast.weights))

    def estimate_error(self, log2_ratios: Floats) -> Shift:
        """Estimate the error of the tested coefficient of any amount per control."""
        variance, df = add_heterogeneity(
            self.contrast.estimate_variance(log2_ratios),
            self.contrast.estimate_df(log2_ratios),
            self.heterogeneity,
        )
        return Shift(float(np.sqrt(variance)), float(df))

    def compute_size_factors(self) -> Floats:
        """Compute the endogenous scale, with all that the design explains from the controls.

        A group without controls takes the mean RNA per cell of the other samples.
        """
        usable, failed = self.matrix[~self.failed], self.matrix[self.failed]
        inverse = np.linalg.pinv(usable)
        fitted = self.matrix @ inverse @ (self.log2_ratios - self.log2_ratios.mean())
        vectors, sizes, _ = np.linalg.svd(failed - failed @ inverse @ usable, full_matrices=False)
        unidentified = vectors[:, sizes > RANK_TOLERANCE * np.abs(self.matrix).max()]
        fitted[self.failed] -= unidentified @ (unidentified.T @ fitted[self.failed])
        return center_factors(self.endogenous_factors / 2**fitted)


def fit_shift(data: CountData, design: Design) -> ShiftFit:
    """Fit the shift. Raise `MethodError` if the controls cannot estimate the tested coefficient."""
    matrix, groups = design.matrix, _label_groups(design)
    counts = data.rounded_counts[data.control_rows]
    amounts = data.controls.to_numpy(float)
    endogenous_reads = data.endogenous_counts.sum(axis=0)
    if not endogenous_reads.all():
        empty_samples = data.samples.index[endogenous_reads == 0]
        raise MethodError(f"sample {quote_names(empty_samples)} has no endogenous reads")
    usable = amounts.all(axis=0) & ~find_absent_controls(counts.sum(axis=0), endogenous_reads)
    _check_estimable(matrix, usable, data.samples.index)

    factors, _ = _fit_controls(counts[:, usable], amounts[:, usable])
    log2_ratios = np.log2(data.endogenous_scale[usable] / factors)
    excluded, contradictory = np.zeros((2, len(matrix)), bool)
    excluded[usable], contradictory[usable] = find_outliers(
        log2_ratios, matrix[usable], groups[usable]
    )
    usable &= ~excluded
    _check_estimable(matrix, usable, data.samples.index)

    control_factors = np.full(len(matrix), np.nan)
    control_factors[usable], expected = _fit_controls(counts[:, usable], amounts[:, usable])
    contrast = RobustContrast.from_design(matrix[usable], groups[usable])
    weights = np.abs(contrast.weights)
    contradictory[usable] &= weights > RANK_TOLERANCE * weights.max()
    heterogeneity = Heterogeneity()
    if matrix.shape[1] > 1:  # A pilot with one group has no fold changes.
        kits = _label_kits(data)
        heterogeneity = estimate_heterogeneity(counts[:, usable], expected, kits, contrast)
    return ShiftFit(
        data.endogenous_scale, control_factors, contradictory, matrix, contrast, heterogeneity
    )


def add_heterogeneity(
    dosing_variance: Floats, dosing_df: Floats | float, heterogeneity: Heterogeneity
) -> tuple[Floats, Floats]:
    """Return the shift's total variance, and its degrees of freedom by Satterthwaite (1946)."""
    within_kits = heterogeneity.sampling_variance + heterogeneity.bias_variance
    variance = dosing_variance + heterogeneity.variance
    spread = dosing_variance**2 / dosing_df + within_kits**2 / heterogeneity.df
    with np.errstate(divide="ignore", invalid="ignore"):
        return variance, np.where(spread > 0, variance**2 / spread, np.inf)


def _check_estimable(matrix: Floats, usable: Mask, samples: pd.Index) -> None:
    """Require the last coefficient and a residual variance to be estimable from `usable`."""
    rank = np.linalg.matrix_rank(matrix[usable])
    if usable.sum() <= rank or np.linalg.matrix_rank(matrix[usable, :-1]) == rank:
        raise MethodError(
            f"the controls failed in sample {quote_names(samples[~usable])}, "
            "and too few samples are left to compare the groups by; "
            "the normalization tmm gives relative changes without controls"
        )


def _fit_controls(counts: Floats, amounts: Floats) -> tuple[Floats, Floats]:
    """Return each sample's scale by its controls, and the counts if all controls agreed on it."""
    relative_amounts = amounts / np.exp(np.log(amounts).mean(axis=1, keepdims=True))
    factors = estimate_weighted_scale(counts / relative_amounts)
    exposures = relative_amounts * factors
    return factors, exposures * (counts.sum(axis=1) / exposures.sum(axis=1))[:, None]


def _label_groups(design: Design) -> Integers:
    """Assign each group of replicates an index. Samples without a replicate form one group."""
    labels = np.asarray(design.labels) if len(design.labels) else design.first + 2 * design.second
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.where(sizes[groups] > 1, groups, len(sizes))


def _label_kits(data: CountData) -> np.ndarray:
    """Name the kit of each control."""
    rows = data.control_rows
    annotation = None if data.annotation is None else data.annotation.iloc[rows]
    names = get_kit_names(data.features[rows], annotation)
    return np.where(data.is_spike_in[rows], _identify_kits(tuple(names.tolist())), REFERENCE_GENES)


@lru_cache(maxsize=8)
def _identify_kits(names: tuple[str, ...]) -> np.ndarray:
    """Name the kit of each spike-in. The experiments of a study all ask for the same `names`."""
    index = pd.Index(names, dtype=str)
    memberships = [kit.match_members(index) for kit in KITS.values()]
    return np.select(memberships, [kit.name for kit in KITS.values()], OTHER_SPIKE_INS)
