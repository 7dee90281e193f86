"""Encode the tables that a page's scripts search, column by column."""

from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd

from spikebench.report.grouping import split_table
from spikebench.report.text.datasets import DatasetFindings
from spikebench.report.text.formatting import format_setting
from spikebench.report.text.verdict import get_overview
from spikebench.score.result_tables import get_method_path
from spikebench.score.summary import SETTING_COLUMNS, SIGNED_MEASURES
from spikebench.score.verdict import Advice

MAX_FEATURE_ROWS = 400_000
"""A page's rows over all contrasts and methods. Beyond it, each table keeps its lowest q-values."""
MAX_DIFFERENCE_ROWS = 200_000
RELATIVE_ADVICE = Advice.PREFER_RELATIVE_COLUMNS, Advice.ONLY_RELATIVE_COLUMNS
FEATURE_COLUMNS = "mean_count", "log2fc", "qvalue", "relative_log2fc", "relative_qvalue"


def encode_floats(values: Any) -> str:
    """Encode an array as base64 of little-endian float32, in row-major order."""
    return b64encode(np.asarray(values, "<f4").tobytes()).decode()


def encode_features(dataset: DatasetFindings, max_rows: int) -> dict[str, Any]:
    """Encode a dataset's features, their counts, and up to `max_rows` rows of each result table."""
    features, counts = dataset.tables["features"], dataset.tables["sample_counts"]
    contrasts = []
    for contrast in dataset.contrasts:
        overview = get_overview(contrast.tables)
        methods = split_table(contrast.tables.get("changes"), "method")
        results = [
            {"method": method, "file": str(contrast.directory / get_method_path(method))}
            | _encode_results(methods[method], max_rows)
            for method in sorted(methods, key=overview["table"].__ne__)
        ]
        contrasts.append({"results": results, "isRelative": overview["advice"] in RELATIVE_ADVICE})
    return {
        "ids": features["target_id"].tolist(),
        "names": features["name"].tolist() if (features["name"] != "").any() else None,
        "testedCount": int(features["is_tested"].sum()),
        "contrasts": contrasts,
        "samples": counts["sample"].tolist(),
        "groups": dataset.tables["samples"]["group"].tolist(),
        "countMethod": counts["method"].iloc[0],
        "countRows": encode_floats(np.flatnonzero(features["has_counts"])),
        "counts": encode_floats(np.stack(counts["normalized_counts"])),
    }


def _encode_results(changes: pd.DataFrame, max_rows: int) -> dict[str, str]:
    """Encode q-values as logarithms, since they can be below the range of float32."""
    columns = {name: changes[name].to_numpy() for name in FEATURE_COLUMNS}
    rows = np.arange(len(changes))
    if len(rows) > max_rows:
        rows = np.argsort(np.fmin(columns["qvalue"], columns["relative_qvalue"]))[:max_rows]
    with np.errstate(divide="ignore"):
        columns |= {name: np.log10(columns[name]) for name in ("qvalue", "relative_qvalue")}
    columns["role"] = (changes["role"] == "spike_in") + 2 * (changes["role"] == "reference")
    encoded = {name: encode_floats(np.asarray(values)[rows]) for name, values in columns.items()}
    return encoded | {"index": encode_floats(rows)}


def encode_differences(differences: pd.DataFrame) -> dict[str, Any]:
    """Encode each pair's rows as: method, other and setting codes, then the signed differences."""
    table = differences[:MAX_DIFFERENCE_ROWS]
    method_codes, methods = pd.factorize(table[["method", "other"]].to_numpy().ravel())
    setting_codes, settings = pd.factorize(pd.MultiIndex.from_frame(table[SETTING_COLUMNS]))
    columns = [measure + suffix for measure in SIGNED_MEASURES for suffix in ("", "_low", "_high")]
    values = table[["experiments", *columns]].to_numpy(float)
    return {
        "methods": list(methods),
        "settings": [", ".join(filter(None, (study, format_setting(s)))) for study, s in settings],
        "rows": encode_floats(
            np.column_stack([method_codes.reshape(-1, 2), setting_codes, values])
        ),
        "isComplete": len(table) == len(differences),
    }
