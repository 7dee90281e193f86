"""Record what an analysis of real data did, for its methods paragraph and its feature search."""

from collections.abc import Iterator
from enum import StrEnum, auto

import numpy as np
import pandas as pd

from spikebench.core.count_data import CountData
from spikebench.core.scale import Scale
from spikebench.io.tables import find_column
from spikebench.methods.runner import Run
from spikebench.methods.selection import Method
from spikebench.score.result_tables import normalize_counts
from spikebench.score.shift import select_leading_method
from spikebench.score.tables import TablePart

NAME_COLUMNS = "gene_name", "symbol", "gene_symbol", "external_gene_name", "name", "gene"
MAX_COUNT_CELLS = 1_000_000
"""The report keeps the counts of the most significant features that fit in this many cells."""


class Adjustment(StrEnum):
    """How a method's q-values were computed."""

    BENJAMINI_HOCHBERG = auto()
    INDEPENDENT_FILTERING = auto()
    MONTE_CARLO = auto()
    OVERLAP = auto()
    CUSTOM = auto()


def record_analysis(run: Run) -> Iterator[TablePart]:
    """Yield the tables `data_record`, `method_records`, `features` and `sample_counts`."""
    data, seed = run.comparison.data, run.comparison.seed
    dose_column = find_column(data.samples, "spike_in_amount")
    has_doses = dose_column and data.is_spike_in[data.control_rows].any()
    record = {
        "control_ids": list(data.controls.index),
        "doses": list(data.samples[dose_column]) if has_doses else [],
        "is_length_scaled": any("lengthScaledTPM" in note for note in data.notes),
        "is_whole_table": data.whole_table,
    }
    yield "data_record", pd.DataFrame([record])
    rows = [record_method(method, scale, seed) for method, scale, _ in run.iterate_successes()]
    yield "method_records", pd.DataFrame(rows)
    yield from _record_features(run)


def get_feature_names(annotation: pd.DataFrame | None) -> pd.api.extensions.ExtensionArray | str:
    """Return the gene names in `annotation`, or an empty string if it has none."""
    if annotation is not None and (column := find_column(annotation, *NAME_COLUMNS)):
        return annotation[column].fillna("").array
    return ""


def record_method(method: Method, scale: Scale, seed: int) -> dict[str, object]:
    """Return the row of `method_records`: each step with its options, and the adjustment."""
    record: dict[str, object] = {"method": method.name}
    steps = {"normalization": method.normalization_step, "test": method.test_step}
    for role, step in steps.items():
        record[role] = step.spec.name
        record[f"{role}_options"] = ", ".join(f"{k} = {v}" for k, v in step.options.items())
        record[f"{role}_description"] = step.spec.description
    is_random = any("seed" in step.function.parameters for step in steps.values())
    return record | {
        "seed": str(seed) if is_random else "",
        "adjustment": _identify_adjustment(method, scale).value,
        "excluded_samples": str(scale.notes.get("failed_controls", "")),
        "denominator": str(scale.notes.get("denominator", "")),
    }


def _identify_adjustment(method: Method, scale: Scale) -> Adjustment:
    test = method.test
    if test.draws_shift:
        return Adjustment.OVERLAP if test.statistic == "overlap" else Adjustment.MONTE_CARLO
    if test.name == "deseq2" and method.test_step.options.get("independent_filter", True):
        return Adjustment.INDEPENDENT_FILTERING
    return Adjustment.CUSTOM if test.custom and not scale.shift else Adjustment.BENJAMINI_HOCHBERG


def _record_features(run: Run) -> Iterator[TablePart]:
    """Yield the tested and then the filtered features, and the leading method's counts."""
    data, leader = run.comparison.data, select_leading_method(run)
    for method, scale, result in run.iterate_successes():
        if method is leader:
            qvalues = np.fmin(result.qvalue, result.extras["relative_qvalue"])
            order = np.argsort(np.where(data.is_endogenous, qvalues, -1), kind="stable")
            has_counts = np.zeros(len(order), bool)
            has_counts[order[: MAX_COUNT_CELLS // len(data.samples)]] = True
            counts = normalize_counts(data.counts, scale)[has_counts].astype(np.float32)
            columns = {"sample": data.samples.index, "normalized_counts": list(counts.T.copy())}
            yield "sample_counts", pd.DataFrame(columns).assign(method=method.name)
            yield "features", _list_features(data, has_counts)


def _list_features(data: CountData, has_counts: np.ndarray) -> pd.DataFrame:
    tested = {"target_id": data.features, "name": get_feature_names(data.annotation)}
    filtered = {
        "target_id": data.removed_features,
        "name": get_feature_names(data.removed_annotation),
    }
    parts = [
        pd.DataFrame(tested).assign(is_tested=True, has_counts=has_counts),
        pd.DataFrame(filtered).assign(is_tested=False, has_counts=False),
    ]
    return pd.concat(parts, ignore_index=True)
