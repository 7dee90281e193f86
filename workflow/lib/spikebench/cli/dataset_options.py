"""The command-line options that define a dataset and its comparisons."""

import re
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spikebench.config.datasets import Dataset

VALUE_COUNTS = {"--contrast": 3, "--interaction": 6}


def escape_levels(argv: list[str]) -> list[str]:
    """Prefix the values of `--contrast` and `--interaction` in `argv` with a space.

    Otherwise argparse would parse a level such as `-dox` as an option.
    """
    escaped = list(argv)
    for option_index, option in enumerate(argv):
        end = min(option_index + 1 + VALUE_COUNTS.get(option, 0), len(argv))
        for index in range(option_index + 1, end):
            if not re.match(r"--[a-z]", argv[index]):
                escaped[index] = " " + argv[index]
    return escaped


def format_command_line(options: Namespace) -> str:
    """Return the invoked command, quoted for a shell."""
    return shlex.join(["spikebench", *options.argv])


def add_dataset_options(parser: ArgumentParser, required: bool = True) -> None:
    """Add the dataset options to `parser`. `required` applies to `--samples`."""
    add = parser.add_argument
    add(
        "--samples",
        type=Path,
        required=required,
        metavar="FILE",
        help="the sample table: sample, covariates, and path unless --counts is given",
    )
    add(
        "--counts", type=Path, metavar="FILE", help="a count table (TSV, CSV, xlsx) or an h5ad file"
    )
    add(
        "--delimiter",
        metavar="CHARACTER",
        help="the count table's delimiter, such as ';' or tab; default: inferred",
    )
    add(
        "--decimal",
        metavar="CHARACTER",
        help="'.' or ',', in the counts and samples; default: inferred",
    )
    add("--id-column", metavar="NAME", help="the counts' column of feature IDs; default: inferred")
    add(
        "--assume-counts",
        action="store_true",
        default=None,
        help="accept values that look normalized as counts",
    )
    add("--path", metavar="PATTERN", help="replaces the column path, such as 'quant/{sample}'")
    add("--sample-column", metavar="NAME", help="the column of sample names, if it is not sample")
    add(
        "--sum-by",
        metavar="COLUMN",
        help="sum technical replicates: the rows with the same value in this column",
    )
    add(
        "--spike-in-counts",
        type=Path,
        metavar="FILE",
        help="a separate count table of the spike-ins",
    )
    add(
        "--controls",
        metavar="FILE",
        help="the IDs of the control features, or 'stable'; default: the spike-ins",
    )
    add(
        "--spike-ins",
        metavar="REGEX",
        help="a pattern for the IDs of the spike-ins, such as '^FBgn', or none; "
        "default: ERCC, SIRV and Sequins",
    )
    add(
        "--min-count",
        type=float,
        metavar="N",
        help="test features with at least N counts; default: 5",
    )
    add(
        "--min-share",
        type=float,
        metavar="P",
        help="the fraction of samples that must reach --min-count; default: the smallest group's",
    )
    add("--genes", type=Path, metavar="FILE", help="a transcript-to-gene map")
    add(
        "--tag-counts",
        action="store_true",
        default=None,
        help="for 3' tag sequencing: do not correct genes for the lengths of their isoforms",
    )
    add("--design", metavar="FORMULA", help="default: '~condition'")
    add(
        "--contrast",
        action="append",
        nargs=VALUE_COUNTS["--contrast"],
        type=str.strip,
        metavar=("COLUMN", "B", "A"),
        help="B over A; may be repeated. Default: the design's last column, with its two levels "
        "in alphabetical order, or its trend if it is numeric",
    )
    add(
        "--interaction",
        action="append",
        nargs=VALUE_COUNTS["--interaction"],
        type=str.strip,
        metavar=("COLUMN", "B", "A", "OTHER", "D", "C"),
        help="(B over A in D) over (B over A in C); may be repeated",
    )
    add(
        "--strand",
        choices=["unstranded", "forward", "reverse"],
        help="the strandedness of FASTQ files, or the column of STAR's counts",
    )


def build_dataset(options: Namespace, base_dataset: Dataset | None = None) -> Dataset:
    """Build a dataset from `options`, which override the settings of `base_dataset`."""
    from spikebench.config.base import validate_section
    from spikebench.config.datasets import Dataset
    from spikebench.config.sweeps import merge_settings

    values = {key: value for key, value in vars(options).items() if value is not None}
    settings = {key: value for key, value in values.items() if key in Dataset.model_fields}
    library: dict[str, object] = {
        key: values[key] for key in ("strand", "min_aligned_fraction") if key in values
    }
    if lengths := values.get("fragment_length"):
        library["fragment_length"] = {"mean": lengths[0], "sd": lengths[1]}
    if thresholds := {key: values[key] for key in ("min_count", "min_share") if key in values}:
        settings["filter"] = thresholds
    if library:
        settings["library"] = library
    if base_dataset:
        settings = merge_settings(base_dataset.model_dump(exclude_unset=True), settings)
    return validate_section(Dataset, settings)
