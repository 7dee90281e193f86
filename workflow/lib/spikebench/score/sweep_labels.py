"""Convert between a sweep point's label in the tables and its keys and values."""

import json

import pandas as pd


def format_setting_label(swept: dict[str, object]) -> str:
    """Return `swept` as JSON, or an empty string for a study without a sweep."""
    return json.dumps(swept, default=str) if swept else ""


def expand_setting_column(table: pd.DataFrame) -> pd.DataFrame:
    """Replace the column `setting` of `table` by one column for each swept key."""
    if "setting" not in table:
        return table
    table = table.fillna({"setting": ""})
    labels = table["setting"].unique()
    values = [
        {key: _format_cell(value) for key, value in json.loads(label or "{}").items()}
        for label in labels
    ]
    return table.join(pd.DataFrame(values, labels), on="setting", suffixes=("", "_setting")).drop(
        columns="setting"
    )


def parse_swept_keys(label: str) -> list[str]:
    """Return the config keys in a `label` from `format_setting_label`."""
    return list(json.loads(label or "{}"))


def _format_cell(value: object) -> object:
    return json.dumps(value) if isinstance(value, list | dict | bool) else value
