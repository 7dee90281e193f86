"""The `spikebench export` command."""

import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from spikebench.cli.workflow import add_config_options, read_config
from spikebench.core.errors import InputError


def add_commands(commands: Any) -> None:
    """Add the subcommand `export`."""
    parser = commands.add_parser("export", help="write simulated experiments for another tool")
    add_config_options(parser)
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="DIRECTORY",
        help="the output directory, for STUDY/N/*.tsv",
    )
    parser.add_argument("--cores", metavar="N", help="as for `spikebench run`")
    parser.set_defaults(command=export_studies)


def export_studies(options: Namespace) -> int:
    """Write the config's simulated experiments to `options.out`, and return the exit code.

    The workflow simulates and quantifies them, so that the run that scores the tool reuses both.
    """
    from spikebench.dag.plan import WorkflowPlan
    from spikebench.io.output_directory import open_output_directory
    from spikebench.methods.selection import select_study_methods
    from spikebench.pipelines import export

    plan = WorkflowPlan(read_config(options))
    output_directory = options.out.expanduser()
    if not plan.chunks:
        raise InputError("the config has no simulated study to export")
    if output_directory.resolve() == plan.results.resolve():
        raise InputError(f"--out {options.out} is the config's `results`; give another directory")
    chunk_files = {
        path: (plan.results / "simulate" / path, plan.results / "quantify" / f"{path}.h5")
        for path in plan.chunks
    }
    planned_names = [
        export.get_experiment_directory(chunk.study, str(experiment.number)) / name
        for chunk in plan.chunks.values()
        for experiment in chunk.experiments
        for name in export.FILE_NAMES
    ]
    with open_output_directory(output_directory, export.WRITER, planned_names) as output:
        _run_workflow([comparisons for _, comparisons in chunk_files.values()], options)
        for path, chunk in plan.chunks.items():
            methods = select_study_methods(plan.config, chunk.study)
            export.export_chunk(chunk.study, *chunk_files[path], methods, output.staging)
    experiment_count = len(planned_names) // len(export.FILE_NAMES)
    print(f"Wrote {experiment_count:,} experiment{'s' * (experiment_count > 1)} to {options.out}")
    return 0


def _run_workflow(targets: list[Path], options: Namespace) -> None:
    """Build `targets` in a subprocess, since Snakemake exits and installs signal handlers."""
    command: list[str | Path] = [sys.executable, "-m", "spikebench", "run", *targets]
    for option in ("configfile", "config"):
        if values := getattr(options, option):
            command += [f"--{option}", *values]
    if options.cores:
        command += ["--cores", options.cores]
    if exit_code := subprocess.run(command).returncode:
        sys.exit(exit_code)  # The workflow has printed the cause.
