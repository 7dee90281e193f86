"""A baseline drawn from fitted distributions.

Each quantity takes evenly spaced quantiles, in the order of a random latent score. A small
reference therefore has the full one's marginal distributions and fraction of eligible transcripts.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from spikebench.core.arrays import Floats, Integers
from spikebench.datasets.baseline import LOADING
from spikebench.reference.distributions import (
    SCORES,
    STRATUM_EDGES,
    TPM_SCORES,
    Distributions,
    classify_isoform_counts,
    compute_biological_sd,
)

MIN_LENGTH = 50


def draw_baseline(
    distributions: Distributions, transcript_count: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Draw `gene_id`, `length`, `gc`, `tpm`, `dispersion` and loadings, a gene's rows together.

    TPM keeps the scale of the fitted transcriptome, so it does not sum to a million at other sizes.
    """
    isoform_counts = _draw_isoform_counts(distributions, transcript_count, rng)
    genes = np.repeat(np.arange(len(isoform_counts)), isoform_counts)
    gene_tpm, fractions = _draw_gene_expression(distributions, isoform_counts, genes, rng)
    tpm_ranks = _compute_ranks(gene_tpm[genes] * fractions)

    lengths, dispersions = np.empty((2, transcript_count))
    loadings = _draw_loading_scores(distributions, genes, rng)
    stratum_indices = np.searchsorted(STRATUM_EDGES, tpm_ranks)
    for index, stratum in enumerate(distributions.strata):
        rows = np.flatnonzero(stratum_indices == index)
        independent = rng.standard_normal((3, len(rows)))
        independent[0] = ndtri(_compute_ranks(fractions[rows]))
        _, length_scores, dispersion_scores = np.linalg.cholesky(stratum.correlations) @ independent
        lengths[rows] = _assign_quantiles(stratum.lengths, length_scores)
        dispersions[rows] = _assign_quantiles(stratum.dispersions, dispersion_scores)
        loadings[rows] = stratum.loading_means + loadings[rows] * stratum.loading_sds
    loadings *= compute_biological_sd(dispersions)[:, None]

    first_rows = np.cumsum(isoform_counts) - isoform_counts
    isoform_numbers = np.arange(transcript_count) - first_rows[genes] + 1
    gene_ids = [f"G{gene + 1:05d}" for gene in genes]
    return pd.DataFrame(
        {
            "gene_id": gene_ids,
            "length": np.maximum(np.rint(lengths), MIN_LENGTH).astype(np.int64),
            "gc": _assign_quantiles(distributions.gc, rng.random(len(isoform_counts)))[genes],
            "tpm": np.interp(ndtri(tpm_ranks), TPM_SCORES, distributions.tpm),
            "dispersion": dispersions,
            **{f"{LOADING}{number}": column for number, column in enumerate(loadings.T, 1)},
        },
        index=[f"{gene}-T{n}" for gene, n in zip(gene_ids, isoform_numbers, strict=True)],
    )


def _draw_isoform_counts(
    distributions: Distributions, transcript_count: int, rng: np.random.Generator
) -> Integers:
    """Return each gene's number of isoforms, in random order. They sum to `transcript_count`."""
    frequencies = np.array(distributions.genes_by_isoform_count)
    gene_count = round(transcript_count * frequencies.sum() / distributions.transcript_count)
    cumulative = np.cumsum(frequencies) / frequencies.sum()
    isoform_counts = 1 + np.searchsorted(cumulative, _compute_ranks(np.arange(gene_count)))
    isoform_counts[-1] += transcript_count - isoform_counts.sum()
    return rng.permutation(isoform_counts)


def _draw_gene_expression(
    distributions: Distributions,
    isoform_counts: Integers,
    genes: Integers,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Draw each gene's TPM, and each transcript's fraction of it."""
    classes = classify_isoform_counts(isoform_counts)
    gene_tpm = rng.random(len(classes))
    for index, quantiles in enumerate(distributions.gene_tpm):
        gene_tpm[classes == index] = _assign_quantiles(quantiles, gene_tpm[classes == index])
    weights = rng.gamma(np.take(distributions.isoform_concentrations, classes[genes]))
    return gene_tpm, weights / np.bincount(genes, weights)[genes]


def _draw_loading_scores(
    distributions: Distributions, genes: Integers, rng: np.random.Generator
) -> Floats:
    """Draw normal scores that are correlated by gene, shape (transcript_count, component_count)."""
    correlations = np.array(distributions.loading_gene_correlations)
    by_gene = rng.normal(0, np.sqrt(correlations), (genes[-1] + 1, len(correlations)))
    return rng.normal(by_gene[genes], np.sqrt(1 - correlations))


def _assign_quantiles(quantiles: list[float], scores: Floats) -> Floats:
    """Return evenly spaced quantiles of a positive distribution, ordered like `scores`."""
    return np.exp(np.interp(ndtri(_compute_ranks(scores)), SCORES, np.log(quantiles)))


def _compute_ranks(scores: Floats) -> Floats:
    """Return the ranks of `scores`, scaled to the open unit interval."""
    return (scores.argsort(kind="stable").argsort() + 0.5) / max(len(scores), 1)
