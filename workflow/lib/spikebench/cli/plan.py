"""The `spikebench plan` command."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from spikebench.cli.dataset_options import add_dataset_options, build_dataset, format_command_line

GOAL_OPTIONS = {
    "fold_change": (float, "FOLD", "the fold change of individual genes to detect; default: 2"),
    "shift": (float, "FOLD", "the fold change of total RNA per cell to detect; default: 1.5"),
    "power": (float, "P", "the target sensitivity, and power for the shift; default: 0.8"),
    "dosing_error": (
        float,
        "SD",
        "the standard deviation of the spike-in dose; default: the pilot's, or 0.1",
    ),
    "seed": (int, "N", "the seed of the simulations"),
}


def add_command(commands: Any) -> None:
    """Register `plan` with the subparsers `commands`."""
    parser = commands.add_parser("plan", help="choose replicates, depth and spike-in from a pilot")
    add_dataset_options(parser)
    for name, (value_type, metavar, help_text) in GOAL_OPTIONS.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=value_type, metavar=metavar, help=help_text
        )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="the output directory"
    )
    parser.set_defaults(command=plan_experiment)


def plan_experiment(options: Namespace) -> None:
    """Plan an experiment from the pilot dataset in `options`, and write the plan to `--out`."""
    from spikebench.config.base import validate_section
    from spikebench.config.goals import Goals
    from spikebench.pipelines.analysis import REPORT_FILE
    from spikebench.pipelines.plan_of_files import plan_files

    raw_goals = {
        name: value for name in GOAL_OPTIONS if (value := getattr(options, name)) is not None
    }
    output_directory = options.out.expanduser()
    plan_files(
        build_dataset(options),
        validate_section(Goals, raw_goals),
        output_directory,
        command=format_command_line(options),
        announce=partial(print, flush=True),
        progress=sys.stderr.isatty(),
    )
    print(f"\nPlan: {output_directory / REPORT_FILE}")
