"""The comparisons of one job, in an HDF5 file. Several may share their counts."""

import logging
from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import h5py

from spikebench.core.comparison import Comparison
from spikebench.core.count_data import CountData
from spikebench.core.data_properties import DataProperties
from spikebench.core.design import Design
from spikebench.storage import hdf5

log = logging.getLogger(__name__)


def write_comparison(
    file: h5py.File, comparison: Comparison, shared: CountData | None = None
) -> None:
    """Write `comparison`. `shared` holds its counts and those of others, and is stored once."""
    source = "shared" if shared else comparison.name
    if f"counts/{source}" not in file:
        hdf5.write_counts(file.create_group(f"counts/{source}"), shared or comparison.data)
    if "comparisons" not in file:
        file.create_group("comparisons", track_order=True)
    group = file["comparisons"].create_group(comparison.name)
    metadata = {
        field.name: getattr(comparison, field.name)
        for field in fields(comparison)
        if field.name not in ("data", "design")
    }
    metadata |= {"source": source, "samples": list(comparison.data.samples.index)}
    if shared:
        metadata["rows"] = shared.features.isin(comparison.data.features)
    hdf5.write_fields(group.create_group("about"), metadata)
    hdf5.write_fields(group.create_group("design"), asdict(comparison.design))


def write_available(file: h5py.File, available: DataProperties) -> None:
    """Write the properties of the data that decide which methods can run."""
    hdf5.write_fields(file.create_group("available"), asdict(available))


def read_comparisons(path: Path | str, bootstraps: bool = False) -> Iterator[Comparison]:
    """Yield the stored comparisons one at a time, since each may be large."""
    with hdf5.open_file(Path(path)) as file:
        for name, group in file["comparisons"].items():
            log.info("comparison %s", name)
            metadata = hdf5.read_fields(group["about"])
            design = hdf5.read_fields(group["design"])
            data = hdf5.read_counts(
                file[f"counts/{metadata.pop('source')}"], bootstraps, metadata.pop("samples")
            )
            if "rows" in metadata:
                data = data.select_features(metadata.pop("rows"))
            design_fields: dict[str, Any] = {
                key: tuple(value) if isinstance(value, list) else value
                for key, value in design.items()
            }
            yield Comparison(data=data, design=Design(**design_fields), **metadata)
            del data
