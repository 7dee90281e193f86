"""The table of how many reads to synthesize from each sequence."""

from pathlib import Path

import numpy as np
import pandas as pd

from spikebench.config.simulation import MAX_READS
from spikebench.core.arrays import Integers
from spikebench.core.errors import InputError, quote_names
from spikebench.core.feature_ids import match_ids
from spikebench.io.tables import read_table


def read_target_counts(names: pd.Index, path: Path, fasta: Path) -> Integers:
    """Read the count of each of `names`, the sequences of `fasta`. An unlisted one has 0."""
    table = read_table(path)
    ids = table.get_ids(table.require_column("target_id"))
    column = table.require_column("count", "counts")
    counts, rows = table.parse_column(column), match_ids(ids, names)
    if len(fractional := np.flatnonzero(counts % 1)):
        raise table.make_cell_error(fractional[0], column, "is not an integer")
    if (rows < 0).any():
        raise InputError(f"{path}: {quote_names(ids[rows < 0], 3)} is not in {fasta}")
    if counts.sum() > MAX_READS:
        raise InputError(f"{path}: {counts.sum():,.0f} reads; the limit is {MAX_READS:,}")
    return np.bincount(rows, counts, len(names)).astype(np.int64)
