"""The named tables that the score stage passes to the report."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from spikebench.methods.runner import Run
from spikebench.methods.selection import collect_normalizations, format_options
from spikebench.methods.specs import MethodSpec
from spikebench.score.table_schema import REQUIRED_COLUMNS

TablePart = tuple[str, pd.DataFrame]
"""A table's name, and some of its rows."""


class Tables(dict[str, pd.DataFrame]):
    """The tables of one run. Any may be absent, but looking up an undeclared name is an error."""

    def __contains__(self, name: object) -> bool:
        if name not in REQUIRED_COLUMNS:
            raise KeyError(f"no table '{name}' is declared")
        return super().__contains__(name)

    def get(self, name: str, default: Any = None) -> Any:
        """Return the table `name`, or `default` if the run has no such table."""
        return self[name] if name in self else default


def label_parts(parts: Iterable[TablePart], **labels: Any) -> Iterator[TablePart]:
    """Prepend a constant column to each of `parts` for each of `labels`."""
    for name, table in parts:
        for position, (column, value) in enumerate(labels.items()):
            table.insert(position, column, value)
        yield name, table


def concatenate_parts(parts: Iterable[TablePart]) -> Tables:
    """Concatenate the non-empty `parts` by table name."""
    pieces = defaultdict(list)
    for name, table in parts:
        if len(table):
            assert set(REQUIRED_COLUMNS[name].split()) <= set(table), (
                f"{name} lacks a declared column"
            )
            pieces[name].append(table)
    return Tables({name: pd.concat(tables, ignore_index=True) for name, tables in pieces.items()})


def save_tables(tables: Tables, directory: Path) -> None:
    """Write each table to `directory` as NAME.parquet."""
    for name, table in tables.items():
        table.to_parquet(directory / f"{name}.parquet", index=False)


def load_tables(directories: Iterable[Path | str]) -> Tables:
    """Read the tables that `save_tables` wrote to `directories`, concatenated by name."""
    paths = (
        path for directory in directories for path in sorted(Path(directory).glob("*.parquet"))
    )
    return concatenate_parts(
        (path.stem, pd.read_parquet(path, use_threads=False)) for path in paths
    )


def describe_methods(run: Run) -> Iterator[TablePart]:
    """Yield each method's description, run time, error message and test options."""
    labels = {step.key: label for label, step in collect_normalizations(run.methods).items()}
    rows, options = [], []
    for method in run.methods:
        key, result = method.normalization_step.key, run.results[method.name]
        # Loading a test imports its libraries, which takes longer than scoring a small chunk.
        test_options = method.test_step.options if method.options else {}
        rows.append(
            {
                "method": method.name,
                "tool": method.tool.name,
                "test": method.test.name,
                "options": format_options(test_options),
                "normalization": method.normalization.name,
                "scale": labels[key],
                "seconds": result.seconds + run.scales[key].seconds,
                "error": result.error,
                "uses_controls": method.uses_controls,
                "test_description": _get_custom_description(method.test),
                "normalization_description": _get_custom_description(method.normalization),
            }
        )
        options += [
            {
                "method": method.name,
                "option": option,
                "text": str(value),
                "number": float(value) if isinstance(value, int | float) else float("nan"),
            }
            for option, value in test_options.items()
        ]
    yield "runs", pd.DataFrame(rows)
    yield "test_options", pd.DataFrame(options)


def _get_custom_description(spec: MethodSpec) -> str:
    return spec.description if spec.custom else ""
