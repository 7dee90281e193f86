"""Reading the sample table: sample names, covariates and file paths."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spikebench.config.datasets import MAX_SAMPLES, Dataset
from spikebench.core.errors import InputError, prefix_errors, quote_names
from spikebench.datasets.count_tables import convert_to_text, find_count_columns, read_h5ad
from spikebench.datasets.misspelled_columns import check_column_spelling
from spikebench.datasets.r_data import R_DATA_SUFFIXES, read_r_table
from spikebench.datasets.sample_columns import match_sample_columns
from spikebench.datasets.table_options import TableOptions
from spikebench.io.delimited import SAMPLE_LINE_COUNT
from spikebench.io.tables import find_column

NAME_COLUMNS = "sample", "sample_id", "sample_name", "samples", "name", "names", ""
FASTQ_COLUMNS = ("fastq_1", "fq1", "fastq"), ("fastq_2", "fq2")
FASTQ_SUFFIX = r"(?i)\.f(?:ast)?q(?:\.\w+)?$"
STRAND_ALIASES = {
    "auto": None,
    "": None,
    **dict.fromkeys(["unstranded", "none", "no"], "unstranded"),
    **dict.fromkeys(["forward", "yes"], "forward"),
    "reverse": "reverse",
}


@dataclass(frozen=True)
class Samples:
    """A dataset's samples, with their covariates and input files."""

    covariates: pd.DataFrame
    """The sample table as text, indexed by sample name."""
    quantifications: list[Path]
    """The path of each sample's quantifier output. It is empty for other kinds of input."""
    fastqs: list[list[list[Path]]]
    """The FASTQ paths, as samples x lanes x mates. It is empty for other kinds of input."""

    @property
    def files(self) -> list[list[Path]]:
        """The FASTQ files or the quantifier output of each sample."""
        reads = [[file for lane in lanes for file in lane] for lanes in self.fastqs]
        return reads or [[path] for path in self.quantifications]


def read_samples(dataset: Dataset) -> Samples:
    """Read and validate the sample table of `dataset`, and resolve its file paths."""
    rows = _read_rows(dataset)
    covariates = rows
    if rows.index.has_duplicates:
        covariates = _collapse_lanes(rows, dataset.samples)
    if len(covariates) > MAX_SAMPLES:
        raise InputError(
            f"{dataset.samples}: {len(covariates):,} samples; the limit is {MAX_SAMPLES:,}"
        )
    if dataset.counts:
        return Samples(covariates, [], [])
    with prefix_errors(dataset.samples):
        _check_column_names(rows, dataset)
    if dataset.path:
        return Samples(covariates, _expand_path_pattern(dataset.path, covariates, dataset), [])
    if not dataset.fastq and (column := find_column(covariates, "path")):
        return Samples(
            covariates,
            [_resolve_path(cell, name, dataset) for name, cell in covariates[column].items()],
            [],
        )
    lanes = pd.Series(_resolve_lane_paths(rows, dataset), rows.index).groupby(level=0).agg(list)
    if mixed_samples := [name for name, files in lanes.items() if len(set(map(len, files))) > 1]:
        raise InputError(
            f"{dataset.samples}: sample {quote_names(mixed_samples)} has both single and paired "
            "reads"
        )
    return Samples(covariates, [], lanes[covariates.index].tolist())


def get_declared_strands(dataset: Dataset, samples: Samples) -> list[str | None]:
    """Return each sample's strand, or None where it is to be inferred.

    `dataset.library.strand` takes precedence over nf-core's column `strandedness`.
    """
    covariates = samples.covariates
    if "strand" in dataset.library.model_fields_set:
        return [dataset.library.strand] * len(covariates)
    if (column := find_column(covariates, "strandedness")) is None:
        return [None] * len(covariates)
    values = covariates[column].str.casefold()
    if len(unknown := values[~values.isin(STRAND_ALIASES)]):
        raise InputError(
            f"{dataset.samples}: sample {quote_names(unknown.index)} has the {column} "
            f"'{unknown.iloc[0]}'; choose from unstranded, forward, reverse and auto"
        )
    return [STRAND_ALIASES[value] for value in values]


def _check_column_names(rows: pd.DataFrame, dataset: Dataset) -> None:
    """Reject misspellings of the columns that specify the input files and how to read them."""
    if not dataset.sample_column and find_column(rows, *NAME_COLUMNS) is None:
        check_column_spelling(rows, "sample", rows.columns[:1])
    if "strand" not in dataset.library.model_fields_set and not find_column(rows, "strandedness"):
        has_strands = rows.map(lambda cell: cell.casefold() in STRAND_ALIASES and cell != "").any()
        check_column_spelling(rows.loc[:, has_strands], "strandedness")
    if dataset.path or dataset.fastq or find_column(rows, "path"):
        return
    reads = rows.loc[:, [rows[name].str.contains(FASTQ_SUFFIX).any() for name in rows]]
    first, second = (find_column(rows, *names) for names in FASTQ_COLUMNS)
    if first is None:
        check_column_spelling(reads, "fastq_1")
        check_column_spelling(rows, "path")
    elif second is None:
        check_column_spelling(reads, "fastq_2", [first])


