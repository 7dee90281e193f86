"""Reading each sample's counts from a count table or from quantifier output."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from spikebench.config.datasets import Dataset
from spikebench.core.errors import InputError, quote_names
from spikebench.core.estimates import CONSTANT_LENGTH, Estimates
from spikebench.datasets.count_tables import read_counts
from spikebench.datasets.count_values import check_counts
from spikebench.datasets.quantifications import read_outputs
from spikebench.datasets.read_qc import ReadQc, check_scans
from spikebench.datasets.samples import Samples, get_declared_strands
from spikebench.datasets.strands import choose_strands
from spikebench.datasets.table_options import TableOptions


def read_sources(
    dataset: Dataset, samples: Samples, quantified: Sequence[Path] = ()
) -> list[Estimates]:
    """Return the estimates of each of `samples`, with the features in the same order.

    For FASTQ input, `quantified` holds each sample's quantification directory.
    """
    names, options = samples.covariates.index, TableOptions.from_dataset(dataset)
    if dataset.counts:
        return list(read_counts(dataset.counts, names, options).values())
    paths = pd.Series(quantified or samples.quantifications, names)
    if len(duplicates := paths.index[paths.map(Path.resolve).duplicated(keep=False)]):
        raise InputError(f"{dataset.samples}: samples {quote_names(duplicates)} have the same path")
    if quantified:
        check_scans({name: ReadQc.from_directory(path).scan for name, path in paths.items()})
    outputs = read_outputs(paths) if quantified else read_outputs(paths, options)
    has_strand_columns = any(isinstance(output, dict) for output in outputs)
    strands = get_declared_strands(dataset, samples) if has_strand_columns else []
    estimates = choose_strands(outputs, strands)
    features = estimates[0].features
    estimates = [
        sample.reorder_features(features, name)
        for sample, name in zip(estimates, names, strict=True)
    ]
    # A quantifier's column is known to hold counts. Any other numeric column must be validated.
    is_quantifier_output = all(sample.effective_lengths is not None for sample in estimates)
    assume_counts = is_quantifier_output or dataset.assume_counts
    counts = [sample.counts for sample in estimates]
    check_counts(counts, features, names, dataset.samples, assume_counts, paths.iloc[0].name)
    if dataset.tag_counts and is_quantifier_output:
        # A molecule gives one tag regardless of its length, so all effective lengths are equal.
        constant_lengths = np.full(len(features), CONSTANT_LENGTH)
        estimates = [replace(sample, effective_lengths=constant_lengths) for sample in estimates]
    return estimates
