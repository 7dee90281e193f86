"""The comparisons of a real dataset: its contrasts, or its resampling draws."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from math import log2
from pathlib import Path

import numpy as np
import pandas as pd

from spikebench.config.datasets import Dataset
from spikebench.core.arrays import Mask
from spikebench.core.comparison import Comparison
from spikebench.core.count_data import CountData, passes_filter
from spikebench.core.data_properties import DataProperties
from spikebench.core.errors import InputError, prefix_errors, quote_names
from spikebench.core.estimates import Estimates
from spikebench.core.seeds import derive_seed
from spikebench.core.spike_in_sets import is_disabling_pattern
from spikebench.datasets.formula_terms import get_design_columns
from spikebench.datasets.gc_content import read_gc_content
from spikebench.datasets.load import load_counts
from spikebench.datasets.misspelled_columns import check_spike_in_columns
from spikebench.datasets.read_qc import check_fastq_table
from spikebench.datasets.resampling import Draw, draw_comparisons
from spikebench.datasets.samples import Samples, read_samples
from spikebench.datasets.technical_replicates import merge_sample_rows
from spikebench.storage import hdf5
from spikebench.storage.comparisons import write_available, write_comparison


def read_validated_samples(dataset: Dataset, pending_paths: Collection[Path] = ()) -> Samples:
    """Read the sample table, and run every check of its files and design that needs no counts."""
    samples = read_samples_and_check_files(dataset, pending_paths)
    draw_comparisons(merge_sample_rows(samples.covariates, dataset), dataset, 0)
    if samples.fastqs and not is_disabling_pattern(dataset.spike_ins):
        # Other inputs are quick to read, and are checked only if they have spike-ins.
        with prefix_errors(dataset.samples):
            design_columns = get_design_columns(samples.covariates, dataset)
            check_spike_in_columns(samples.covariates, design_columns)
    return samples


def read_samples_and_check_files(dataset: Dataset, pending_paths: Collection[Path] = ()) -> Samples:
    """Read the sample table, and check that its files exist or are among `pending_paths`.

    `pending_paths` are the files and directories that the workflow will create.
    """
    samples = read_samples(dataset)
    if samples.fastqs:
        check_fastq_table(dataset, samples)
    pending_with_parents = {*pending_paths, *(file.parent for file in pending_paths)}
    for name, files in zip(samples.covariates.index, samples.files, strict=False):
        for file in files:
            if not (file.exists() or file in pending_with_parents or file.parent in pending_paths):
                raise InputError(f"{dataset.samples}: sample '{name}': '{file}' does not exist")
    return samples


@dataclass(frozen=True)
class DatasetComparisons:
    """An iterable of comparisons over one count matrix.

    Each comparison selects its samples, and filters the features on those samples.
    """

    data: CountData
    draws: list[Draw]
    dataset: Dataset
    seed: int
    available: DataProperties

    def __iter__(self) -> Iterator[Comparison]:
        for draw in self.draws:
            data = self.data if draw.number is None else self.data.select_samples(draw.samples)
            yield Comparison(
                draw.name,
                data.select_features(_compute_filter_mask(data, draw, self.dataset)),
                draw.design,
                self.seed if draw.number is None else derive_seed(self.seed, draw.name),
                log2(self.dataset.fold_threshold),
                draw=draw.number,
                held_out=draw.is_rest,
            )

    def save(self, path: Path) -> None:
        """Write the comparisons and the dataset's properties to the HDF5 file `path`."""
        with hdf5.create_file(path) as file:
            write_available(file, self.available)
            for comparison in self:
                write_comparison(file, comparison, self.data)


def build_comparisons(
    estimates: Sequence[Estimates],
    samples: pd.DataFrame,
    dataset: Dataset,
    seed: int,
    bootstraps: bool,
    needs_controls: bool,
    gc_content: bool = False,
) -> DatasetComparisons:
    """Join the `estimates` of `samples`, and build the comparisons that `dataset` specifies.

    Every interface passes real data to the methods through this function. The last three arguments
    state what the selected methods require.
    """
    sample_draws = draw_comparisons(merge_sample_rows(samples, dataset), dataset, seed)
    joined = load_counts(
        estimates, samples, dataset, sample_draws[0].design.smallest_group, needs_controls
    )
    data = joined.data
    if gc_content:
        data = replace(data, gc_content=read_gc_content(data, estimates, dataset))
    data = data.select_features(
        np.any([_compute_filter_mask(joined.data, draw, dataset) for draw in sample_draws], axis=0)
    )
    incomplete = data.samples.index[[not sample.bootstraps for sample in joined.estimates]]
    if bootstraps and incomplete.empty:
        data = joined.with_bootstraps(data)
    available = DataProperties(
        controls=not data.controls.empty,
        bootstraps=incomplete.empty,
        covariates=any(draw.design.has_covariates for draw in sample_draws),
        fold_threshold=dataset.fold_threshold > 1,
        without_bootstraps=quote_names(incomplete) if len(incomplete) < len(data.samples) else "",
    )
    return DatasetComparisons(data, sample_draws, dataset, seed, available)


def _compute_filter_mask(data: CountData, draw: Draw, dataset: Dataset) -> Mask:
    """Return a mask of the features that pass `dataset.filter` in the samples of `draw`."""
    counts = data.counts
    if len(draw.samples) != len(data.samples):
        counts = counts[:, data.samples.index.get_indexer(draw.samples)]
    return passes_filter(counts, draw.design.smallest_group, **dataset.filter.model_dump())
