"""The tables that ship with the package."""

from typing import Any

import pandas as pd

from spikebench.core.installation import RESOURCES


def read_resource_table(file_name: str, **options: Any) -> pd.DataFrame:
    """Read the TSV file `file_name` in `RESOURCES`, passing `options` to `pandas.read_csv`."""
    return pd.read_csv(RESOURCES / file_name, sep="\t", comment="#", **options)