def _read_rows(dataset: Dataset) -> pd.DataFrame:
    """Return the rows of the sample table that pass `dataset.keep`, indexed by sample name."""
    if dataset.samples.suffix.lower() == ".h5ad":
        return _filter_rows(convert_to_text(read_h5ad(dataset.samples).obs), dataset)
    if dataset.samples == dataset.counts:
        if dataset.samples.suffix.lower() in R_DATA_SUFFIXES:
            return _filter_rows(pd.DataFrame(index=read_r_table(dataset.samples).columns), dataset)
        options = TableOptions.from_dataset(dataset)
        names = find_count_columns(options.read_table(dataset.samples), options)
        return _filter_rows(pd.DataFrame(index=names), dataset)
    table = TableOptions.from_dataset(dataset, is_strict=False).read_table(dataset.samples)
    rows = _filter_rows(table.to_frame(table.columns), dataset)
    rows.attrs["decimal"] = dataset.decimal or table.infer_decimal()
    column = (
        table.require_column(dataset.sample_column)
        if dataset.sample_column
        else _infer_name_column(rows, dataset)
    )
    has_lanes = table.find_column_name(*FASTQ_COLUMNS[0]) and "" not in table.get_text(column)
    is_sum_column = dataset.sum_by and find_column(rows, dataset.sum_by) == column
    if is_sum_column and not (has_lanes or dataset.counts):
        # The rows of one sample differ only in their files, so they are numbered.
        run_numbers = rows.groupby(column).cumcount() + 1
        return rows.set_axis((rows[column] + "#" + run_numbers.astype(str)).to_numpy())
    if not has_lanes:
        table.filter_rows(np.isin(np.arange(table.cells.num_rows), rows.index)).get_ids(column)
    return rows.set_axis(rows[column].to_numpy())


def _filter_rows(rows: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """Return the `rows` that have one of the listed values in every column of `dataset.keep`."""
    for name, values in dataset.keep.items():
        if (column := find_column(rows, name)) is None:
            raise InputError(f"{dataset.samples}: no column '{name}' to keep samples by")
        if missing_values := set(values) - set(rows[column]):
            raise InputError(
                f"{dataset.samples}: column '{column}' has no {quote_names(sorted(missing_values))}"
            )
        rows = rows[rows[column].isin(values)]
    return rows


def _infer_name_column(rows: pd.DataFrame, dataset: Dataset) -> str:
    """Return the column of sample names: one of `NAME_COLUMNS`, or else the first column.

    If the count table has none of its values and all values of another column, such as `Run` in an
    SraRunTable, return that column instead.
    """
    default_column = find_column(rows, *NAME_COLUMNS)
    default_column = rows.columns[0] if default_column is None else default_column
    if (
        not dataset.counts
        or not dataset.counts.is_file()
        or dataset.counts.suffix.lower() in (".h5ad", *R_DATA_SUFFIXES)
    ):
        return default_column
    options = TableOptions.from_dataset(dataset)
    header = options.read_table(dataset.counts, max_line_count=SAMPLE_LINE_COUNT).columns
    if (match_sample_columns(pd.Index(rows[default_column]), header) >= 0).any():
        return default_column
    unique = (name for name in rows if rows[name].is_unique)
    matching = (
        name for name in unique if (match_sample_columns(pd.Index(rows[name]), header) >= 0).all()
    )
    return next(matching, default_column)


def _collapse_lanes(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Merge the rows of each sample's lanes, blanking the cells in which the lanes differ."""
    samples = rows.groupby(level=0, sort=False)
    if rows.duplicated().any():
        raise InputError(
            f"{path}: sample {quote_names(rows.index[rows.duplicated()])} is listed twice"
        )
    return samples.first().where(samples.nunique() == 1, "")


def _resolve_lane_paths(rows: pd.DataFrame, dataset: Dataset) -> list[list[Path]]:
    """Return the one or two FASTQ paths of each of `rows`."""
    if dataset.fastq:
        mates = [_expand_path_pattern(pattern, rows, dataset) for pattern in dataset.fastq]
        return [list(lane) for lane in zip(*mates, strict=True)]
    first, second = (find_column(rows, *names) for names in FASTQ_COLUMNS)
    if first is None:
        raise InputError(
            f"{dataset.samples}: no column 'path' or 'fastq_1', and no count table is given"
        )
    return [
        [
            _resolve_path(row[column], name, dataset)
            for column in (first, second)
            if column == first or (column and row[column])
        ]
        for name, row in rows.iterrows()
    ]


def _expand_path_pattern(pattern: str, rows: pd.DataFrame, dataset: Dataset) -> list[Path]:
    """Return a path for each of `rows`, with each `{column}` in `pattern` replaced by its cell."""
    cells = rows.assign(sample=rows.index) if "sample" not in rows else rows
    if unknown := [key for key in re.findall(r"\{([^{}]*)\}", pattern) if key not in cells]:
        raise InputError(
            f"{dataset.samples}: no column {quote_names(unknown)} to fill '{pattern}' with"
        )
    return [
        Path(re.sub(r"\{([^{}]*)\}", lambda match, row=row: row[match[1]], pattern)).expanduser()  # type: ignore[misc]
        for row in cells.to_dict("records")
    ]


def _resolve_path(cell: str, sample: str, dataset: Dataset) -> Path:
    """Resolve `cell` against the sample table's directory if it exists there, or else return it."""
    if not cell:
        raise InputError(f"{dataset.samples}: sample '{sample}' has no file")
    path = Path(cell).expanduser()
    return dataset.samples.parent / path if (dataset.samples.parent / path).exists() else path
