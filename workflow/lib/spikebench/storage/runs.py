"""Read runs back from the files of the jobs that wrote them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from spikebench.core.data_properties import DataProperties
from spikebench.methods.runner import Run
from spikebench.methods.selection import Method, MethodList
from spikebench.storage import hdf5
from spikebench.storage.comparisons import read_comparisons
from spikebench.storage.results import load_results
from spikebench.storage.scales import load_scales


def select_runnable_methods(path: Path | str, methods: Mapping[str, Any]) -> list[Method]:
    """Return the `methods`, a serialized `MethodList`, that can run on the data in `path`."""
    with hdf5.open_file(Path(path)) as file:
        stored = hdf5.read_fields(file["available"]) if "available" in file else {"truth": True}
    return MethodList(**methods).resolve(DataProperties(**stored))


def read_runs(
    comparisons: str, methods: Mapping[str, Any], results: Sequence[str], bootstraps: bool = False
) -> Iterator[Run]:
    """Yield the run of each comparison. `results` holds the directory of each group of methods."""
    runnable_methods = select_runnable_methods(comparisons, methods)
    for comparison in read_comparisons(comparisons, bootstraps):
        yield Run(
            comparison,
            runnable_methods,
            load_scales(results, comparison.name),
            load_results(results, comparison.name),
        )
