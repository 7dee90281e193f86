"""Timing helpers. Each stage's module yields `Timing`s from `measure_stage(size, directory)`."""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass

# This runs in a small process, because a child's peak memory is at least its parent's size.
RUSAGE_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    cpu: float
    """Seconds, children included."""
    wall: float
    peak_mb: float | None = None


@dataclass(frozen=True)
class Timing:
    job: str
    interface: str
    """Python, command line or workflow."""
    cost: Cost
    peer: str | None = None
    peer_cost: Cost | None = None


def select_median(costs):
    """Return the one of `costs` that has the median wall time."""
    return sorted(costs, key=lambda cost: cost.wall)[len(costs) // 2]


def time_call(function):
    """Return the cost of one call in this process, including any compilation that it triggers."""
    cpu = sum(os.times()[2:4]) + time.process_time()
    wall = time.perf_counter()
    function()
    return Cost(sum(os.times()[2:4]) + time.process_time() - cpu, time.perf_counter() - wall)


def time_command(command, **options):
    """Return the cost of a command, with the peak memory of its largest process."""
    start = time.perf_counter()
    arguments = [sys.executable, "-S", "-c", RUSAGE_SCRIPT, *map(str, command)]
    cpu, peak = map(float, subprocess.check_output(arguments, **options).split())
    return Cost(cpu, time.perf_counter() - start, peak / 1024)


def time_in_r(*arguments):
    """Return the CPU seconds that an R script prints last, or None without R or its packages."""
    if not shutil.which("Rscript"):
        return None
    process = subprocess.run(["Rscript", *map(str, arguments)], capture_output=True, text=True)
    return None if process.returncode else Cost(*[float(process.stdout.split()[-1])] * 2)


def time_spikebench(*arguments, **options):
    """Time the command with its default threads, not the one thread of this process."""
    environment = options.get("env", os.environ).items()
    options["env"] = {name: value for name, value in environment if "NUM_THREADS" not in name}
    return time_command([sys.executable, "-m", "spikebench", *arguments], **options)
