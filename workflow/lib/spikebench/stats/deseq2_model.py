"""DESeq2's negative binomial model of a block of features, on the compiled kernels."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spikebench.core.arrays import Floats
from spikebench.core.scale import select_factor_rows
from spikebench.stats import negative_binomial as nb
from spikebench.stats.sparse_design import (
    SparseDesign,
    allocate_workspace,
    build_sparse_design,
    find_one_way_groups,
    simplify_design,
)

MIN_MEAN = 0.5
MIN_DISPERSION = 1e-8
DEVIANCE_TOLERANCE = 1e-8
GRID_POINT_COUNT = 20
MAX_LOG_FOLD_CHANGE = 30 * math.log(2)


@dataclass(frozen=True)
class GlmFit:
    """A fit of every feature at fixed dispersions."""

    log2fc: Floats
    se: Floats
    """The standard error of `log2fc`, which is the last coefficient."""
    means: Floats
    leverages: Floats
    """The hat matrix's diagonal. Like `means`, it has shape (feature_count, sample_count)."""


@dataclass(frozen=True)
class Deseq2Model:
    """The counts of features that have reads, with their size factors and design matrix."""

    counts: Floats
    """A C-contiguous float64 array of integers, shape (feature_count, sample_count)."""
    size_factors: Floats
    """Shape (sample_count,) or that of `counts`."""
    design: Floats

    @property
    def normalized_counts(self) -> Floats:
        """The counts divided by the size factors."""
        return self.counts / self.size_factors

    @cached_property
    def base_means(self) -> Floats:
        """Each feature's mean normalized count."""
        return self.normalized_counts.mean(axis=1)

    @cached_property
    def genewise_dispersions(self) -> Floats:
        """The maximum likelihood dispersions, as in `estimateDispersionsGeneEst`."""
        initial = np.log(self._moment_dispersions)
        estimates, iteration_counts, has_improved = self._maximize_posteriors(initial, initial, 0.0)
        estimates = np.where(has_improved, estimates, initial)
        is_unconverged = np.isin(iteration_counts, (1, nb.MAX_ITERATIONS))
        is_unconverged &= estimates > math.log(10 * MIN_DISPERSION)
        estimates[is_unconverged] = self._search_grid(is_unconverged, initial, 0.0)
        return np.clip(np.exp(estimates), *self._dispersion_bounds)

    def fit_map_dispersions(self, trend: Floats, prior_variance: float) -> Floats:
        """Return the posterior modes under a log-normal prior centered on `trend`."""
        prior_means, precision = np.log(trend), 1 / prior_variance
        genewise = self.genewise_dispersions
        initial = np.where(genewise > 0.1 * trend, np.log(genewise), prior_means)
        estimates, iteration_counts, _ = self._maximize_posteriors(initial, prior_means, precision)
        is_unconverged = iteration_counts == nb.MAX_ITERATIONS
        estimates[is_unconverged] = self._search_grid(is_unconverged, prior_means, precision)
        return np.clip(np.exp(estimates), *self._dispersion_bounds)

    def fit_glm(self, dispersions: Floats) -> GlmFit:
        """Fit the coefficients at `dispersions`, as in `nbinomWaldTest`."""
        coefficients = self._fit_coefficients(dispersions)
        means = self._predict_means(coefficients)
        weights = 1 / (1 / np.maximum(means, MIN_MEAN) + dispersions[:, None])
        design = build_sparse_design(self.design)
        leverages, variances = np.empty(weights.shape), np.empty(len(weights))
        nb.compute_leverages_and_variances(
            weights, design, nb.RIDGE, allocate_workspace(design), leverages, variances
        )
        log2fc = coefficients[:, -1] / math.log(2)
        return GlmFit(log2fc, np.sqrt(variances) / math.log(2), means, leverages)

    @property
    def _dispersion_bounds(self) -> tuple[float, float]:
        return MIN_DISPERSION, max(10, len(self.design))

    @cached_property
    def _simplified_design(self) -> SparseDesign:
        return build_sparse_design(simplify_design(self.design))

    @cached_property
    def _moment_dispersions(self) -> Floats:
        """The lower of two moment estimates: around the linear fit and around the overall mean."""
        normalized, means = self.normalized_counts, self.base_means
        fitted = np.maximum(self._project_on_design(normalized), 1)
        residual_df = len(self.design) - self.design.shape[1]
        rough = (((normalized - fitted) ** 2 - fitted) / fitted**2).sum(axis=1) / residual_df
        poisson_factor = np.mean(1 / np.atleast_2d(self.size_factors).mean(axis=0))
        overall = (normalized.var(axis=1, ddof=1) - poisson_factor * means) / means**2
        return np.clip(np.minimum(rough, overall), *self._dispersion_bounds)

    @cached_property
    def _initial_means(self) -> Floats:
        """The fitted means at which both dispersion estimates are computed."""
        if find_one_way_groups(self.design) is None:
            means = self._predict_means(self._fit_coefficients(self._moment_dispersions))
        else:
            means = self._project_on_design(self.normalized_counts) * self.size_factors
        return np.maximum(means, MIN_MEAN, order="C")

    def _project_on_design(self, values: Floats) -> Floats:
        return values @ np.linalg.pinv(self.design).T @ self.design.T

    def _predict_means(self, coefficients: Floats) -> Floats:
        return np.multiply(self.size_factors, np.exp(coefficients @ self.design.T), order="C")

    def _fit_coefficients(self, dispersions: Floats) -> Floats:
        """Fit by IRLS and, as in R, by a general optimizer where that does not converge."""
        design = build_sparse_design(self.design)
        initial = np.log(self.normalized_counts + 0.1) @ np.linalg.pinv(self.design).T
        initial = initial.take(design.columns, axis=1)
        offsets = np.log(self.size_factors, order="C")
        buffers = allocate_workspace(design)
        coefficients, converged = initial.copy(), np.zeros(len(initial), bool)
        nb.fit_irls(
            self.counts,
            np.atleast_2d(offsets),
            design,
            dispersions,
            MIN_MEAN,
            DEVIANCE_TOLERANCE,
            buffers,
            coefficients,
            converged,
        )
        if len(rows := np.flatnonzero(~converged)):
            refitted = initial[rows]
            nb.fit_levenberg(
                self.counts[rows],
                np.atleast_2d(select_factor_rows(offsets, rows)),
                design,
                dispersions[rows],
                nb.OptimizerOptions(newton=True, ridge=nb.RIDGE, tolerance=1e-12),
                buffers,
                refitted,
                np.empty(0),
            )
            coefficients[rows] = np.clip(refitted, -MAX_LOG_FOLD_CHANGE, MAX_LOG_FOLD_CHANGE)
        return coefficients[:, np.argsort(design.columns)]

    def _maximize_posteriors(
        self, initial: Floats, prior_means: Floats, precision: float
    ) -> tuple[Floats, np.ndarray, np.ndarray]:
        """Return the log dispersions, the iteration counts, and where the posterior improved."""
        outputs = initial.copy(), np.zeros(len(initial), int), np.zeros(len(initial), bool)
        nb.maximize_dispersion_posteriors(
            self.counts,
            self._initial_means,
            self._simplified_design,
            prior_means,
            precision,
            math.log(MIN_DISPERSION / 10),
            allocate_workspace(self._simplified_design),
            *outputs,
        )
        return outputs

    def _search_grid(self, rows: np.ndarray, prior_means: Floats, precision: float) -> Floats:
        """Return the log dispersions of `rows` that are best on a coarse, then a fine grid."""
        counts = self.counts[rows]
        means = self._initial_means[rows]
        design = self._simplified_design
        lower, upper = map(math.log, self._dispersion_bounds)
        best = np.full(len(counts), (lower + upper) / 2)
        half_width = (upper - lower) / 2
        for _ in range(2):
            grids = best[:, None] + np.linspace(-half_width, half_width, GRID_POINT_COUNT)
            posteriors = np.empty(grids.shape)
            nb.evaluate_posterior_grid(
                counts,
                means,
                design,
                grids,
                prior_means[rows],
                precision,
                allocate_workspace(design),
                posteriors,
            )
            best = grids[np.arange(len(grids)), posteriors.argmax(axis=1)]
            half_width *= 2 / (GRID_POINT_COUNT - 1)
        return best
