"""The result of a differential test, and its p- and q-values."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import stdtr

from spikebench.core.arrays import Floats, Mask


@dataclass(frozen=True)
class Result:
    """One value for each feature of the dataset, in its order. NaN marks an untested feature."""

    log2fc: Floats
    """The log2 fold change of the second group over the first."""
    pvalue: Floats
    qvalue: Floats
    se: Floats | None = None
    """The standard error of `log2fc`, if the test defines one."""
    extras: dict[str, np.ndarray] = field(default_factory=dict)
    """Further columns, such as ALDEx2's effect size."""
    df: float | Floats | None = None
    """The degrees of freedom, if the p-value is that of the t statistic `log2fc` / `se`."""
    missing: dict[str, Mask] = field(default_factory=dict)
    """The features without a p- or q-value, by the reason."""
    retest: Callable[[float], Result] | None = field(default=None, repr=False, compare=False)
    """For a built-in test without `se`: test against another null log2 fold change than 0."""

    @property
    def columns(self) -> dict[str, Floats]:
        """The columns of the method's table, by name."""
        se = np.full(len(self.log2fc), np.nan) if self.se is None else self.se
        tested = {"log2fc": self.log2fc, "se": se, "pvalue": self.pvalue, "qvalue": self.qvalue}
        return tested | self.extras

    def select(self, rows: Mask) -> Result:
        """Return the features in `rows`, with only the fields that scoring needs."""
        se = None if self.se is None else self.se[rows]
        df = self.df[rows] if isinstance(self.df, np.ndarray) else self.df
        return Result(self.log2fc[rows], self.pvalue[rows], self.qvalue[rows], se, df=df)

    def expand_rows(self, rows: Mask) -> Result:
        """Return a result with one feature for each of `rows`, untested where it is false."""
        if rows.all():
            return self

        def expand(values: np.ndarray, fill_value: object = np.nan) -> np.ndarray:
            expanded = np.full(len(rows), fill_value, object if values.dtype == object else None)
            expanded[rows] = values
            return expanded

        retest = self.retest
        return Result(
            expand(self.log2fc),
            expand(self.pvalue),
            expand(self.qvalue),
            se=None if self.se is None else expand(self.se),
            extras={name: expand(values) for name, values in self.extras.items()},
            df=expand(self.df) if isinstance(self.df, np.ndarray) else self.df,
            missing={reason: expand(mask, False) for reason, mask in self.missing.items()},
            retest=retest and (lambda null_log2fc: retest(null_log2fc).expand_rows(rows)),
        )

    def to_frame(self, features: pd.Index) -> pd.DataFrame:
        """Return `columns` as a table whose `target_id` is `features`."""
        return pd.DataFrame({"target_id": features, **self.columns})


def adjust_pvalues(pvalues: Floats) -> Floats:
    """Return Benjamini-Hochberg q-values, ignoring NaN.

    SciPy's `false_discovery_control` rejects NaN, and importing scipy.stats would add a second to
    every job.
    """
    order = np.argsort(pvalues)[: np.count_nonzero(~np.isnan(pvalues))]
    ranked = pvalues[order] * len(order) / np.arange(1, len(order) + 1)
    qvalues = np.full(len(pvalues), np.nan)
    qvalues[order] = np.minimum.accumulate(np.minimum(ranked, 1)[::-1])[::-1]
    return qvalues


def compute_wald_pvalues(
    log2fc: Floats, se: Floats, df: float | Floats, log2_threshold: float = 0
) -> Floats:
    """Return two-sided p-values for a change beyond `log2_threshold` (McCarthy and Smyth 2009)."""
    magnitude, df = np.abs(log2fc), np.minimum(df, 1e9)
    near_tail = stdtr(df, (log2_threshold - magnitude) / se)
    return near_tail + (
        stdtr(df, -(log2_threshold + magnitude) / se) if log2_threshold else near_tail
    )
