"""A dataset's overrides of what the table reader infers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from spikebench.config.datasets import Dataset
from spikebench.io.delimited import DELIMITERS
from spikebench.io.tables import Table, read_table


@dataclass(frozen=True)
class TableOptions:
    """Overrides of the table reader's inferences. None means that the value is inferred."""

    delimiter: str | None = None
    decimal: str | None = None
    id_column: str | None = None
    assume_counts: bool = False
    is_strict: bool = True
    """The options describe the counts. A dataset's other tables may have been saved differently,
    so with False, an option applies only if the table fits it."""

    @classmethod
    def from_dataset(cls, dataset: Dataset, is_strict: bool = True) -> Self:
        """Take the options from the keys of `dataset`."""
        return cls(
            dataset.delimiter, dataset.decimal, dataset.id_column, dataset.assume_counts, is_strict
        )

    def read_table(
        self,
        path: Path,
        is_header: Callable[[list[str]], bool] = lambda _: True,
        max_line_count: int | None = None,
    ) -> Table:
        """Read the table at `path` with the stated delimiter and decimal separator."""
        delimiters = list(DELIMITERS)
        if self.delimiter:
            delimiters = [self.delimiter, *([] if self.is_strict else delimiters)]
        table = read_table(path, is_header, max_line_count, delimiters=delimiters)
        if self.decimal and (self.is_strict or table.infer_decimal() is None):
            return replace(table, decimal=self.decimal)
        return table

    def find_id_column(self, table: Table) -> str | None:
        """Return the column of `table` that `id_column` names, or None if the IDs are inferred."""
        if self.id_column is None:
            return None
        return (
            table.require_column(self.id_column)
            if self.is_strict
            else table.find_column_name(self.id_column)
        )


INFERRED = TableOptions()
