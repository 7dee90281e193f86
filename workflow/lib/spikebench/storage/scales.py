"""Store one job's scales: an HDF5 file for each comparison, and each outcome."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path

from spikebench.core.scale import Scale, Shift
from spikebench.io.file_names import to_file_name
from spikebench.methods.runner import Outcome
from spikebench.storage import hdf5
from spikebench.storage.outcomes import load_outcomes, save_outcomes


def save_scales(directory: Path, comparison: str, scales: Mapping[str, Outcome[Scale]]) -> None:
    """Write the scale of each normalization that succeeded on `comparison`, and all outcomes."""
    with hdf5.create_file(directory / f"{comparison}.h5") as file:
        for key, outcome in scales.items():
            if outcome.value:
                hdf5.write_fields(file.create_group(to_file_name(key)), asdict(outcome.value))
    save_outcomes(directory / f"{comparison}.runs.json", scales)


def load_scales(directories: Iterable[Path | str], comparison: str) -> dict[str, Outcome[Scale]]:
    """Read the outcomes of `comparison` from `directories`, by the key of the normalization."""
    return {
        key: outcome
        for directory in directories
        for key, outcome in _load_job_scales(Path(directory), comparison).items()
    }


def _load_job_scales(directory: Path, comparison: str) -> dict[str, Outcome[Scale]]:
    """Read the outcomes of `comparison` from one job's `directory`, by normalization key."""
    with hdf5.open_file(directory / f"{comparison}.h5") as file:

        def load_scale(key: str) -> Scale:
            fields = hdf5.read_fields(file[to_file_name(key)])
            shift = fields.pop("shift")
            return Scale(**fields, shift=shift and Shift(**shift))

        return load_outcomes(directory / f"{comparison}.runs.json", load_scale)
