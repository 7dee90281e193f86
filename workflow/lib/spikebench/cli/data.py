"""The commands that take a user's dataset."""

from typing import Any

from spikebench.cli import analyze, baseline, plan


def add_commands(commands: Any) -> None:
    """Register `analyze`, `plan` and `baseline` with the subparsers `commands`."""
    for module in (analyze, plan, baseline):
        module.add_command(commands)
