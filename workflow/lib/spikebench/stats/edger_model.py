"""edgeR's negative binomial model of every feature, at given dispersions (McCarthy et al. 2012)."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import qr
from scipy.special import gammaln

from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.core.scale import select_factor_rows
from spikebench.stats import negative_binomial as nb
from spikebench.stats.sparse_design import (
    SparseDesign,
    allocate_workspace,
    build_sparse_design,
    find_one_way_groups,
    label_distinct_rows,
    simplify_design,
)

MIN_DISPERSION = 1e-8
"""Below this dispersion, rounding errors exceed the difference from the Poisson distribution."""
MIN_RATE = 1e-300


@dataclass(frozen=True)
class EdgerModel:
    """The counts of every feature, with their library sizes and design matrix."""

    counts: Floats
    """Shape (feature_count, sample_count)."""
    library_sizes: Floats
    """Effective library sizes, shape (sample_count,) or that of `counts`."""
    matrix: Floats
    _last_fit: list[Floats] = field(default_factory=list, init=False)
    """The previous coefficients. A feature without zeros has one optimum, so they are a safe start.
    """

    def select_rows(self, rows: Mask | Integers) -> Self:
        """Return the model of the features in `rows`."""
        subset = replace(
            self,
            counts=self.counts[rows],
            library_sizes=select_factor_rows(self.library_sizes, rows),
        )
        vars(subset).update(_groups=self._groups, simplest_design=self.simplest_design)
        return subset

    def fix_last_coefficient(self, log2fc: float) -> Self:
        """Return the reduced model in which the last coefficient equals `log2fc`."""
        sizes = self.library_sizes * 2 ** (log2fc * self.matrix[:, -1])
        return replace(self, library_sizes=sizes, matrix=self.matrix[:, :-1])

    def with_prior_count(self, count: float) -> Self:
        """Return the model with `count` added in proportion to library size: `addPriorCount`."""
        added = count * self.library_sizes / self.library_sizes.mean(axis=-1, keepdims=True)
        return replace(
            self, counts=self.counts + added, library_sizes=self.library_sizes + 2 * added
        )

    @property
    def residual_df(self) -> int:
        """The number of samples minus the number of coefficients."""
        return self.matrix.shape[0] - self.matrix.shape[1]

    def compute_log2_cpm(self, dispersion: float = 0.05) -> Floats:
        """Return each feature's average log2 counts per million: `aveLogCPM`."""
        model = self
        if self.library_sizes.ndim > 1:  # R takes the library sizes here, not the offsets.
            model = replace(self, library_sizes=np.exp(np.log(self.library_sizes).mean(axis=0)))
        pooled = replace(model.with_prior_count(2), matrix=np.ones((len(self.matrix), 1)))
        return np.log2(1e6 * pooled._fit_group_rates(dispersion)[:, 0])

    def fit_coefficients(self, dispersions: Floats | float) -> Floats:
        """Return the coefficients as natural logarithms, with one row per feature."""
        if self._groups is None:
            design = build_sparse_design(self.matrix)
            dispersions = self._broadcast_dispersions(dispersions)
            self._fit(
                design,
                dispersions,
                coefficients := self._initialize_coefficients(design, dispersions),
                np.empty(0),
            )
            return coefficients[:, np.argsort(design.columns)]
        rows = self.matrix[np.unique(self._groups, return_index=True)[1]]
        return (
            np.log(np.maximum(self._fit_group_rates(dispersions), MIN_RATE)) @ np.linalg.inv(rows).T
        )

    def predict_means(self, coefficients: Floats) -> Floats:
        """Return the fitted means for `coefficients`, in the shape of `counts`."""
        return self.library_sizes * np.exp(coefficients @ self.matrix.T)

    def compute_unit_deviances(self, means: Floats, dispersions: Floats | float) -> Floats:
        """Return the unit deviance of each count from `means`."""
        counts = self.counts + 1e-8
        means = means + 1e-8
        shapes = 1 / self._broadcast_dispersions(dispersions)[:, None]
        pooled = (counts + shapes) * np.log1p((means - counts) / (counts + shapes))
        return np.maximum(2 * (counts * np.log(counts / means) + pooled), 0)

    def fit_deviance(self, dispersions: Floats | float) -> Floats:
        """Fit the model at `dispersions`, and return each feature's residual deviance."""
        return self.compute_unit_deviances(
            self.predict_means(self.fit_coefficients(dispersions)), dispersions
        ).sum(axis=1)

    def compute_likelihoods(self, dispersions: Floats | float) -> Floats:
        """Return each feature's Cox-Reid adjusted profile log likelihood, up to a constant."""
        likelihoods = np.zeros(len(self.counts))
        dispersions = self._broadcast_dispersions(dispersions)
        if self._groups is None:
            coefficients = self._initialize_coefficients(self.simplest_design, dispersions)
            if self._last_fit:
                np.copyto(coefficients, self._last_fit.pop(), where=self._has_no_zeros)
            self._fit(self.simplest_design, dispersions, coefficients, likelihoods)
            self._last_fit.append(coefficients)
        else:
            for counts, sizes in self._group_data:
                nb.add_group_likelihoods(counts, sizes, dispersions, likelihoods)
        return likelihoods

    def compute_likelihood_constant(self) -> float:
        """Return the constant that `compute_likelihoods` omits, summed over features."""
        constant = -gammaln(self.counts + 1).sum()
        if self._groups is not None:
            constant += np.vecdot(self.counts, np.log(self.library_sizes)).sum()
            empty = sum((~counts.any(axis=1)).sum() for counts, _ in self._group_data)
            constant -= empty * np.log(1e-10)
        return constant

    def split_by_fitted_zeros(self, means: Floats) -> Iterator[tuple[Integers, Self]]:
        """Yield (rows, model) for each pattern of samples whose `means` are not exactly 0.

        Fitted zeros carry no information on the variance. Patterns without residual degrees of
        freedom are skipped.
        """
        informative = (self.counts >= 1e-4) | (means >= 1e-4)
        complete_rows, incomplete_rows = (
            np.flatnonzero(informative.all(axis=1) == flag) for flag in (True, False)
        )
        yield complete_rows, self.select_rows(complete_rows)
        patterns = label_distinct_rows(informative[incomplete_rows])
        for pattern in np.unique(patterns):
            rows = incomplete_rows[patterns == pattern]
            kept = informative[rows[0]]
            matrix = _select_independent_columns(self.matrix[kept])
            if matrix.shape[0] > matrix.shape[1]:
                sizes = select_factor_rows(self.library_sizes, rows).compress(kept, axis=-1)
                yield rows, type(self)(self.counts[np.ix_(rows, kept)], sizes, matrix)

    @cached_property
    def _has_no_zeros(self) -> Mask:
        return np.asarray(self.counts.all(axis=1, keepdims=True))

    @cached_property
    def _groups(self) -> Integers | None:
        return find_one_way_groups(self.matrix)

    @cached_property
    def simplest_design(self) -> SparseDesign:
        """An equivalent design with the fewest dense columns."""
        return build_sparse_design(simplify_design(self.matrix))

    @cached_property
    def _group_data(self) -> list[tuple[Floats, Floats]]:
        """The counts and the library sizes of each group of a one-way layout."""
        members = [self._groups == group for group in range(self.matrix.shape[1])]
        sizes = np.atleast_2d(self.library_sizes)
        return [
            (self.counts.compress(mask, axis=1), sizes.compress(mask, axis=1)) for mask in members
        ]

    def _broadcast_dispersions(self, dispersions: Floats | float) -> Floats:
        return np.full(len(self.counts), np.maximum(dispersions, MIN_DISPERSION))

    def _fit_group_rates(self, dispersions: Floats | float) -> Floats:
        rates = np.empty((self.matrix.shape[1], len(self.counts)))
        for (counts, sizes), group_rates in zip(self._group_data, rates, strict=True):
            nb.fit_group_rates(counts, sizes, self._broadcast_dispersions(dispersions), group_rates)
        return rates.T

    def _initialize_coefficients(self, design: SparseDesign, dispersions: Floats) -> Floats:
        """Return the coefficients of a common mean, as in R.

        They determine where fitted zeros stop.
        """
        weights = 1 / (1 + dispersions[:, None] * self.library_sizes)
        rates = np.einsum("ts,ts->t", self.counts, weights) / np.vecdot(weights, self.library_sizes)
        return np.outer(np.log(np.maximum(rates, MIN_RATE)), design.constant)

    def _fit(
        self, design: SparseDesign, dispersions: Floats, coefficients: Floats, likelihoods: Floats
    ) -> None:
        """Run `fit_levenberg`, which fills `coefficients` and `likelihoods` (unless empty)."""
        counts = np.require(self.counts, float, ["C", "W"])
        options = nb.OptimizerOptions(newton=len(likelihoods) > 0)
        nb.fit_levenberg(
            counts,
            np.log(np.atleast_2d(self.library_sizes), order="C"),
            design,
            dispersions,
            options,
            allocate_workspace(design),
            coefficients,
            likelihoods,
        )


def _select_independent_columns(matrix: Floats) -> Floats:
    matrix = matrix[:, matrix.any(axis=0)]
    triangle, order = qr(matrix, mode="r", pivoting=True)
    return matrix[:, np.sort(order[: np.count_nonzero(np.abs(np.diag(triangle)) > 1e-7)])]
