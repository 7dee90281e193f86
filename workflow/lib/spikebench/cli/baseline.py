"""The command `spikebench baseline`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from spikebench.cli.dataset_options import add_dataset_options, build_dataset
from spikebench.core.errors import InputError


def add_command(commands: Any) -> None:
    """Add the subcommand `baseline` to `commands`."""
    parser = commands.add_parser("baseline", help="fit abundances and dispersions to simulate from")
    add_dataset_options(parser)
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="FILE.tsv",
        help="a config that uses it is written beside it, as FILE.yaml",
    )
    parser.set_defaults(command=run_baseline)


def run_baseline(options: Namespace) -> None:
    """Fit a baseline, and write its table and a config that simulates from it."""
    from spikebench.datasets.baseline import build_baseline
    from spikebench.datasets.comparisons import read_samples_and_check_files
    from spikebench.io.files import write_text
    from spikebench.io.output_directory import open_output_directory
    from spikebench.pipelines.analysis_of_files import list_input_files
    from spikebench.reference.baseline_config import describe_spike_ins, format_baseline_config

    table_path, dataset = options.out.expanduser(), build_dataset(options)
    if table_path.is_dir() or table_path.suffix == ".yaml":
        raise InputError(f"--out {table_path}: name the table to write, such as baseline.tsv")
    config_path = table_path.with_suffix(".yaml")
    inputs = list_input_files(dataset, read_samples_and_check_files(dataset))
    writer = f"baseline {table_path.name}"
    with open_output_directory(table_path.parent, writer, [table_path.name], inputs) as output:
        fitted = build_baseline(dataset)
        fitted.write_table(output.staging / table_path.name)
        print(fitted.origin, describe_spike_ins(fitted), sep="\n")
        config_text = format_baseline_config(fitted, table_path)
        try:
            output.check_replaceable([config_path.name])
        except InputError:  # The user created or edited the config.
            print(f"Wrote {table_path}, and kept {config_path}. The data suggest:\n{config_text}")
        else:
            write_text(config_text, output.staging / config_path.name)
            print(
                f"Wrote {table_path}. Simulate from it with: "
                f"spikebench run --configfile {config_path}"
            )
