"""edgeR's tests of a design's last coefficient."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from spikebench.core.arrays import Floats
from spikebench.stats import edger_dispersions
from spikebench.stats.edger_model import EdgerModel

PRIOR_COUNT = 0.125
TREAT_WIDTH = 1.470402


@dataclass(frozen=True)
class EdgerFit:
    """A model with its dispersions and quasi-dispersions (`variances`).

    Without `df` the test is a likelihood ratio test. With `df` it is a quasi-likelihood F-test.
    """

    model: EdgerModel
    dispersions: Floats | float
    variances: Floats | float = 1
    df: Floats | None = None
    poisson_bound: bool = False
    """Whether p-values are bounded below by those of a Poisson model."""

    def compute_log2fc(self) -> Floats:
        """Return the log2 fold changes, with a prior count for groups without reads."""
        padded = self.model.with_prior_count(PRIOR_COUNT)
        return padded.fit_coefficients(self.dispersions)[:, -1] / np.log(2)

    @cached_property
    def _full_fit(self) -> tuple[Floats, Floats, Floats]:
        """Each feature's unshrunk log2 fold change, lowest fitted mean, and residual deviance."""
        coefficients = self.model.fit_coefficients(self.dispersions)
        means = self.model.predict_means(coefficients)
        deviance = self.model.compute_unit_deviances(means, self.dispersions).sum(axis=1)
        return coefficients[:, -1] / np.log(2), means.min(axis=1), deviance

    def compute_pvalues(self, log2_threshold: float = 0, null_log2fc: float = 0) -> Floats:
        """Return the p-values for a log2 fold change beyond `null_log2fc` +/- `log2_threshold`."""
        model, dispersions = self.model, self.dispersions
        log2fc, min_means, deviance = self._full_fit

        def compute_tail(offset: float) -> Floats:
            reduced = model.fix_last_coefficient(null_log2fc + offset)
            deviance_increase = np.maximum(reduced.fit_deviance(dispersions) - deviance, 0)
            root = np.sqrt(deviance_increase / self.variances)
            return ndtr(-root) if self.df is None else stdtr(self.df, -root)

        if log2_threshold:
            exceeds_threshold = np.abs(log2fc - null_log2fc) > log2_threshold
            pvalues = _compute_treat_pvalues(
                compute_tail(log2_threshold), compute_tail(-log2_threshold), exceeds_threshold
            )
        else:
            pvalues = 2 * compute_tail(0)
        if self.poisson_bound:
            is_below_poisson = self.variances * (1 + dispersions * min_means) < 1
            poisson_fit = EdgerFit(model.select_rows(is_below_poisson), 0)
            bound = poisson_fit.compute_pvalues(log2_threshold, null_log2fc)
            pvalues[is_below_poisson] = np.maximum(pvalues[is_below_poisson], bound)
        return pvalues


def fit_tagwise(model: EdgerModel) -> EdgerFit:
    """Fit common, trended and tagwise dispersions (McCarthy et al. 2012)."""
    abundances = model.compute_log2_cpm(edger_dispersions.estimate_common_dispersion(model))
    trend = edger_dispersions.fit_binned_trend(model, abundances)
    return EdgerFit(model, edger_dispersions.estimate_tagwise_dispersions(model, abundances, trend))


def _compute_treat_pvalues(
    positive_tail: Floats, negative_tail: Floats, exceeds_threshold: np.ndarray
) -> Floats:
    """Return `glmTreat`'s p-values from the tail probabilities at the two thresholds.

    Each is averaged over true changes just inside the nearer threshold.
    """
    near, far = ndtri(
        np.maximum(
            [np.maximum(positive_tail, negative_tail), np.minimum(positive_tail, negative_tail)],
            1e-300,
        )
    )
    near = np.where(exceeds_threshold, near, -near)
    wide = _compute_mean_normal_cdf(far, far + TREAT_WIDTH) + _compute_mean_normal_cdf(
        near - TREAT_WIDTH, near
    )
    return np.clip(
        np.where(near - far > TREAT_WIDTH, wide, 2 * _compute_mean_normal_cdf(far, near)), 0, 1
    )


def _compute_mean_normal_cdf(start: Floats, end: Floats) -> Floats:
    """Return the mean of the standard normal CDF over each interval from `start` to `end`."""

    def integrate_cdf(x: Floats) -> Floats:
        return x * ndtr(x) + np.exp(-x * x / 2) / math.sqrt(math.tau)

    is_narrow = end - start < 1e-6
    return np.where(
        is_narrow,
        ndtr(end),
        (integrate_cdf(end) - integrate_cdf(start)) / (end - start + is_narrow),
    )
