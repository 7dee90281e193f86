"""Compare fold changes with copies per cell that were measured independently, or designed."""

import numpy as np
import pandas as pd

from spikebench.config.datasets import Truth
from spikebench.core.errors import InputError, quote_names
from spikebench.core.feature_ids import match_ids
from spikebench.core.result import Result
from spikebench.datasets.gene_map import read_gene_ids
from spikebench.io.numbers import parse_numbers
from spikebench.io.tables import read_table
from spikebench.score.calls import FDR_THRESHOLD


def match_measured_changes(truth: Truth, copies: pd.DataFrame, features: pd.Index) -> np.ndarray:
    """Return each feature's measured log2 fold change, or NaN.

    `copies` is the table from `read_measured_copies`.
    """
    rows = match_ids(
        read_gene_ids(features, truth.genes) if truth.genes else features, copies.index
    )
    # In many annotations a transcript is its gene's name and a number.
    rows = np.where(
        rows < 0, copies.index.get_indexer(features.str.replace(r"\.\d+$", "", regex=True)), rows
    )
    if (rows < 0).all():
        raise InputError(
            f"{truth.table}: none of its IDs ({quote_names(copies.index, 2)}) is a tested feature"
        )
    return np.where(rows < 0, np.nan, copies["log2fc"].to_numpy()[rows])


def read_measured_copies(truth: Truth) -> pd.DataFrame:
    """Read each group's mean copies per cell from `truth.table`, and add their `log2fc`."""
    assert truth.table
    table = read_table(truth.table)

    def average_columns(columns: list[str]) -> np.ndarray:
        names = list(map(table.require_column, columns))
        decimal = table.resolve_decimal(names) or "."
        return np.mean([parse_numbers(table.cells[name], decimal) for name in names], axis=0)

    ids = table.get_ids(table.require_column(truth.id))
    copies = pd.DataFrame(
        {"first": average_columns(truth.first), "second": average_columns(truth.second)}, ids
    )
    copies = copies[(copies > 0).all(axis=1)]
    return copies.assign(log2fc=np.log2(copies["second"] / copies["first"]))


def score_against_measured(result: Result, measured: np.ndarray) -> dict[str, float]:
    """Return the median error, wrong-sign fraction and correlation with `measured` (log2)."""
    is_known = np.isfinite(measured) & np.isfinite(result.log2fc)
    estimated, measured = result.log2fc[is_known], measured[is_known]
    called = result.qvalue[is_known] < FDR_THRESHOLD
    has_wrong_sign = np.sign(estimated) != np.sign(measured)
    scores = {
        "median_error": float(np.median(estimated - measured)),
        "calls_of_wrong_sign": has_wrong_sign[called].mean() if called.any() else np.nan,
    }
    if np.ptp(measured) > 0:
        scores["correlation"] = np.corrcoef(estimated, measured)[0, 1]
    return scores
