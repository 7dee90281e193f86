"""Select the control features of real data, and compute their known amounts."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.core.count_data import CountData
from spikebench.core.errors import InputError, quote_names
from spikebench.core.feature_ids import match_ids
from spikebench.core.spike_in_sets import ERCC, KITS, SpikeInSet
from spikebench.io.delimited import read_lines
from spikebench.io.numbers import parse_series
from spikebench.io.tables import find_column, normalize_column_name, read_table

log = logging.getLogger(__name__)

ID_HEADERS = {
    "targetid",
    "id",
    "control",
    "controls",
    "geneid",
    "gene",
    "feature",
    "name",
    "transcriptid",
}


def read_control_ids(path: Path) -> list[str]:
    """Read one ID per line, or the first column of a table."""
    lines = [line for line in read_lines(path) if not line.startswith("#")]
    ids = [re.split(r"[\t,;]", line)[0].strip(' "\r') for line in lines]
    if ids and not ids[0]:  # R's write.csv numbers the rows.
        table = read_table(path)
        return list(table.get_text(table.columns[1]))
    header_line_count = max(
        (
            index + 1
            for index, name in enumerate(ids[:5])
            if normalize_column_name(name) in ID_HEADERS
        ),
        default=0,
    )
    return ids[header_line_count:]


def compute_control_amounts(
    data: CountData, rows: Integers, kit_names: pd.Index, mixes: dict[SpikeInSet, Integers]
) -> pd.DataFrame:
    """Return controls x samples. Only spike-ins follow the dose that each sample was given.

    Of the features at `rows`, those whose amounts differ between the samples' `mixes` by an
    unknown ratio are left out.
    """
    amounts = np.ones((len(rows), len(data.samples)))
    for kit, sample_mixes in mixes.items():
        members = np.flatnonzero(kit.match_members(kit_names))
        kit_amounts = _compute_kit_amounts(
            kit, kit_names[members], data.counts[members], sample_mixes
        )
        is_member = np.isin(rows, members)
        amounts[is_member] = kit_amounts[np.searchsorted(members, rows[is_member])]
    if (is_spike_in := data.is_spike_in[rows]).any():
        amounts[is_spike_in] *= _parse_doses(data.samples)
    return pd.DataFrame(amounts, data.features[rows], data.samples.index).dropna()


def _compute_kit_amounts(
    kit: SpikeInSet, names: pd.Index, counts: Floats, mixes: Integers
) -> Floats:
    """Return members x samples, with NaN where the ratio between the `mixes` is unknown.

    A gene that is counted in parts is represented by its largest part, whose amount is the gene's
    times that part's fraction of the gene's counts in each mix.
    """
    amounts = kit.get_amounts(names).to_numpy()[:, mixes]
    if not np.ptp(mixes):
        return np.nan_to_num(amounts, nan=1)
    genes = kit.get_table_ids(names).where(np.isnan(amounts[:, 0]))
    mix_totals = counts @ (mixes[:, None] == np.arange(len(kit.mixes)))
    for gene in genes.dropna().unique():
        parts = np.flatnonzero(genes == gene)
        largest = parts[counts[parts].sum(axis=1).argmax()]
        if mix_totals[largest, mixes].all():
            fractions = mix_totals[largest, mixes] / mix_totals[parts].sum(axis=0)[mixes]
            amounts[largest] = kit.get_amounts(pd.Index([gene])).to_numpy()[0, mixes] * fractions
    return amounts


def select_default_controls(features: pd.Index, candidates: Mask) -> Integers:
    """Return the rows of `candidates`, without a kit's rare members unless all are rare."""
    rows = np.flatnonzero(candidates)
    rare = np.any([kit.is_below_control_amount(features[rows]) for kit in KITS.values()], axis=0)
    return rows if rare.all() else rows[~rare]


def _parse_doses(samples: pd.DataFrame) -> Floats:
    """Return the column `spike_in_amount` as non-negative numbers, or ones if it is absent."""
    column = find_column(samples, "spike_in_amount")
    if column is None:
        return np.ones(len(samples))
    doses = parse_series(samples[column])
    if (is_invalid := ~(np.isfinite(doses) & (doses >= 0))).any():
        sample = is_invalid.idxmax()
        raise InputError(
            f"sample '{sample}': '{column}' is {samples[column][sample]!r}, not an amount"
        )
    return doses.to_numpy(float)


def find_controls(control_ids: Sequence[str], features: pd.Index, source: str) -> Integers:
    """Return the rows of `features` that match `control_ids`. `source` prefixes messages."""
    requested = pd.Index(control_ids, dtype=str).unique()
    rows, ercc_ids = match_ids(requested, features), ERCC.parse_ids(requested)
    ercc_rows = {
        name: row for row, name in enumerate(ERCC.parse_ids(features)) if isinstance(name, str)
    }
    rows = np.where(rows < 0, [ercc_rows.get(name, -1) for name in ercc_ids], rows).astype(np.int64)
    # Count tables often omit spike-ins that have no reads.
    absent = requested[(rows < 0) & (ercc_ids.isna() | (rows < 0).all())]
    if len(absent) or not len(requested):
        raise InputError(
            f"{source}: the controls {quote_names(absent) or '(none)'} are not among the features"
        )
    if (rows < 0).any():
        log.warning(
            "%s: %s are not in the data, and are left out", source, quote_names(requested[rows < 0])
        )
    return np.unique(rows[rows >= 0])
