"""Build the config that repeats an analysis."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spikebench.config.datasets import Dataset
from spikebench.config.methods import Custom, CustomMethod
from spikebench.core.estimates import Estimates
from spikebench.io.output_directory import OutputDirectory
from spikebench.io.tsv import write_matrix, write_tsv
from spikebench.methods.selection import Method

DATASET_NAME = "data"
COPIED_COUNTS, COPIED_SAMPLES = Path("inputs/counts.txt"), Path("inputs/samples.txt")


def build_analysis_config(
    dataset: Dataset, methods: Sequence[Method], custom: Custom, seed: int, output_directory: Path
) -> dict[str, Any]:
    """Build a config with absolute paths and explicit defaults, which no later version changes."""
    custom_settings = {
        kind: {name: _serialize_custom(method) for name, method in section.items()}
        for kind, section in custom
        if section
    }
    return {
        "seed": seed,
        "results": str(output_directory.resolve()),
        "datasets": {DATASET_NAME: _serialize_dataset(dataset)},
        "methods": [_serialize_method(method) for method in methods],
        **({"custom": custom_settings} if custom_settings else {}),
    }


def list_callable_methods(methods: Iterable[Method]) -> list[str]:
    """List the tests and normalizations that are Python objects, which no config can name."""
    specs = (spec for method in methods for spec in method.specs)
    return [spec.name for spec in specs if spec.custom and callable(spec.custom.function)]


def copy_inputs(
    estimates: Sequence[Estimates], samples: pd.DataFrame, dataset: Dataset, output: OutputDirectory
) -> Dataset:
    """Stage the in-memory counts and samples as files, and return the dataset that reads them."""
    features = pd.DataFrame({"target_id": estimates[0].features})
    if (annotation := estimates[0].annotation) is not None:
        features = features.join(annotation.reset_index(drop=True), suffixes=("", "_input"))
    counts = np.column_stack([sample.counts for sample in estimates])
    rows = pd.MultiIndex.from_frame(features)
    write_matrix(pd.DataFrame(counts, rows, samples.index), output.staging / COPIED_COUNTS)
    column = "sample"
    while column in samples:
        column += "_name"
    write_tsv(samples.reset_index(names=column), output.staging / COPIED_SAMPLES)
    directory = output.path.resolve()
    files = {"counts": directory / COPIED_COUNTS, "samples": directory / COPIED_SAMPLES}
    return dataset.model_copy(update=files | {"sample_column": column})


def _serialize_dataset(dataset: Dataset) -> dict[str, Any]:
    unused_keys = set() if dataset.fasta else {"fasta", "quantifier", "bootstraps"}
    settings = dataset.model_dump(exclude_none=True, exclude={"methods", "library", *unused_keys})
    # A strand that is not stated is read from the data.
    if library := dataset.library.model_dump(mode="json", exclude_unset=True):
        settings["library"] = library
    if dataset.path:
        settings["path"] = Path(dataset.path).expanduser()
    if dataset.fastq:
        settings["fastq"] = [Path(pattern).expanduser() for pattern in dataset.fastq]
    return _serialize_value(settings)


def _serialize_custom(method: CustomMethod) -> dict[str, Any]:
    settings = method.model_dump(mode="json", exclude_none=True)
    if method.file and "{examples}" not in settings["function"]:
        settings["function"] = f"{method.file.absolute()}:{settings['function'].rpartition(':')[2]}"
    if method.command:
        settings["command"] = [Path(word) if _is_file(word) else word for word in method.command]
    return _serialize_value(settings | {"depends_on": method.depends_on})


def _is_file(word: str) -> bool:
    """Return whether the command argument `word` has a dot or a slash, and is an existing file."""
    # Path.is_file would raise for a word that is too long to be a name, such as inline code.
    return ("." in word or "/" in word) and os.path.isfile(word)  # noqa: PTH113


def _serialize_method(method: Method) -> str | dict[str, Any]:
    test, normalization = method.test.name, method.normalization.name
    is_plain = not (method.options or any(spec.custom for spec in method.specs))
    if is_plain and method.name == f"{test}+{normalization}":
        return method.name
    options = _serialize_value(method.options)
    return {"name": method.name, "test": test, "normalization": normalization, "options": options}


def _serialize_value(value: Any) -> Any:
    """Convert `value` to YAML's plain types, with each path absolute."""
    if isinstance(value, dict):
        return {key: _serialize_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_serialize_value(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Path):
        return str(value.absolute())
    return value if isinstance(value, str | float | int | None) else repr(value)
