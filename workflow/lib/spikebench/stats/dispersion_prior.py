"""DESeq2's dispersion trend and prior variance, as R computes them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtri, polygamma

from spikebench.core.arrays import Floats
from spikebench.core.errors import MethodError
from spikebench.core.installation import RESOURCES
from spikebench.stats.smoothing import Curve, fit_loess

MIN_USABLE_DISPERSION = 1e-6
"""A dispersion below this value is at the optimizer's lower bound, and does not inform the trend.
"""


@dataclass(frozen=True)
class DispersionPrior:
    """The normal prior of the log dispersions."""

    trend: Curve
    """The dispersion at the prior's center, as a function of the mean normalized count."""
    trend_type: str
    residual_sd: float
    """The robust standard deviation of the genewise log dispersions around the trend."""
    variance: float


def fit_dispersion_prior(means: Floats, dispersions: Floats, residual_df: int) -> DispersionPrior:
    """Fit the prior to each feature's mean normalized count and genewise dispersion."""
    trend, trend_type = _fit_trend(means, dispersions)
    residuals = np.log(dispersions / trend(means))[dispersions >= MIN_USABLE_DISPERSION]
    residual_sd = np.median(np.abs(residuals - np.median(residuals))) / ndtri(0.75)
    if residual_df <= 3:
        variance = _estimate_low_df_variance(residuals, residual_df)
    else:
        variance = max(residual_sd**2 - polygamma(1, residual_df / 2), 0.25)
    return DispersionPrior(trend, trend_type, residual_sd, float(variance))


def _fit_trend(means: Floats, dispersions: Floats) -> tuple[Curve, str]:
    """Fit `dispersions` as a + b / mean or, if that fails, by local regression.

    Return the curve and its type, "parametric" or "local".
    """
    usable = dispersions > MIN_USABLE_DISPERSION
    if usable.sum() < 5:
        raise MethodError("the replicates vary no more than Poisson counts: no dispersion trend")
    means, dispersions = means[usable], dispersions[usable]
    if (coefficients := _fit_parametric_trend(means, dispersions)) is not None:
        return (lambda new_means: coefficients[0] + coefficients[1] / new_means), "parametric"
    # PyDESeq2 is slow to import, and most data do not need it.
    from pydeseq2.stats import fit_local_regression, predict_local_regression

    fit = fit_local_regression(np.log(means), np.log(dispersions), means)
    return (lambda new_means: np.exp(predict_local_regression(fit, np.log(new_means)))), "local"


def _estimate_low_df_variance(log_residuals: Floats, df: int) -> float:
    """Estimate the prior variance of the log dispersions for `df` of at most 3.

    R compares the histogram of `log_residuals` with histograms simulated from a fixed seed. Those
    are stored in resources/deseq2_histograms.txt.
    """
    simulated = _load_simulated_histograms()[df - 1]
    bin_counts = np.histogram(log_residuals, np.linspace(-10, 10, simulated.shape[1] + 1))[0]
    observed = bin_counts / bin_counts.sum()
    simulated = simulated / simulated.sum(axis=1, keepdims=True)
    min_frequency = np.where(simulated > 0, simulated, 1).min(axis=1, keepdims=True)
    min_frequency = np.minimum(min_frequency, observed[observed > 0].min())
    divergences = np.log((observed + min_frequency) / (simulated + min_frequency)) @ observed
    variances = np.linspace(0, 8, 1000)
    smoothed = fit_loess(np.linspace(0, 8, len(simulated)), divergences, span=0.2)(variances)
    return max(variances[smoothed.argmin()], 0.25)


@cache
def _load_simulated_histograms() -> Floats:
    return np.loadtxt(RESOURCES / "deseq2_histograms.txt").reshape(3, 200, 40)


def _fit_parametric_trend(means: Floats, dispersions: Floats) -> Floats | None:
    """Return (a, b) of the trend a + b / mean, or None if the fit fails."""
    basis = np.column_stack([np.ones(len(means)), 1 / means])
    coefficients = np.array([0.1, 1.0])
    for _ in range(11):
        ratios = dispersions / (basis @ coefficients)
        is_inlier = (ratios > 1e-4) & (ratios < 15)
        previous = coefficients
        coefficients, converged = _fit_gamma_regression(
            basis[is_inlier], dispersions[is_inlier], previous
        )
        if not (coefficients > 0).all():
            return None
        if converged and (np.log(coefficients / previous) ** 2).sum() < 1e-6:
            return coefficients
    return None


def _fit_gamma_regression(basis: Floats, values: Floats, start: Floats) -> tuple[Floats, bool]:
    """Fit a gamma GLM with identity link, by the step halving and stopping rule of R's `glm`."""

    def compute_deviance(coefficients: Floats) -> float:
        ratios = values / (basis @ coefficients)
        return 2 * (ratios - 1 - np.log(ratios)).sum()

    coefficients, deviance = start, compute_deviance(start)
    for _ in range(25):
        weighted = basis.T / (basis @ coefficients) ** 2
        proposal = np.linalg.lstsq(weighted @ basis, weighted @ values)[0].astype(float)
        while (basis @ proposal <= 0).any():
            proposal = (proposal + coefficients) / 2
        coefficients = proposal
        previous = deviance
        deviance = compute_deviance(proposal)
        if abs(deviance - previous) < 1e-8 * (deviance + 0.1):
            return coefficients, True
    return coefficients, False
