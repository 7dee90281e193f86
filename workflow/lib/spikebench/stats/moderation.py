"""limma's empirical Bayes variance moderation (Smyth 2004).

edgepython implements it too, but its import takes a second, which would dominate a small voom
analysis.
"""

import numpy as np
from scipy.special import digamma, polygamma

from spikebench.core.arrays import Floats


def moderate_variances(variances: Floats, df: int) -> tuple[Floats, float]:
    """Return the posterior variances and the prior degrees of freedom.

    `variances` holds one residual variance per feature, each with `df` degrees of freedom.
    """
    floored = np.maximum(variances, 1e-5 * (np.median(variances) or 1))
    logs = np.log(floored) + np.log(df / 2) - digamma(df / 2)
    excess = logs.var(ddof=1) - polygamma(1, df / 2)
    if excess <= 0:
        return np.full(len(variances), floored.mean()), np.inf
    prior_df = 2 * _invert_trigamma(excess)
    prior = np.exp(logs.mean() + digamma(prior_df / 2) - np.log(prior_df / 2))
    return (df * variances + prior_df * prior) / (df + prior_df), prior_df


def _invert_trigamma(value: float) -> float:
    """Solve trigamma(x) = `value` by Newton's method on the nearly linear reciprocal."""
    root = 0.5 + 1 / value
    for _ in range(50):
        trigamma = polygamma(1, root)
        step = trigamma * (1 - trigamma / value) / polygamma(2, root)
        root += step
        if abs(step) < 1e-10 * root:
            break
    return float(root)
