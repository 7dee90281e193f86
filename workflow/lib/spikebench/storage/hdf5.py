"""Store the dataclasses that stages exchange in HDF5 files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from spikebench.core.count_data import Bootstraps, CountData
from spikebench.core.errors import InputError
from spikebench.io.files import write_atomically

FORMAT = 2
_MATRICES = ("counts", "lengths", "effective_lengths", "rate_totals", "gc_content")
_SCALARS = ("whole_table", "controls_from_data", "overdispersion_prior", "tpm_inflation")


@contextmanager
def create_file(path: Path) -> Iterator[h5py.File]:
    """Yield a new HDF5 file, which replaces `path` on success."""
    # Through a Python file, a full disk is an ordinary OSError rather than a crash on closing.
    with write_atomically(path) as partial, partial.open("w+b") as raw, h5py.File(raw, "w") as file:
        file.attrs["format"] = FORMAT
        yield file


def open_file(path: Path) -> h5py.File:
    """Open `path` for reading, after checking its format version."""
    file = h5py.File(path, locking=False)
    if file.attrs.get("format") != FORMAT:
        raise InputError(f"{path}: not written by this version of spikebench")
    return file


def write_counts(group: h5py.Group, data: CountData) -> None:
    """Write `data` and its bootstraps to `group`."""
    for name in _MATRICES:
        if (values := getattr(data, name)) is not None:
            group[name] = values
    _write_json(group, "features", data.features.tolist())
    _write_json(group, "removed_features", data.removed_features.tolist())
    _write_json(group, "spike_ins", list(data.spike_ins))
    _write_json(group, "samples", data.samples.to_dict("split"))
    _write_json(group, "controls", data.controls.to_dict("split"))
    _write_json(group, "flags", {name: getattr(data, name) for name in _SCALARS})
    _write_json(group, "notes", data.notes)
    if data.annotation is not None:
        _write_json(group, "annotation", data.annotation.to_dict("list"))
    if data.removed_annotation is not None:
        _write_json(group, "removed_annotation", data.removed_annotation.to_dict("list"))
    for sample, replicates in enumerate(data.bootstraps or ()):
        counts = replicates.counts
        chunks = (min(len(counts), 4096), counts.shape[1])
        group.create_dataset(
            f"bootstraps/{sample}/counts",
            data=counts,
            chunks=chunks,
            shuffle=True,
            compression="lzf",
        )
        group[f"bootstraps/{sample}/rate_totals"] = replicates.rate_totals


def read_counts(
    group: h5py.Group, bootstraps: bool = True, samples: list[str] | None = None
) -> CountData:
    """Read the counts in `group`: all samples, or those in `samples`."""
    all_samples = CountData(
        features=pd.Index(_read_json(group, "features"), dtype=str),
        samples=pd.DataFrame(**_read_json(group, "samples")),
        spike_ins=pd.Index(_read_json(group, "spike_ins"), dtype=str),
        controls=pd.DataFrame(**_read_json(group, "controls"), dtype=float),
        **_read_json(group, "flags"),
        notes=tuple(_read_json(group, "notes")),
        **{name: group[name][:] for name in _MATRICES if name in group},
    )
    if "removed_features" in group:  # Version 0.2.0 did not store them.
        removed = pd.Index(_read_json(group, "removed_features"), dtype=str)
        all_samples = replace(all_samples, removed_features=removed)
    if "annotation" in group:
        annotation = pd.DataFrame(_read_json(group, "annotation"), all_samples.features)
        all_samples = replace(all_samples, annotation=annotation)
    if "removed_annotation" in group:
        annotation = pd.DataFrame(
            _read_json(group, "removed_annotation"), all_samples.removed_features
        )
        all_samples = replace(all_samples, removed_annotation=annotation)
    data = all_samples.select_samples(samples) if samples else all_samples
    if not bootstraps or "bootstraps" not in group:
        return data
    stored = (
        group[f"bootstraps/{index}"]
        for index in all_samples.samples.index.get_indexer(data.samples.index)
    )
    replicates = tuple(
        Bootstraps(stored_group["counts"][:], stored_group["rate_totals"][:])
        for stored_group in stored
    )
    return replace(data, bootstraps=replicates)


def write_fields(group: h5py.Group, fields: dict[str, Any]) -> None:
    """Write the arrays of `fields` as datasets, and its other values as JSON."""
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    group.update(arrays)
    _write_json(
        group, "json", {name: value for name, value in fields.items() if name not in arrays}
    )


def read_fields(group: h5py.Group) -> dict[str, Any]:
    """Read the values that `write_fields` wrote."""
    return _read_json(group, "json") | {name: group[name][:] for name in group if name != "json"}


def _write_json(group: h5py.Group, name: str, value: object) -> None:
    group[name] = np.frombuffer(json.dumps(value).encode(), np.uint8)


def _read_json(group: h5py.Group, name: str) -> Any:
    return json.loads(group[name][:].tobytes())
