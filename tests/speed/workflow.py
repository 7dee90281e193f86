"""Time whole runs on 2 cores, and each stage from its jobs' logs."""

import re
from collections import defaultdict

import yaml

from tests.speed.timing import Cost, Timing, time_spikebench

MANY_EXPERIMENTS_CONFIG = {
    "reference": {"transcripts": 20_000},
    "studies": {"many": {"engine": "counts", "experiments": 500, "changed_fraction": 0.2}},
    "methods": ["voom+tmm", "voom+median_ratio", "voom+spike_ratio"],
}
RUNS = {
    "small": ("the default study", {}),
    "large": ("500 experiments on counts", MANY_EXPERIMENTS_CONFIG),
}


def measure_stage(size, directory):
    def time_run(config, *arguments):
        (directory / "c.yaml").write_text(yaml.safe_dump(config))
        return time_spikebench(
            "run", "--cores", 2, *arguments, "--configfile", "c.yaml", cwd=directory
        )

    if size == "large":
        grid = {
            "reference": {"transcripts": 200_000},
            "studies": {"a": {"experiments": 1000, "engine": "classes", "bootstraps": 100}},
        }
        yield Timing(
            "a dry run of 1,000 full-size experiments", "workflow", time_run(grid, "--dry-run")
        )
    job, config = RUNS[size]
    yield Timing(job, "workflow", time_run(config))
    yield from summarize_logs(directory / "results/logs")


def summarize_logs(logs):
    """Yield the total seconds and the highest peak of each stage, and of each tool's tests."""
    stages = defaultdict(list)
    for log in sorted(logs.rglob("*.log")):
        costs = re.search(r"done in ([\d.]+) s; peak (\d+) MB", log.read_text()).groups()
        stage = log.relative_to(logs).parts[0].removesuffix(".log")
        if stage == "differential" or log.stem.startswith("calibration"):
            stage = log.stem.partition("-")[0]
        stages[stage].append(tuple(map(float, costs)))
    for stage, costs in stages.items():
        seconds, peaks = zip(*costs, strict=True)
        yield Timing(f"of which {stage}", "workflow", Cost(sum(seconds), sum(seconds), max(peaks)))
