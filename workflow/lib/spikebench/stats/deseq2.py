"""DESeq2's estimates (Love et al. 2014), with its outlier handling and independent filtering."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri

from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.core.errors import MethodError
from spikebench.core.result import adjust_pvalues
from spikebench.core.scale import select_factor_rows
from spikebench.runtime.kernels import map_in_threads
from spikebench.stats.deseq2_model import Deseq2Model, GlmFit
from spikebench.stats.dispersion_prior import DispersionPrior, fit_dispersion_prior
from spikebench.stats.smoothing import fit_lowess
from spikebench.stats.sparse_design import label_distinct_rows

INDEPENDENT_FILTER_FDR = 0.1
VALUES_PER_BLOCK, MAX_FEATURES_PER_BLOCK = 2**19, 2**13
MIN_REPLICATES_TO_FLAG = 3
"""With this many replicates in a cell of the design, an outlier removes the feature's p-value."""
MIN_REPLICATES_TO_REPLACE = 7
"""With this many, the outlier is replaced and the feature is fitted again."""
MIN_ROBUST_DISPERSION = 0.04


@dataclass(frozen=True)
class Deseq2Fit:
    """DESeq2's estimates, with one value per feature and NaN where all counts are 0."""

    means: Floats
    dispersions: Floats
    log2fc: Floats
    se: Floats
    has_outlier: Mask
    trend: str


