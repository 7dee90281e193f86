"""Select the rows of one study, dataset or contrast from a run's tables."""

import pandas as pd

from spikebench.score.tables import Tables


def split_table(table: pd.DataFrame | None, key: str) -> dict[str, pd.DataFrame]:
    """Group `table` by the column `key`, which is dropped. A missing table has no groups."""
    if table is None or key not in table:
        return {}
    if table[key].nunique(dropna=False) == 1 and table[key].notna().all():  # Avoids a copy.
        return {table[key].iloc[0]: table.drop(columns=key)}
    return {name: rows.drop(columns=key) for name, rows in table.groupby(key, sort=False)}


def split_tables(tables: Tables, key: str) -> dict[str, Tables]:
    """Split by each dataset or contrast in the overview. Contrasts share tables that lack `key`."""
    groups = {name: split_table(table, key) for name, table in tables.items()}
    common = {
        name: table for name, table in tables.items() if key == "contrast" and key not in table
    }
    return {
        value: Tables(
            common | {name: rows[value] for name, rows in groups.items() if value in rows}
        )
        for value in groups.get("overview", ())
    }
