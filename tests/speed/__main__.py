"""Time every stage against its peer: `python -m tests.speed [--size small|large] [STAGE ...]`."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

STAGES = (
    *("reads", "read_checks", "engines", "methods", "python_peers"),
    *("analyze", "studies", "workflow", "paper"),
)
COLUMNS = (
    "Job",
    "Interface",
    "CPU s",
    "Wall s",
    "Peak MB",
    "Peer",
    "Peer s",
    "CPU ratio",
    "Wall ratio",
)


def format_cells(timing):
    cost, peer_cost = timing.cost, timing.peer_cost
    cells = [timing.job, timing.interface, f"{cost.cpu:.3g}", f"{cost.wall:.3g}"]
    cells.append(f"{cost.peak_mb:.0f}" if cost.peak_mb else "")
    if peer_cost is None:
        return [*cells, "", "", "", ""]
    ratios = peer_cost.cpu / cost.cpu, peer_cost.wall / cost.wall
    return [*cells, timing.peer, f"{peer_cost.wall:.3g}", *(f"{ratio:.1f}" for ratio in ratios)]


def print_row(cells):
    print("|", " | ".join(cells), "|", flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("stages", nargs="*", default=STAGES, help=", ".join(STAGES))
parser.add_argument("--size", choices=["small", "large"], action="append")
options = parser.parse_args()
os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")

print_row(COLUMNS)
print_row(["---"] * len(COLUMNS))
for stage in options.stages:
    module = import_module(f"tests.speed.{stage}")
    for size in options.size or ["small", "large"]:
        with tempfile.TemporaryDirectory() as directory:
            for timing in module.measure_stage(size, Path(directory)):
                print_row(format_cells(timing))
