"""Simulate true counts from a reference."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from spikebench.config.tasks import SimulationTask
from spikebench.io.files import write_directory_atomically
from spikebench.simulate.experiment import Experiment
from spikebench.simulate.models import run_simulation


def simulate_experiment(reference: pd.DataFrame, task: SimulationTask) -> Experiment:
    """Simulate one experiment, up to its true counts."""
    return run_simulation(reference, task.simulation, task.fragment_length, task.seed)


def simulate_chunk(reference_path: Path, tasks: Iterable[SimulationTask], output: Path) -> None:
    """Simulate the experiment of each task, and save them in the directory `output`."""
    reference = pd.read_parquet(reference_path)
    with write_directory_atomically(output) as directory:
        for task in tasks:
            simulate_experiment(reference, task).save(directory / str(task.number))