def fit_deseq2(counts: Floats, size_factors: Floats, design: Floats, cooks: bool) -> Deseq2Fit:
    """Fit DESeq2's model and return the estimates for the last coefficient of `design`.

    `counts` holds integers, shape (feature_count, sample_count). `size_factors` has that shape or
    (sample_count,). If `cooks` is true, outliers are flagged or replaced by Cook's distance.
    Features are fitted in blocks, which limits the memory and lets threads share the work.
    """
    residual_df = len(design) - design.shape[1]
    if residual_df < 1:
        raise MethodError("the dispersion cannot be estimated without replicates")
    nonzero_rows = np.flatnonzero(counts.any(axis=1))
    if not len(nonzero_rows):
        raise MethodError("no feature has any reads")
    block_size = min(max(VALUES_PER_BLOCK // len(design), 1), MAX_FEATURES_PER_BLOCK)
    block_rows = np.split(nonzero_rows, range(block_size, len(nonzero_rows), block_size))
    models = [_build_model(counts, size_factors, design, rows) for rows in block_rows]
    prior = fit_dispersion_prior(
        np.concatenate([model.base_means for model in models]),
        np.concatenate(map_in_threads(lambda model: model.genewise_dispersions, models)),
        residual_df,
    )
    estimates = _allocate_estimates(len(counts))
    has_outlier = np.zeros(len(counts), bool)
    pending = dict(enumerate(models))
    del models

    def finish_block(index: int) -> None:
        model, rows = pending.pop(index), block_rows[index]
        estimates[:, rows], fit = _fit_block(model, prior)
        if cooks:
            estimates[:, rows], has_outlier[rows] = _handle_outliers(
                model, fit, estimates[:, rows], prior
            )

    map_in_threads(finish_block, range(len(block_rows)))
    means, dispersions, log2fc, se = estimates
    return Deseq2Fit(means, dispersions, log2fc, se, has_outlier, prior.trend_type)


def compute_filtered_qvalues(pvalues: Floats, means: Floats) -> Floats:
    """Return q-values after independent filtering on `means` (Bourgon et al. 2010).

    The cutoff is the lowest at which the number of rejections is near its maximum.
    """
    zero_fraction = np.mean(means == 0)
    levels = np.linspace(zero_fraction, 0.95 if zero_fraction < 0.95 else 1, 50)
    cutoffs = np.quantile(means, levels)
    order = np.argsort(pvalues)[: np.count_nonzero(~np.isnan(pvalues))]
    sorted_pvalues, sorted_means = pvalues[order], means[order]
    rejection_counts = np.array(
        [_count_rejections(sorted_pvalues[sorted_means >= cutoff]) for cutoff in cutoffs]
    )
    cutoff_index = 0
    if rejection_counts.max() > 10:
        smoothed = fit_lowess(levels, rejection_counts.astype(float), span=0.2)(levels)
        residual_sd = np.sqrt(np.mean((rejection_counts - smoothed)[rejection_counts > 0] ** 2))
        cutoff_index = int(np.argmax(rejection_counts > smoothed.max() - residual_sd))
    return adjust_pvalues(np.where(means >= cutoffs[cutoff_index], pvalues, np.nan))


def _count_rejections(sorted_pvalues: Floats) -> int:
    """Return the number of Benjamini-Hochberg rejections at `INDEPENDENT_FILTER_FDR`."""
    ranks = np.arange(1, len(sorted_pvalues) + 1)
    passing = np.flatnonzero(sorted_pvalues * len(ranks) < INDEPENDENT_FILTER_FDR * ranks)
    return passing[-1] + 1 if len(passing) else 0


def _build_model(
    counts: Floats, size_factors: Floats, design: Floats, rows: np.ndarray
) -> Deseq2Model:
    """Return the model of `rows`, in the one array layout for which the kernels are compiled."""
    block = np.ascontiguousarray(counts[rows], float)
    return Deseq2Model(block, select_factor_rows(size_factors, rows), design)


def _allocate_estimates(feature_count: int) -> Floats:
    """Return the estimates of features without reads, in the row order of `_fit_block`."""
    return np.tile([[0], [np.nan], [np.nan], [np.nan]], feature_count)


def _fit_block(model: Deseq2Model, prior: DispersionPrior) -> tuple[Floats, GlmFit]:
    """Return the base means, dispersions, log2 fold changes and errors as rows, and the fit.

    A genewise dispersion more than two standard deviations above the trend is not shrunk.
    """
    trend, genewise = prior.trend(model.base_means), model.genewise_dispersions
    is_far_above = np.log(genewise) > np.log(trend) + 2 * prior.residual_sd
    dispersions = np.where(is_far_above, genewise, model.fit_map_dispersions(trend, prior.variance))
    fit = model.fit_glm(dispersions)
    return np.array([model.base_means, dispersions, fit.log2fc, fit.se]), fit


def _handle_outliers(
    model: Deseq2Model, fit: GlmFit, estimates: Floats, prior: DispersionPrior
) -> tuple[Floats, Mask]:
    """Return `estimates` after outlier replacement, and the features that keep an outlier."""
    cells = label_distinct_rows(model.design)
    replicate_counts = np.bincount(cells)[cells]
    can_flag = replicate_counts >= MIN_REPLICATES_TO_FLAG
    can_replace = replicate_counts >= MIN_REPLICATES_TO_REPLACE
    if not can_flag.any():
        return estimates, np.zeros(len(model.counts), bool)
    distances = _compute_cooks_distances(model, fit, cells)
    sample_count, coefficient_count = model.design.shape
    is_outlier = distances > fdtri(coefficient_count, sample_count - coefficient_count, 0.99)

    rows = np.flatnonzero(is_outlier.any(axis=1) & can_replace.any())
    factors = select_factor_rows(model.size_factors, rows)
    replacements = np.floor(_compute_trimmed_means(model.counts[rows] / factors, 0.2) * factors)
    replaced = np.where(is_outlier[rows] & can_replace, replacements, model.counts[rows])
    estimates[:, rows] = _allocate_estimates(len(rows))
    if (has_reads := replaced.any(axis=1)).any():
        replaced_model = _build_model(replaced, factors, model.design, has_reads)
        estimates[:, rows[has_reads]], _ = _fit_block(replaced_model, prior)

    has_outlier = is_outlier[:, can_flag & ~can_replace].any(axis=1)
    if coefficient_count == 2 and cells.max() == 1:  # With two groups, R ignores a low outlier.
        outlier_counts = np.take_along_axis(model.counts, distances.argmax(axis=1)[:, None], axis=1)
        has_outlier &= (model.counts > outlier_counts).sum(axis=1) < 3
    return estimates, has_outlier


def _compute_cooks_distances(model: Deseq2Model, fit: GlmFit, cells: Integers) -> Floats:
    """Return Cook's distance of each count, at a dispersion that outliers do not inflate.

    `cells` labels the samples that have the same row in the design matrix.
    """
    normalized, means = model.normalized_counts, model.base_means[:, None]
    replicated_cells = np.flatnonzero(np.bincount(cells) >= MIN_REPLICATES_TO_FLAG)
    variances = np.max(
        [_estimate_robust_variances(normalized[:, cells == cell]) for cell in replicated_cells], 0
    )
    dispersions = np.maximum((variances - means) / means**2, MIN_ROBUST_DISPERSION)
    pearson_squares = (model.counts - fit.means) ** 2 / (fit.means + dispersions * fit.means**2)
    return pearson_squares / model.design.shape[1] * fit.leverages / (1 - fit.leverages) ** 2


def _estimate_robust_variances(replicates: Floats) -> Floats:
    """Return each row's trimmed variance, with the trimming and scaling constants of DESeq2."""
    size_class = np.searchsorted([3.5, 23.5], replicates.shape[1])
    trim_fraction, scale = [(1 / 3, 2.04), (1 / 4, 1.86), (1 / 8, 1.51)][size_class]
    deviations = replicates - _compute_trimmed_means(replicates, trim_fraction)
    return scale * _compute_trimmed_means(deviations**2, trim_fraction)


def _compute_trimmed_means(values: Floats, trim_fraction: float) -> Floats:
    """Return the row means as a column. Importing scipy.stats for this would take a second."""
    trim_count = int(values.shape[1] * trim_fraction)
    middle = np.sort(values, axis=1)[:, trim_count : values.shape[1] - trim_count]
    return middle.mean(axis=1, keepdims=True)
