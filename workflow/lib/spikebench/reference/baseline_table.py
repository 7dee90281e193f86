"""Read a user's baseline table, and join it to their sequences."""

import logging
import re
from pathlib import Path

import numpy as np
import pandas as pd

from spikebench.config.reference import MAX_TRANSCRIPTS, Reference
from spikebench.core.errors import InputError, quote_names
from spikebench.core.feature_ids import match_ids
from spikebench.core.spike_in_sets import match_kit_members
from spikebench.datasets.baseline import LOADING
from spikebench.io.fasta import Sequences
from spikebench.io.tables import MISSING_CELLS, Table, read_table

log = logging.getLogger(__name__)

ID_COLUMNS = "target_id", "transcript_id", "name", "id", "", "gene_id"
MAX_LENGTH = 10**7


def read_baseline(path: Path, needs_lengths: bool) -> pd.DataFrame:
    """Read `gene_id`, `tpm`, `dispersion` and the optional columns, indexed by transcript.

    `gene_id` is empty where the table has none. With `needs_lengths`, add `length` and `gc`.
    """
    table = read_table(path)
    id_column = table.require_column(*ID_COLUMNS)
    for label_column in dict.fromkeys([table.columns[0], id_column]):
        table, labels = table.drop_summary_rows(label_column)
        if labels:
            log.info("%s: skipped the summary rows %s", path, quote_names(labels))
    ids = table.get_ids(id_column)
    if len(ids) > MAX_TRANSCRIPTS:
        raise InputError(f"{path}: {len(ids):,} transcripts; the limit is {MAX_TRANSCRIPTS:,}")
    baseline = pd.DataFrame(
        {
            "gene_id": table.get_text(column)
            if (column := table.find_column_name("gene_id"))
            else "",
            "tpm": table.parse_column(table.require_column("tpm", "mean_tpm")),
            "dispersion": table.parse_column(table.require_column("dispersion")),
        },
        index=ids,
    )
    baseline["gene_id"] = baseline["gene_id"].mask(baseline["gene_id"].isin(MISSING_CELLS), "")
    if column := table.find_column_name("effective_length", "eff_length"):
        baseline["effective_length"] = table.parse_column(column)
    for column in table.columns:
        if match := re.fullmatch(r"(?i)loading[\W_](.+)", column):
            baseline[LOADING + match[1]] = table.parse_matrix([column], allow_missing=True)[:, 0]
    if needs_lengths:
        lengths = _parse_in_range(table, table.require_column("length"), 1, MAX_LENGTH)
        baseline["length"] = np.rint(lengths).astype(np.int64)
        baseline["gc"] = (
            _parse_in_range(table, gc, 0, 1) if (gc := table.find_column_name("gc")) else np.nan
        )
    return baseline


def join_sequences(
    baseline: pd.DataFrame, sequences: Sequences, genes: pd.Index, settings: Reference
) -> pd.DataFrame:
    """Return a row of `baseline` for each of `sequences`.

    A sequence without a row has a TPM of 0 or, with `settings.intersect`, is left out. The rows of
    spike-in kits are kept without a sequence too, since the kit supplies one.
    """
    path, fasta = settings.baseline, settings.fasta
    rows = match_ids(sequences.names, baseline.index)
    if (rows < 0).all():
        raise InputError(
            f"{path}: none of its IDs ({quote_names(baseline.index, 2)}) is in {fasta} "
            f"({quote_names(sequences.names, 2)})"
        )
    log.info("%s has a baseline for %d of %d sequences", path, (rows >= 0).sum(), len(rows))
    is_unmatched = ~np.isin(np.arange(len(baseline)), rows)
    is_kit_member = match_kit_members(baseline.index)
    if len(dropped := baseline["tpm"][is_unmatched & ~is_kit_member]):
        log.warning(
            "%s: %d of %d rows, with %.0f%% of the TPM, have no sequence in %s and are not "
            "simulated: %s",
            path,
            len(dropped),
            (~is_kit_member).sum(),
            100 * dropped.sum() / (baseline["tpm"][~is_kit_member].sum() or 1),
            fasta,
            quote_names(dropped.sort_values(ascending=False, kind="stable").index, 3),
        )
    joined = baseline.reset_index(drop=True).reindex(rows).set_axis(sequences.names)
    joined["gene_id"] = joined["gene_id"].where(joined["gene_id"].fillna("") != "", genes)
    joined = joined.fillna({"tpm": 0, "dispersion": 0})
    joined = joined.assign(length=sequences.lengths, gc=sequences.compute_gc_content())
    kit_rows = baseline[is_unmatched & is_kit_member].assign(length=0)
    return pd.concat([joined[rows >= 0] if settings.intersect else joined, kit_rows])


def _parse_in_range(table: Table, column: str, minimum: int, maximum: int) -> np.ndarray:
    values = table.parse_column(column)
    if len(rows := np.flatnonzero((values < minimum) | (values > maximum))):
        raise table.make_cell_error(rows[0], column, f"is not between {minimum} and {maximum:,}")
    return values
