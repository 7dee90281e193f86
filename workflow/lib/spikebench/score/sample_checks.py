"""Decide which samples and methods of a real dataset need a warning."""

import pandas as pd

from spikebench.score.tables import Tables

MIN_ALIGNED_FRACTION = 0.3


def find_poorly_aligned(read_qc: pd.DataFrame) -> pd.DataFrame:
    """Return the samples that align below `MIN_ALIGNED_FRACTION`, or below half the median."""
    fractions = read_qc["aligned_fraction"]
    return read_qc[fractions < max(MIN_ALIGNED_FRACTION, fractions.median() / 2)]


def split_by_failed_controls(tables: Tables) -> tuple[pd.Series, pd.Series]:
    """Return the methods that excluded the samples with failed controls, and the others."""
    notes, runs = tables.get("notes"), tables["runs"]
    scales = [] if notes is None else notes["normalization"][notes["finding"] == "failed_controls"]
    runs = runs[runs["uses_controls"].isin([True]) & (runs["error"] == "")]
    is_robust = runs["scale"].isin(scales)
    return runs["method"][is_robust], runs["method"][~is_robust]
