"""Transcript lengths from FASTA files, for a count table that has none."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from spikebench.core.count_data import CountData
from spikebench.core.errors import InputError, quote_names
from spikebench.core.feature_ids import match_ids
from spikebench.io.fasta import read_fasta

log = logging.getLogger(__name__)

MIN_EFFECTIVE_LENGTH = 20
"""Approximately kallisto's effective length of a transcript shorter than the mean fragment."""


def add_sequence_lengths(
    data: CountData, fasta_paths: Sequence[Path], mean_fragment_length: float
) -> CountData:
    """Add lengths and effective lengths to `data`. A row without a sequence gets the median."""
    known = pd.concat(map(_read_lengths, fasta_paths)).groupby(level=0, sort=False).first()
    rows = match_ids(data.features, known.index)
    if (rows < 0).all():
        raise InputError(
            f"{fasta_paths[0]}: none of its IDs ({quote_names(known.index, 2)}) is in the count "
            f"table ({quote_names(data.features, 2)})"
        )
    if len(unmatched := data.features[(rows < 0) & ~data.is_spike_in]):
        log.warning("no sequence for %s; the median length is used", quote_names(unmatched, 3))
    lengths = known.to_numpy(float)[rows]
    lengths[rows < 0] = np.median(lengths[rows >= 0])
    effective = np.maximum(lengths - mean_fragment_length + 1, MIN_EFFECTIVE_LENGTH)
    return replace(
        data,
        lengths=lengths,
        effective_lengths=np.broadcast_to(effective[:, None], data.counts.shape),
    )


def _read_lengths(path: Path) -> pd.Series:
    sequences, _ = read_fasta(path)
    return pd.Series(sequences.lengths, sequences.names)
