"""`spikebench run`, `spikebench clean` and `spikebench init`."""

import os
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spikebench.core.errors import InputError
from spikebench.core.installation import ROOT
from spikebench.io.files import translate_read_errors, write_text

if TYPE_CHECKING:
    from spikebench.config.root import Config

VERBOSITY_OPTIONS = (
    *("-q", "-p", "-n", "--quiet", "--verbose", "--printshellcmds", "--logger", "--debug"),
    *("--dry", "--list", "--lint", "--report", "--delete"),
)
"""With any of these, Snakemake's own output is shown."""
EXAMPLE: dict[str, Any] = {
    "replicates": 4,
    "changed_fraction": 0.1,
    "global_shift": 2,
    "batch_effect": {"fraction": 0.2, "sd": 0.2},
    "spike_ins": {"dosing_error": 0.05},
}


def add_commands(commands: Any) -> None:
    """Add `run`, `clean` and `init` to the subparsers `commands`."""
    commands.add_parser(
        "run", help="run the workflow in this directory; takes Snakemake's arguments"
    )
    parser = commands.add_parser("clean", help="list the results that have left the config")
    add_config_options(parser)
    parser.add_argument("--force", action="store_true", help="delete them")
    parser.set_defaults(command=run_clean)
    parser = commands.add_parser("init", help="write example data, configs and cluster profiles")
    parser.add_argument("directory", nargs="?", type=Path, default=Path(), metavar="DIR")
    parser.set_defaults(command=create_project)


def add_config_options(parser: ArgumentParser) -> None:
    """Add Snakemake's `--configfile` and `--config` to `parser`."""
    parser.add_argument("--configfile", type=Path, nargs="+", default=[], metavar="FILE")
    parser.add_argument(
        "--config", nargs="+", default=[], metavar="KEY=VALUE", help="as for `spikebench run`"
    )


def run_workflow(arguments: list[str]) -> int:
    """Run Snakemake with `arguments`, by default on all cores and with a progress bar."""
    from spikebench.config.reader import read_yaml
    from spikebench.io.cache import ensure_writable_cache_home

    def has_option(*options: str) -> bool:
        return any(word.startswith(options) for word in arguments)

    # Snakemake would say only that some config is not valid.
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    for path in parser.parse_known_args(arguments)[0].configfile:
        with translate_read_errors(path):
            text = path.read_text(encoding="utf-8")
        if path.suffix != ".json" and not read_yaml(path) and "{}" not in text:
            raise InputError(f"{path}: holds no settings")
    has_executor_option = has_option(
        "-c", "-j", "-e", "--cores", "--jobs", "--executor", "--profile"
    )
    if not (has_executor_option or "SNAKEMAKE_PROFILE" in os.environ):
        arguments = ["--cores=all", *arguments]
    if not has_option(*VERBOSITY_OPTIONS):
        arguments = ["--logger=spikebench", *arguments]
    ensure_writable_cache_home()
    return _run_snakemake([f"--snakefile={ROOT / 'workflow' / 'Snakefile'}", *arguments])


def _run_snakemake(arguments: list[str]) -> int:
    """Run Snakemake, without its default limit on the rate at which local jobs start.

    With a limit, every finished job adds a scheduler pass per second for the rest of the run, and
    a few hundred jobs keep a core busy. No option or profile can remove the limit.
    """
    from snakemake.cli import args_to_api, parse_args
    from snakemake.exceptions import print_exception
    from snakemake.settings.types import MaxJobsPerTimespan

    try:
        parser, options = parse_args(arguments)
        default_limit = MaxJobsPerTimespan.parse_choice(parser.get_default("max_jobs_per_timespan"))
        is_default = vars(options.max_jobs_per_timespan) == vars(default_limit)
        if is_default and options.executor in (None, "local"):
            options.max_jobs_per_timespan = None
        return 0 if args_to_api(options, parser) else 1
    except Exception as error:  # Snakemake formats its own errors.
        print_exception(error)
        return 1


def read_config(options: Namespace) -> Config:
    """Return the config that `spikebench run` builds from the same `add_config_options`."""
    from snakemake.cli import parse_config
    from snakemake.common.configfile import load_configfile
    from snakemake.utils import update_config

    from spikebench.config.reader import read_yaml, resolve_workflow_config

    raw_config: dict[str, Any] = {}
    for path in options.configfile:
        read_yaml(path)  # Snakemake would say only that some config is not valid.
        update_config(raw_config, load_configfile(path))
    if invalid := [entry for entry in options.config if "=" not in entry]:
        raise InputError(f"--config: expected KEY=VALUE, not '{invalid[0]}'")
    update_config(raw_config, parse_config(options.config))
    return resolve_workflow_config(raw_config, options.configfile)


def run_clean(options: Namespace) -> None:
    """List the results that have left the config, and delete them if `--force` is given."""
    from spikebench.dag.cleanup import clean_results
    from spikebench.dag.plan import WorkflowPlan

    config = read_config(options)
    paths = clean_results(WorkflowPlan(config), delete=options.force)
    for path in paths:
        print(path)
    if not paths:
        print(f"No results in {config.results} have left the config.", file=sys.stderr)
    elif options.force:
        print(f"Deleted {len(paths)} files.", file=sys.stderr)
    else:
        print(f"{len(paths)} files have left the config. --force deletes them.", file=sys.stderr)


def create_project(options: Namespace) -> None:
    """Write the example data, configs and profiles, except files that already exist."""
    writers: dict[Path, Callable[[Path], object]] = {}
    for source_directory, name in (
        (ROOT / "config", "config"),
        (ROOT / "workflow" / "profiles", "profiles"),
    ):
        for file in sorted(source_directory.rglob("*")):
            relative_path = file.relative_to(source_directory)
            if file.is_file() and not {"__pycache__", "default"} & set(relative_path.parts):
                writers[name / relative_path] = partial(shutil.copy, file)
    # The example's two tables go together: beside a user's table, either would mislead.
    if not any((options.directory / name).exists() for name in ("samples.csv", "counts.csv")):
        writers |= {
            Path(name): partial(write_text, text) for name, text in _simulate_example().items()
        }
    for path, write in writers.items():
        target = options.directory / path
        print("kept " if os.path.lexists(target) else "wrote", target)
        if not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            write(target)


def _simulate_example() -> dict[str, str]:
    """Return the tables of a two-batch experiment in which every transcript doubles per cell."""
    from spikebench.config.reference import Reference
    from spikebench.config.root import DEFAULT_SEED
    from spikebench.config.study import Setting
    from spikebench.reference.build import build_reference_table
    from spikebench.simulate.models import run_simulation

    table = build_reference_table(Reference(transcripts=6000), DEFAULT_SEED)
    setting = Setting(**EXAMPLE)
    experiment = run_simulation(table, setting, setting.library.fragment_length, DEFAULT_SEED)
    samples = experiment.samples[["condition", "batch"]].rename_axis("sample")
    return {
        "samples.csv": samples.to_csv(),
        "counts.csv": experiment.transcripts[samples.index].to_csv(),
    }
