"""The input of every method, for simulated and real data alike."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from spikebench.core.arrays import Floats, Floats32, Integers, Mask
from spikebench.core.errors import MethodError, quote_names
from spikebench.core.weighted_scale import estimate_weighted_scale


@dataclass(frozen=True)
class Bootstraps:
    """One sample's inferential replicates: bootstraps or Gibbs samples."""

    counts: Floats32
    """Features x replicates."""
    rate_totals: Floats
    """Each replicate's sum of count / effective length, over all features before any filter."""


@dataclass(frozen=True)
class CountData:
    """Counts with the metadata that methods may use. Matrices are features x samples."""

    features: pd.Index
    samples: pd.DataFrame
    """Covariates as text, indexed by sample name."""
    counts: Floats
    """Estimated counts, not rounded."""
    lengths: Floats | None = None
    """Bases in each feature."""
    effective_lengths: Floats | None = None
    rate_totals: Floats | None = None
    """Each sample's sum of count / effective length, over all features before any filter."""
    bootstraps: tuple[Bootstraps, ...] | None = None
    """One entry for each sample."""
    overdispersion_prior: float | None = None
    """The bootstraps' typical variance over their mean, over all features before any filter."""
    tpm_inflation: float = 1
    """How many times larger each TPM is than in a whole transcriptome. It is above 1 for a
    simulation on part of one."""
    spike_ins: pd.Index = field(default_factory=lambda: pd.Index([], dtype=str))
    """The features that were added to the samples. They are never scored."""
    controls: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Controls x samples: the known amount per cell of each spike-in or reference gene that may
    anchor the scale. Amounts that are unknown but constant are 1."""
    notes: tuple[str, ...] = ()
    """Choices that were made in reading the data, as sentences for the report."""
    controls_from_data: bool = False
    """Whether the controls were selected for a stable read proportion, and so cannot show a shift.
    """
    whole_table: bool = False
    """Whether every method receives all rows, including the controls, as in R."""
    annotation: pd.DataFrame | None = None
    """The input's other columns for each feature, such as the gene name, as text."""
    gc_content: Floats | None = None
    """The fraction of G and C among each feature's bases. NaN where it is unknown."""
    removed_features: pd.Index = field(default_factory=lambda: pd.Index([], dtype=str))
    """The IDs that `select_features` has removed, such as those below the count filter."""
    removed_annotation: pd.DataFrame | None = None
    """Their rows of `annotation`."""

    @cached_property
    def rounded_counts(self) -> Floats:
        """The counts rounded to integers, as count-based tools require."""
        rounded = np.rint(self.counts)
        return self.counts if np.array_equal(rounded, self.counts) else rounded

    @cached_property
    def tpm(self) -> Floats:
        """Transcripts per million of the unfiltered sample."""
        if self.effective_lengths is None or self.rate_totals is None:
            raise MethodError("TPM needs effective lengths, which a plain count table lacks")
        return 1e6 * compute_rates(self.counts, self.effective_lengths) / self.rate_totals

    @cached_property
    def is_spike_in(self) -> Mask:
        """Whether each feature is a spike-in."""
        return self.features.isin(self.spike_ins)

    @cached_property
    def is_endogenous(self) -> Mask:
        """Whether each feature is neither a spike-in nor a reference gene."""
        return ~(self.is_spike_in | self.features.isin(self.controls.index))

    @property
    def roles(self) -> np.ndarray:
        """Each feature's role: `endogenous`, `spike_in` or `reference`."""
        return np.select(
            [self.is_endogenous, self.is_spike_in], ["endogenous", "spike_in"], "reference"
        )

    @property
    def is_set_aside(self) -> Mask:
        """Whether normalizations without controls, and their tests, exclude each row."""
        return ~(self.is_endogenous | self.whole_table)

    @cached_property
    def without_controls(self) -> Self:
        """The data without the rows that are set aside."""
        return self.select_features(~self.is_set_aside)

    @cached_property
    def endogenous_counts(self) -> Floats:
        """Rounded counts of the endogenous features, shape (feature_count, sample_count)."""
        if self.whole_table:
            return self.rounded_counts[self.is_endogenous]
        return self.without_controls.rounded_counts

    @cached_property
    def endogenous_scale(self) -> Floats:
        """Size factors from the endogenous features alone."""
        return estimate_weighted_scale(self.endogenous_counts)

    @cached_property
    def control_rows(self) -> Integers:
        """The row of each control, in the order of `controls`."""
        return self.features.get_indexer(self.controls.index)

    @cached_property
    def relative_inputs(self) -> Floats:
        """Controls x samples: each control's known amount over its geometric mean."""
        amounts = self.controls.to_numpy(float)
        if not amounts.all():
            undosed_samples = self.samples.index[~amounts.all(axis=0)]
            raise MethodError(f"sample {quote_names(undosed_samples)} has no spike-in input")
        logs = np.log(amounts)
        return np.exp(logs - logs.mean(axis=1, keepdims=True))

    @cached_property
    def control_counts(self) -> Floats:
        """The controls' rounded counts, as if every sample had received the same amounts."""
        return self.rounded_counts[self.control_rows] / self.relative_inputs

    def select_features(self, keep: Mask) -> Self:
        """Return the features where `keep` is true, and add the others to `removed_features`."""
        if keep.all():
            return self
        removed_annotation = None
        if self.annotation is not None:
            removed_annotation = pd.concat([self.removed_annotation, self.annotation[~keep]])
        # The argument of `isin` is kept short: pandas converts it one value at a time.
        kept_controls = self.features[keep & ~self.is_endogenous]
        bootstraps = self.bootstraps and tuple(
            replace(sample, counts=sample.counts[keep]) for sample in self.bootstraps
        )
        return replace(
            self,
            features=self.features[keep],
            counts=self.counts[keep],
            lengths=_index_optional(self.lengths, keep),
            effective_lengths=_index_optional(self.effective_lengths, keep),
            gc_content=_index_optional(self.gc_content, keep),
            removed_features=self.removed_features.append(self.features[~keep]),
            removed_annotation=removed_annotation,
            bootstraps=bootstraps,
            annotation=None if self.annotation is None else self.annotation[keep],
            spike_ins=self.spike_ins[self.spike_ins.isin(kept_controls)],
            controls=self.controls[self.controls.index.isin(kept_controls)],
        )

    def select_samples(self, names: list[str]) -> Self:
        """Return the samples `names`, in that order."""
        columns = [self.samples.index.get_loc(name) for name in names]
        return replace(
            self,
            samples=self.samples.iloc[columns],
            counts=self.counts[:, columns],
            effective_lengths=_index_optional(self.effective_lengths, np.s_[:, columns]),
            rate_totals=_index_optional(self.rate_totals, columns),
            bootstraps=self.bootstraps and tuple(self.bootstraps[column] for column in columns),
            controls=self.controls.reindex(columns=names),
        )


def passes_filter(
    counts: Floats, smallest_group: int, min_count: float = 5, min_share: float | None = None
) -> Mask:
    """Return whether each feature has `min_count` in enough samples.

    That is `smallest_group` samples or, if it is given, the fraction `min_share` of all samples.
    """
    enough = counts >= min_count
    return (
        enough.sum(axis=1) >= smallest_group
        if min_share is None
        else enough.mean(axis=1) >= min_share
    )


def compute_rates(counts: np.ndarray, effective_lengths: np.ndarray) -> Floats:
    """Return counts per base, which are 0 for a feature without an effective length."""
    return counts / np.where(effective_lengths > 0, effective_lengths, np.inf)


def _index_optional(values: Floats | None, index: object) -> Floats | None:
    return None if values is None else values[index]  # type: ignore[call-overload]
