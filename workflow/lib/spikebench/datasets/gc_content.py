"""The GC content of each feature, for custom normalizations that correct for it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from spikebench.config.datasets import Dataset
from spikebench.core.arrays import Floats
from spikebench.core.count_data import CountData
from spikebench.core.estimates import Estimates
from spikebench.datasets.gene_map import read_gene_table
from spikebench.io.fasta import parse_header, read_fasta_records
from spikebench.io.numbers import parse_series
from spikebench.io.tables import find_column

COLUMN_NAMES = "gc_content", "gc", "gene_gc_content", "percentage_gene_gc_content"
"""The accepted names of a GC content column. The last two are BioMart's."""


def read_gc_content(
    data: CountData, estimates: Sequence[Estimates], dataset: Dataset
) -> Floats | None:
    """Return fractions from an annotation column of `data`, or else from `dataset.fasta`."""
    if data.annotation is not None and (column := find_column(data.annotation, *COLUMN_NAMES)):
        values = parse_series(data.annotation[column]).to_numpy(float)
        return values / 100 if (values > 1).any() else values
    if not dataset.fasta:
        return None
    transcripts = estimates[0].features
    genes = read_gene_table(transcripts, dataset.genes).iloc[:, 0] if dataset.genes else transcripts
    gc_content = _measure_gc_content(dataset.fasta).reindex(transcripts)
    counts = np.sum(
        [sample.reorder_features(transcripts, "").counts for sample in estimates], axis=0
    )
    return average_gc_content(gc_content, pd.Index(genes), counts, data.features)


def average_gc_content(
    gc_content: pd.Series, feature_ids: pd.Index, counts: Floats, features: pd.Index
) -> Floats | None:
    """Average the transcripts of each of `features`, weighted by their `counts`.

    `gc_content`, `feature_ids` and `counts` have one value for each transcript. Return None if no
    GC content is known.
    """
    values, rows = gc_content.to_numpy(float), features.get_indexer(feature_ids)
    if not (is_known := ~np.isnan(values) & (rows >= 0)).any():
        return None
    rows, weights = rows[is_known], counts[is_known] + 1
    totals = np.bincount(rows, weights, len(features))
    with np.errstate(invalid="ignore"):
        return np.bincount(rows, weights * values[is_known], len(features)) / totals


def _measure_gc_content(paths: Sequence[Path]) -> pd.Series:
    return pd.Series(
        {
            parse_header(header)[0]: (bases.count(b"G") + bases.count(b"C")) / len(bases)
            for path in paths
            for header, bases in read_fasta_records(path)
        }
    )
