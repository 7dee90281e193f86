"""The documented tables of a run."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from spikebench.io.tsv import write_tsv
from spikebench.score.sweep_labels import expand_setting_column
from spikebench.score.table_schema import REQUIRED_COLUMNS
from spikebench.score.tables import Tables

REQUIRED_STUDY_TABLES = ["experiments", "scores", "summary", "differences", "accuracy"]
PUBLIC_TABLES = [
    *REQUIRED_STUDY_TABLES,
    "scale_errors",
    "planning",
    "calls",
    "consistency",
    "null_calls",
    "runs",
]


def select_public_tables(tables: Tables) -> dict[str, pd.DataFrame]:
    """Return the public tables with a column for each swept key. Some may have no rows."""
    selected = {
        name: expand_setting_column(tables[name]) for name in PUBLIC_TABLES if name in tables
    }
    for name in REQUIRED_STUDY_TABLES if "experiments" in tables else ():
        leading = ["study", *["experiment"] * (name == "scores")]
        selected.setdefault(name, pd.DataFrame(columns=[*leading, *REQUIRED_COLUMNS[name].split()]))
    return selected


def export_tables(tables: Tables, directory: Path, required_names: Iterable[str] = ()) -> None:
    """Write the public tables. Those in `required_names` are written even if they have no rows."""
    empty = {name: pd.DataFrame(columns=REQUIRED_COLUMNS[name].split()) for name in required_names}
    for name, table in (empty | select_public_tables(tables)).items():
        write_tsv(table, directory / f"{name}.tsv")
