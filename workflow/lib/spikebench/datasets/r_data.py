"""Count tables that R saved with `save` or `saveRDS`."""

import warnings
from pathlib import Path

import pandas as pd

from spikebench.core.errors import InputError, quote_names
from spikebench.io.files import translate_read_errors

R_DATA_SUFFIXES = ".rdata", ".rda", ".rds"


def read_r_table(path: Path) -> pd.DataFrame:
    """Read the file's only matrix or data frame, as features x samples.

    The IDs are its row names or, in a data frame without row names, its first column.
    """
    import rdata  # Slow to import, and rarely needed.

    # The parser tells the two formats apart by content, and warns if the suffix disagrees.
    with translate_read_errors(path), warnings.catch_warnings(action="ignore"):
        try:
            content = rdata.read_rds(path)
        except (NotImplementedError, ValueError) as error:
            raise InputError(f"{path}: not a readable R data file: {error}") from None
    objects = content if isinstance(content, dict) else {path.stem: content}
    tables = [name for name, value in objects.items() if getattr(value, "ndim", None) == 2]
    if len(tables) != 1:
        raise InputError(
            f"{path}: expected one matrix or data frame, but found {len(tables)} among the "
            f"objects {quote_names(list(map(str, objects)))}"
        )
    table = objects[tables[0]]
    if hasattr(table, "to_pandas"):  # A matrix with dimnames.
        table = table.to_pandas()
    if isinstance(table, pd.DataFrame):
        if not pd.api.types.is_integer_dtype(table.index):
            return table.rename_axis(index=None, columns=None)
        if not pd.api.types.is_numeric_dtype(table.iloc[:, 0]):
            return table.set_index(table.columns[0])
    raise InputError(f"{path}: '{tables[0]}' has no row names; expected the feature IDs")
