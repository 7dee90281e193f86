"""The linear model that every test fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from spikebench.core.arrays import Floats, Mask

EffectKind = Literal["groups", "interaction", "trend"]


@dataclass(frozen=True)
class Design:
    """A design matrix, with the effect to test and the groups that the effect compares."""

    matrix: Floats
    """Shape (sample_count, coefficient_count), of full rank.

    The intercept is the first column. The tested coefficient is the last: the second group over the
    first, an interaction, or the slope per unit of a trend.
    """
    first: Mask
    second: Mask
    """Masks of the samples of the two groups. Samples of a third level are in neither.

    For the interaction (B over A in D) over (B over A in C), the groups are A and B in D. For a
    trend, they are the samples with the lowest and with the highest value.
    """
    groups: tuple[str, str] = ("A", "B")
    """The names of the first and the second group."""
    description: str = "B over A"
    name: str = "B_vs_A"
    """An identifier that is unique among the contrasts of one run."""
    smallest_group: int = 2
    """The sample count of the smallest replicated level of the tested column, compared or not."""
    kind: EffectKind = "groups"
    labels: Sequence[str] = ()
    """Each sample's group, such as `KO paused`. Samples with the same label are replicates."""

    @property
    def reduced(self) -> Floats:
        """The design matrix of the null model, which lacks the tested coefficient."""
        return self.matrix[:, :-1]

    @property
    def residual_df(self) -> int:
        """The residual degrees of freedom: the sample count minus the coefficient count."""
        return self.matrix.shape[0] - self.matrix.shape[1]

    @property
    def has_covariates(self) -> bool:
        """Whether the effect differs from a plain two-group comparison of `first` and `second`."""
        is_third_level = ~(self.first | self.second)
        return self.kind != "groups" or bool(np.ptp(self.reduced[~is_third_level], axis=0).any())

    def with_covariates(self, covariates: Floats) -> Self:
        """Return a copy with the columns of `covariates` inserted before the tested column."""
        return replace(self, matrix=np.column_stack([self.reduced, covariates, self.matrix[:, -1]]))
