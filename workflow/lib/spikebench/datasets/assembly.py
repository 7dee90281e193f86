"""Join the estimates of several samples into one dataset."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from spikebench.core.arrays import Floats
from spikebench.core.count_data import Bootstraps, CountData, compute_rates
from spikebench.core.errors import InputError, quote_names
from spikebench.core.estimates import Estimates
from spikebench.datasets.gene_level import GeneLevel
from spikebench.stats.overdispersion import (
    compute_pearson_statistics,
    estimate_overdispersion_prior,
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JoinedSamples:
    """The joined counts of a dataset, with the per-sample estimates that they came from."""

    data: CountData
    """All features, without bootstraps."""
    notes: tuple[str, ...]
    """The inferences made during reading and joining, as sentences for the report."""
    estimates: Sequence[Estimates]
    gene_level: GeneLevel | None

    def with_bootstraps(self, subset: CountData) -> CountData:
        """Return `subset`, some rows of `data`, with its bootstraps if the samples have them.

        Bootstraps are read one sample at a time, so that only these rows stay in memory.
        """
        missing_samples = self.data.samples.index[
            [not sample_estimates.bootstraps for sample_estimates in self.estimates]
        ]
        if len(missing_samples) == len(self.estimates):
            return subset
        if len(missing_samples):
            raise InputError(
                f"sample {quote_names(missing_samples)} has no bootstraps, though the others have"
            )
        rows = self.data.features.get_indexer(subset.features)
        replicates, statistics = [], np.zeros((2, len(self.data.features)))
        for index, sample_estimates in enumerate(self.estimates):
            log.info("bootstraps of sample %d of %d", index + 1, len(self.estimates))
            assert sample_estimates.bootstraps and sample_estimates.effective_lengths is not None
            counts = sample_estimates.bootstraps()
            totals = np.einsum(
                "t,tb->b", compute_rates(np.ones(1), sample_estimates.effective_lengths), counts
            )
            if self.gene_level:
                counts = self.gene_level.sum(counts, index)
            replicates.append(Bootstraps(counts[rows], totals))
            statistics += compute_pearson_statistics(counts)
        return replace(
            subset,
            bootstraps=tuple(replicates),
            overdispersion_prior=estimate_overdispersion_prior(statistics),
        )


def join_samples(
    estimates: Sequence[Estimates],
    samples: pd.DataFrame,
    genes: pd.Index | pd.DataFrame | None = None,
) -> JoinedSamples:
    """Join `estimates`, one for each row of `samples`, by feature ID.

    If `genes` is given, features are summed to genes. It holds the gene of each feature of the
    first sample, alone or as the first column of a table of gene annotations.
    """
    first = estimates[0]
    estimates = [
        sample.reorder_features(first.features, name)
        for sample, name in zip(estimates, samples.index, strict=True)
    ]
    counts = np.column_stack([sample.counts for sample in estimates])
    lengths = _stack_effective_lengths(estimates)
    data = CountData(
        first.features,
        samples,
        counts,
        first.lengths,
        lengths,
        None if lengths is None else compute_rates(counts, lengths).sum(axis=0),
        annotation=None
        if first.annotation is None
        else first.annotation.reindex(first.features, fill_value=""),
    )
    gene_level = None
    if genes is not None:
        gene_level = GeneLevel(data, pd.DataFrame(genes))
    elif lengths is not None and all(sample.isoforms_summed for sample in estimates):
        gene_level = GeneLevel(data, None)
    notes = [note for sample in estimates for note in sample.notes] + (
        [gene_level.note] if gene_level else []
    )
    return JoinedSamples(
        gene_level.dataset if gene_level else data,
        tuple(dict.fromkeys(notes)),
        estimates,
        gene_level,
    )


def _stack_effective_lengths(estimates: Sequence[Estimates]) -> Floats | None:
    """Return the effective lengths as features x samples, or None if a sample has none."""
    lengths = [
        sample.effective_lengths for sample in estimates if sample.effective_lengths is not None
    ]
    return np.column_stack(lengths) if len(lengths) == len(estimates) else None
