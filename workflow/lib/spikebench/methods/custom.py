"""Exchange data with methods from other tools: their input files, and the table that they write."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spikebench.config.methods import PLACEHOLDER, CustomMethod
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.errors import InputError, MethodError
from spikebench.core.installation import EXAMPLES
from spikebench.core.scale import Scale
from spikebench.io.files import create_scratch_directory
from spikebench.io.tables import Table, read_table
from spikebench.methods.specs import MethodSpec, Test
from spikebench.runtime.processes import run_command


def create_file_function(spec: MethodSpec) -> Callable[..., Table]:
    """Wrap a `command` or a `table` in a function that has the signature of a method."""
    method = spec.custom
    assert method

    def run_test(
        data: CountData, design: Design, scale: Scale | None, seed: int, **options: Any
    ) -> Table:
        return _run_command(method, data, design, scale, seed, options)

    def run_normalization(data: CountData, design: Design, seed: int, **options: Any) -> Table:
        return _run_command(method, data, design, None, seed, options)

    def import_table(data: CountData, design: Design, scale: Scale, *, table_path: Path) -> Table:
        return read_table(table_path)

    if method.table:
        return import_table
    return run_test if isinstance(spec, Test) else run_normalization


def _run_command(
    method: CustomMethod,
    data: CountData,
    design: Design,
    scale: Scale | None,
    seed: int,
    options: dict[str, Any],
) -> Table:
    """Write the input tables to a scratch directory, run `method.command`, and read its output."""
    assert method.command
    if scale and scale.feature_factors is not None and "factors" not in method.placeholders:
        raise MethodError(
            "the normalization has factors for each feature, and the command lacks {factors}"
        )
    builders = get_table_builders(data, design, scale)
    with create_scratch_directory() as directory:
        paths = {name: directory / f"{name}.tsv" for name in [*builders, "out"]}
        for name in method.placeholders & builders.keys():
            builders[name]().to_csv(paths[name], sep="\t")
        (directory / "options.json").write_text(json.dumps(options), encoding="utf-8")
        values = paths | {
            "options": directory / "options.json",
            "seed": seed % 2**31,  # R's seeds are 32-bit.
            "python": sys.executable,
            "examples": EXAMPLES,
        }
        substitute = partial(PLACEHOLDER.sub, lambda match: str(values[match[1]]))
        run_command([substitute(word) for word in method.command], method.timeout)
        return _read_output(paths["out"])


def get_table_builders(
    data: CountData, design: Design, scale: Scale | None = None
) -> dict[str, Callable[[], pd.DataFrame]]:
    """Return a function for each placeholder's table, so that only those in use are built."""
    samples = data.samples.index.rename("sample")
    features = data.features.rename("target_id")
    label_matrix = partial(pd.DataFrame, index=features, columns=samples)
    columns = [f"x{index}" for index in range(design.matrix.shape[1] - 1)]

    def build_lengths() -> pd.DataFrame:
        if data.effective_lengths is None:
            raise MethodError("{lengths} needs effective lengths, which a plain count table lacks")
        return label_matrix(data.effective_lengths)

    def build_bootstraps() -> pd.DataFrame:
        assert data.bootstraps
        names = [
            f"{sample}:{index + 1}"
            for sample, replicates in zip(samples, data.bootstraps, strict=True)
            for index in range(replicates.counts.shape[1])
        ]
        matrices = [replicates.counts for replicates in data.bootstraps]
        return label_matrix(np.hstack(matrices), columns=names)

    builders = {
        "counts": lambda: label_matrix(data.rounded_counts.astype(int)),
        "estimates": lambda: label_matrix(data.counts),
        "tpm": lambda: label_matrix(data.tpm),
        "lengths": build_lengths,
        "bootstraps": build_bootstraps,
        "features": lambda: pd.DataFrame(
            {"role": data.roles, "length": data.lengths, "gc_content": data.gc_content}, features
        ),
        "samples": lambda: data.samples.set_axis(samples),
        "design": lambda: pd.DataFrame(design.matrix, samples, [*columns, "tested"]),
        "controls": lambda: data.controls.reindex(columns=samples).rename_axis("target_id"),
    }
    if scale:
        builders |= {
            "size_factors": lambda: pd.DataFrame({"size_factor": scale.size_factors}, samples),
            "factors": lambda: label_matrix(np.broadcast_to(scale.factors, data.counts.shape)),
        }
    return builders


def _read_output(path: Path) -> Table:
    if not path.exists():
        raise MethodError("the command wrote nothing to {out}")
    try:
        return read_table(path)
    except InputError as error:
        raise MethodError(str(error).replace(str(path), "{out}")) from None
