"""One sample's quantification."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from spikebench.core.arrays import Floats, Floats32
from spikebench.core.errors import InputError, quote_names
from spikebench.core.feature_ids import match_ids

CONSTANT_LENGTH = 1000.0
"""The length in bases of a feature whose length is unknown or irrelevant.

It cancels in ratios between samples.
"""


@dataclass(frozen=True)
class Estimates:
    """The estimated counts and the lengths of one sample, each of shape (feature_count,)."""

    features: pd.Index
    counts: Floats
    lengths: Floats | None = None
    effective_lengths: Floats | None = None
    bootstraps: Callable[[], Floats32] | None = None
    """Loads the bootstrap counts, shape (feature_count, bootstrap_count), which are large."""
    annotation: pd.DataFrame | None = None
    """The input's other columns, such as the gene name, as text.

    It is indexed by feature, in any order, and may omit features.
    """
    notes: tuple[str, ...] = ()
    """Sentences for the report on the reader's choices, such as which of STAR's columns it used."""
    isoforms_summed: bool = False
    """Whether the rows are genes, whose lengths are averages over this sample's isoform usage."""

    def reorder_features(self, features: pd.Index, sample: str) -> Estimates:
        """Return the estimates in the order of `features`, matched by ID and never by position.

        Raise `InputError`, naming `sample`, if the two sets of features differ.
        """
        if self.features.equals(features):
            return self
        rows = match_ids(features, self.features)
        if len(self.features) != len(features) or (rows < 0).any():
            unmatched = features[rows < 0].append(self.features.delete(rows[rows >= 0]))
            raise InputError(
                f"sample '{sample}' was quantified against another reference than the rest: "
                f"{quote_names(unmatched, 3)} not in both"
            )
        load_bootstraps = self.bootstraps
        return replace(
            self,
            features=features,
            counts=self.counts[rows],
            lengths=None if self.lengths is None else self.lengths[rows],
            effective_lengths=None
            if self.effective_lengths is None
            else self.effective_lengths[rows],
            bootstraps=load_bootstraps and (lambda: load_bootstraps()[rows]),
        )

    def with_counts(self, extra_counts: pd.Series) -> Estimates:
        """Return a copy with `extra_counts` as its last rows, replacing rows with the same IDs.

        The new rows have `CONSTANT_LENGTH` and no variance between bootstraps.
        """
        is_retained = ~self.features.isin(extra_counts.index)
        counts, load_bootstraps = extra_counts.to_numpy(float), self.bootstraps

        def extend_lengths(lengths: Floats | None) -> Floats | None:
            constant_lengths = np.full(len(counts), CONSTANT_LENGTH)
            return None if lengths is None else np.append(lengths[is_retained], constant_lengths)

        def extend_bootstraps(replicates: Floats32) -> Floats32:
            constant_rows = np.tile(counts[:, None], replicates.shape[1])
            return np.vstack([replicates[is_retained], constant_rows], dtype=np.float32)

        return replace(
            self,
            features=self.features[is_retained].append(extra_counts.index),
            counts=np.append(self.counts[is_retained], counts),
            lengths=extend_lengths(self.lengths),
            effective_lengths=extend_lengths(self.effective_lengths),
            bootstraps=load_bootstraps and (lambda: extend_bootstraps(load_bootstraps())),
        )
