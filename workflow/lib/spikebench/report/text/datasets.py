"""Collect the text and the short tables of each real dataset."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from spikebench.io.file_names import to_file_name
from spikebench.report.grouping import split_table, split_tables
from spikebench.report.text import checks
from spikebench.report.text.formatting import format_ratio, pluralize_noun
from spikebench.report.text.studies import StudyFindings
from spikebench.report.text.verdict import format_verdict
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.result_tables import list_contrast_directories
from spikebench.score.table_schema import REQUIRED_COLUMNS
from spikebench.score.tables import Tables

UNNAMED = ""
"""The name of a dataset that has an output directory to itself."""


@dataclass(frozen=True)
class ContrastFindings:
    """The text of one contrast. `directory` holds its result tables."""

    name: str
    description: str
    directory: Path
    tables: Tables
    verdict: list[str]
    details: list[str]
    calls: pd.DataFrame


@dataclass(frozen=True)
class DatasetFindings:
    """The text of one dataset."""

    name: str
    tables: Tables
    contrasts: list[ContrastFindings]
    warnings: list[str]
    remarks: list[str]

    def tabulate_samples(self) -> pd.DataFrame:
        """Tabulate each sample's reads and size factors."""
        samples = self.tables["samples"].filter(["sample", "group", "reads", "spike_in_share"])
        if "spike_in_share" in samples:
            samples["spike_in_share"] = samples["spike_in_share"].map("{:.2%}".format, "ignore")
        for label, rows in split_table(self.tables.get("factors"), "normalization").items():
            samples[f"size factor: {label}"] = rows["size_factor"].to_numpy()
        return samples.dropna(axis=1, how="all")

    def tabulate(self, name: str) -> pd.DataFrame:
        """Return the declared columns of the table `name`, which may be missing."""
        table = self.tables.get(name, pd.DataFrame()).filter(REQUIRED_COLUMNS[name].split())
        if "detection_limit" in table:
            table["detection_limit"] = table["detection_limit"].map(format_ratio, "ignore")
        return table.round({"mean_fragment_length": 0}).dropna(axis=1, how="all")


def describe_datasets(tables: Tables) -> Iterator[DatasetFindings]:
    """Describe each dataset that has contrasts."""
    for name, dataset in split_tables(tables, "dataset").items():
        root = Path() if name == UNNAMED else Path("datasets", to_file_name(name))
        groups = split_tables(dataset, "contrast")
        directories = [root / directory for directory in list_contrast_directories(list(groups))]
        contrasts = [
            ContrastFindings(
                contrast,
                group["overview"]["comparison"].iloc[0],
                directories[index],
                group,
                format_verdict(group, directories[index], is_first=index == 0),
                list(checks.describe_contrast(group)),
                group.get("calls", pd.DataFrame()).dropna(axis=1, how="all"),
            )
            for index, (contrast, group) in enumerate(groups.items())
        ]
        remarks = list(dataset["remarks"]["text"]) if "remarks" in dataset else []
        yield DatasetFindings(
            name, dataset, contrasts, list(checks.list_warnings(dataset)), remarks
        )


def describe_resampling(tables: Tables) -> Iterator[StudyFindings]:
    """Describe each self-consistency study and each null study."""
    for name, draws in split_table(tables.get("consistency"), "dataset").items():
        groups = draws[draws["level"] == FDR_THRESHOLD].groupby("method", sort=False)
        medians = groups.agg(
            draws=("calls", "size"),
            calls=("calls", "median"),
            fraction_unconfirmed=("fdr", "median"),
            sensitivity=("sensitivity", "median"),
        )
        text = (
            "Each method's calls on a few samples are scored against its calls on the others, at "
            f"q < {FDR_THRESHOLD}. The values are medians over the draws."
        )
        yield StudyFindings(name, False, [text], medians.reset_index())
    for name, draws in split_table(tables.get("null_calls"), "dataset").items():
        medians = draws.pivot_table("calls", "method", "level", "median", sort=False)
        medians = medians.add_prefix("q < ").assign(draws=draws.groupby("method")["draw"].nunique())
        text = (
            "The groups do not differ, so every call is false. The values are median calls in "
            f"{pluralize_noun(draws['draw'].nunique(), 'draw')}."
        )
        yield StudyFindings(name, False, [text], medians.reset_index())
