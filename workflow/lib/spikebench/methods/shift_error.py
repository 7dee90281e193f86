"""Add the error of a global shift to any test's result. docs/anchored.md has the reasons."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from spikebench.core.arrays import Floats
from spikebench.core.result import Result, adjust_pvalues, compute_wald_pvalues
from spikebench.core.scale import Shift


def add_shift_error(result: Result, shift: Shift, log2_threshold: float = 0) -> Result:
    """Add the shift's variance to each fold change's, with Satterthwaite's degrees of freedom."""
    with np.errstate(divide="ignore", invalid="ignore"):
        se, df = _get_standard_errors(result, log2_threshold)
        total = np.hypot(se, shift.se)
        total_df = total**4 / (se**4 / df + shift.se**4 / shift.df)
        widened = compute_wald_pvalues(result.log2fc, total, total_df, log2_threshold)
    pvalues = np.where(np.isnan(result.pvalue), np.nan, np.fmax(widened, result.pvalue))
    return replace(
        result,
        pvalue=pvalues,
        qvalue=adjust_pvalues(np.where(np.isnan(result.qvalue), np.nan, pvalues)),
        se=None if result.se is None else np.hypot(result.se, shift.se),
        df=total_df,
    )


def _get_standard_errors(result: Result, log2_threshold: float) -> tuple[Floats, float | Floats]:
    """Return the test's standard errors and degrees of freedom.

    For a test that states none, such as a likelihood ratio test, derive them from its p-values.
    """
    if result.se is not None and result.df is not None:
        return result.se, result.df
    scores = -ndtri(np.maximum(result.pvalue / (1 if log2_threshold else 2), 1e-300))
    errors = (np.abs(result.log2fc) - log2_threshold) / scores
    return np.where((errors > 0) & (scores > 0), errors, np.nan), np.inf
