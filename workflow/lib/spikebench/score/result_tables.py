"""The result files of a real dataset, which are the same through every interface."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from spikebench.core.comparison import Comparison
from spikebench.core.result import Result
from spikebench.core.scale import Scale
from spikebench.io.file_names import to_file_name
from spikebench.io.tsv import write_matrix, write_tsv
from spikebench.methods.runner import Run
from spikebench.score.shift import tabulate_shift
from spikebench.stats.linear import fit_least_squares

FACTORS, NORMALIZED, COVERAGE, SHIFT = (
    Path(f"{name}.tsv")
    for name in ("size_factors", "normalized_counts", "coverage_scale_factors", "shift")
)


def get_method_path(method: str) -> Path:
    """Return the relative path of the table of `method`."""
    return Path(f"{to_file_name(method)}.tsv")


def list_contrast_directories(contrasts: Sequence[str]) -> list[Path]:
    """List each contrast's subdirectory. A single contrast uses the dataset's directory."""
    return [Path(to_file_name(name) if len(contrasts) > 1 else "") for name in contrasts]


def list_result_paths(contrasts: Sequence[str], methods: Iterable[str]) -> list[Path]:
    """List every path that `write_results` may write."""
    files = [SHIFT, FACTORS, *map(get_method_path, methods)]
    contrast_paths = [
        directory / file for directory in list_contrast_directories(contrasts) for file in files
    ]
    return list(dict.fromkeys([FACTORS, NORMALIZED, COVERAGE, *contrast_paths]))


def write_results(runs: Sequence[Run], directory: Path) -> None:
    """Write the tables of `runs`, the contrasts of one dataset, to `directory`."""
    factors = tabulate_size_factors(runs[0])
    write_tsv(factors.reset_index(), directory / FACTORS)
    if scale := next((scale for _, scale, _ in runs[0].iterate_successes()), None):
        data = runs[0].comparison.data
        normalized = normalize_counts(data.counts, scale).astype(np.float32)
        features = data.features.rename("target_id")
        write_matrix(pd.DataFrame(normalized, features, factors.index), directory / NORMALIZED)
        coverage_factors = pd.DataFrame({"scale_factor": 1 / scale.size_factors}, factors.index)
        write_tsv(coverage_factors.reset_index(), directory / COVERAGE)
    names = [run.comparison.design.name for run in runs]
    for run, subdirectory in zip(runs, list_contrast_directories(names), strict=True):
        write_tsv(tabulate_shift(run), directory / subdirectory / SHIFT)
        if len(runs) > 1:  # A normalization can depend on the contrast.
            write_tsv(tabulate_size_factors(run).reset_index(), directory / subdirectory / FACTORS)
        for method, scale, result in run.iterate_successes():
            table = tabulate_method_result(run.comparison, scale, result)
            write_tsv(table, directory / subdirectory / get_method_path(method.name))


def tabulate_size_factors(run: Run) -> pd.DataFrame:
    """Tabulate the size factors, shape (sample_count, normalization_count)."""
    columns = {label: scale.size_factors for label, scale in run.collect_scales().items()}
    return pd.DataFrame(columns, run.comparison.data.samples.index.rename("sample"))


def tabulate_method_result(comparison: Comparison, scale: Scale, result: Result) -> pd.DataFrame:
    """Tabulate `result`. An untested control gets its fold change from normalized counts."""
    data, design = comparison.data, comparison.design
    normalized = normalize_counts(data.counts, scale)
    table = result.to_frame(data.features)
    untested = ~data.is_endogenous & np.isnan(result.log2fc)
    logs = np.log2(normalized[untested] + 0.5)
    table.loc[untested, "log2fc"] = fit_least_squares(logs, design.matrix).coefficients[:, -1]
    descriptions = {"role": data.roles, "mean_count": normalized.mean(axis=1)}
    for name, members in zip(design.groups, (design.first, design.second), strict=True):
        descriptions[f"mean_count_{name}"] = normalized.mean(axis=1, where=members)
    position = table.columns.get_loc("relative_log2fc")
    parts = [table.iloc[:, :position], pd.DataFrame(descriptions), table.iloc[:, position:]]
    table = pd.concat(parts, axis=1)
    if data.annotation is None:
        return table
    return table.join(data.annotation.reset_index(drop=True), suffixes=("", "_input"))


def normalize_counts(counts: np.ndarray, scale: Scale) -> np.ndarray:
    """Divide the counts that `scale` tests by its factors."""
    return (counts if scale.counts is None else scale.counts) / scale.factors
