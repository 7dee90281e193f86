"""The error and the run time of each method, as JSON."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from spikebench.methods.runner import Outcome


def save_outcomes[Value](path: Path, outcomes: Mapping[str, Outcome[Value]]) -> None:
    """Write errors and run times, apart from the results, since the times are not reproducible."""
    runs = {
        name: {"error": outcome.error, "seconds": outcome.seconds}
        for name, outcome in outcomes.items()
    }
    path.write_text(json.dumps(runs, indent=1))


def load_outcomes[Value](
    path: Path, load_value: Callable[[str], Value]
) -> dict[str, Outcome[Value]]:
    """Read the outcomes, and call `load_value` with the name of each that succeeded."""
    runs = json.loads(path.read_text())
    return {
        name: Outcome(None if run["error"] else load_value(name), **run)
        for name, run in runs.items()
    }
