"""Summary statistics of a count table, for comparing simulated with real counts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.score.calls import EXPRESSION_EDGES
from spikebench.score.tables import TablePart
from spikebench.stats.linear import fit_least_squares

MIN_MEAN_COUNT = 20
"""The smallest mean count of the features used for correlations, so that Poisson noise is small."""


def describe_counts(data: CountData, design: Design) -> Iterator[TablePart]:
    """Yield the realism tables, computed from the residuals of `design`."""
    counts = data.endogenous_counts
    if not counts.any(axis=0).all():
        return
    factors = data.endogenous_scale
    normalized = counts / factors
    means = normalized.mean(axis=1)
    excess = fit_least_squares(normalized, design.matrix).variance - means * np.mean(1 / factors)
    features = pd.DataFrame(
        {
            "mean_count_from": EXPRESSION_EDGES[
                np.searchsorted(EXPRESSION_EDGES, means, "right") - 1
            ],
            "dispersion": excess / np.maximum(means, 1) ** 2,
            "zero_share": (counts == 0).mean(axis=1),
        }
    )
    summary = {
        "features": ("dispersion", "size"),
        "dispersion": ("dispersion", "median"),
        "zero_share": ("zero_share", "mean"),
    }
    yield "realism_by_mean", features.groupby("mean_count_from").agg(**summary).reset_index()

    logs = np.log(normalized[means >= MIN_MEAN_COUNT] + 1)
    if len(logs) <= logs.shape[1]:
        return
    residuals = logs - fit_least_squares(logs, design.matrix).coefficients @ design.matrix.T
    variances = np.linalg.eigvalsh(residuals.T @ residuals)
    group = design.matrix[:, -1]
    replicates = np.equal.outer(group, group) & ~np.eye(len(group), dtype=bool)
    depths = fit_least_squares(np.log(counts.sum(axis=0))[None], design.matrix)
    row = {
        "samples": len(group),
        "depth_variation": depths.variance[0] ** 0.5,
        "correlation": np.median(np.corrcoef(logs.T)[replicates]) if replicates.any() else np.nan,
        "first_component_share": variances[-1] / variances.sum(),
    }
    yield "realism", pd.DataFrame([row])
