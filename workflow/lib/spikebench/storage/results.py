"""Store one job's results: a Parquet table for each comparison and method, and each outcome."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from spikebench.core.result import Result
from spikebench.io.file_names import to_file_name
from spikebench.methods.runner import Outcome
from spikebench.storage.outcomes import load_outcomes, save_outcomes


def save_results(
    directory: Path, comparison: str, features: pd.Index, outcomes: Mapping[str, Outcome[Result]]
) -> None:
    """Write the table of each method that succeeded on `comparison`, and all outcomes."""
    (directory / comparison).mkdir()
    names = pa.array(features, pa.string())
    for name, outcome in outcomes.items():
        if outcome.value:
            table = pa.table(
                {"target_id": names, **outcome.value.columns, **_build_df_column(outcome.value)}
            )
            path = directory / comparison / f"{to_file_name(name)}.parquet"
            pyarrow.parquet.write_table(
                table,
                path,
                use_dictionary=False,
                write_statistics=False,
                compression="zstd",
                compression_level=1,
            )
    save_outcomes(directory / comparison / "runs.json", outcomes)


def load_results(directories: Iterable[Path | str], comparison: str) -> dict[str, Outcome[Result]]:
    """Read the outcomes of `comparison` from the output `directories` of all groups, by method."""
    outcomes: dict[str, Outcome[Result]] = {}
    for directory in (Path(group_directory, comparison) for group_directory in directories):
        outcomes |= load_outcomes(directory / "runs.json", partial(_load_result, directory))
    return outcomes


def _load_result(directory: Path, method: str) -> Result:
    with pyarrow.parquet.ParquetFile(directory / f"{to_file_name(method)}.parquet") as file:
        table = file.read(file.schema.names[1:], use_threads=False)
    columns = {name: table[name].to_numpy() for name in table.column_names}
    standard_columns = {name: columns.pop(name) for name in ("log2fc", "pvalue", "qvalue", "se")}
    df = columns.pop("df", None)
    return Result(**standard_columns, extras=columns, df=df)


def _build_df_column(result: Result) -> dict[str, np.ndarray]:
    """Return the degrees of freedom of `result` as a column `df`, or no column if it has none."""
    return (
        {}
        if result.df is None
        else {"df": np.broadcast_to(result.df, len(result.log2fc)).astype(float)}
    )
