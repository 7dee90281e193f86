"""Convert true counts to the comparisons that methods receive."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from spikebench.config.tasks import QuantificationTask
from spikebench.core.comparison import Comparison
from spikebench.quantify.engines import compute_estimates
from spikebench.quantify.simulated import build_simulated_comparison
from spikebench.simulate.experiment import Experiment
from spikebench.storage import hdf5
from spikebench.storage.comparisons import write_comparison


def quantify_experiment(
    reference: pd.DataFrame,
    experiment: Experiment,
    task: QuantificationTask,
    sources: Sequence[Path],
) -> Comparison:
    """Estimate and filter the counts of `experiment`.

    `sources` holds the calibration, or the output directories of the quantifier's jobs.
    """
    name, setting = str(task.number), task.setting
    if setting.has_reads:
        sources = [source / name for source in sources]
    estimates = compute_estimates(experiment, setting, task.seed, reference, sources)
    return build_simulated_comparison(name, experiment, estimates, setting, task.seed)


def quantify_chunk(
    reference_path: Path,
    simulated: Path,
    tasks: Iterable[QuantificationTask],
    sources: Sequence[Path],
    output: Path,
) -> None:
    """Quantify the experiments in `simulated`, and save them in the HDF5 file `output`."""
    reference = pd.read_parquet(reference_path)
    with hdf5.create_file(output) as file:
        for task in tasks:
            experiment = Experiment.load(simulated / str(task.number))
            write_comparison(file, quantify_experiment(reference, experiment, task, sources))
