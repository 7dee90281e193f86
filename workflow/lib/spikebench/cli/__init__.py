"""The `spikebench` command. Each subcommand imports what it needs only when it runs."""

import argparse
import logging
import sys
from collections.abc import Sequence

from spikebench import __version__
from spikebench.cli import data, export, reads, workflow
from spikebench.cli.dataset_options import escape_levels
from spikebench.core.errors import SpikebenchError, format_error_line
from spikebench.runtime.garbage_collection import reduce_garbage_collection
from spikebench.runtime.signals import handle_stop_signals


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the subcommand in `arguments`, by default `sys.argv`, and return the exit code."""
    reduce_garbage_collection()
    argv = list(sys.argv[1:] if arguments is None else arguments)
    parser = argparse.ArgumentParser(
        "spikebench", description="RNA-seq normalizations and tests, against known copies per cell."
    )
    parser.add_argument("--version", action="version", version=f"spikebench {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (workflow, export, reads, data):
        module.add_commands(commands)
    try:
        if argv[:1] == ["run"]:
            return workflow.run_workflow(argv[1:])
        logging.basicConfig(format="%(message)s")
        logging.getLogger("spikebench").setLevel(logging.INFO)
        options = parser.parse_args(escape_levels(argv), argparse.Namespace(argv=argv))
        with handle_stop_signals():
            return options.command(options) or 0
    except (SpikebenchError, OSError, MemoryError) as error:
        print(f"spikebench: {format_error_line(error)}", file=sys.stderr)
        return 1
