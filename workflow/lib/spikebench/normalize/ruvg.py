"""Factors of unwanted variation, from the controls (Risso et al. 2014)."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import PositiveInt

from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.errors import MethodError
from spikebench.core.scale import Scale
from spikebench.normalize.library_size import compute_tmm_scale
from spikebench.normalize.ratios import compute_median_ratio_scale


def compute_ruvg_scale(
    data: CountData,
    design: Design,
    k: PositiveInt = 1,
    library_scaling: bool = False,
    base: Literal["median_ratio", "tmm"] = "median_ratio",
) -> Scale:
    """Add W, the `k` leading singular vectors of the log control counts, to the `base` scale.

    A global shift moves the controls with the group. W is then collinear with the group, and the
    test loses its power. `w_group_correlation` measures that collinearity.
    """
    base_scale = (compute_tmm_scale if base == "tmm" else compute_median_ratio_scale)(
        data.without_controls, design
    )
    logs = np.log1p(data.control_counts / (base_scale.size_factors if library_scaling else 1))
    vectors, values, _ = np.linalg.svd((logs - logs.mean(axis=1, keepdims=True)).T, False)
    if (rank := np.count_nonzero(values > 1e-8)) < k:
        raise MethodError(f"k is {k}, but the controls vary in only {rank} directions")
    unwanted = vectors[:, :k]
    group = design.second - design.second.mean()
    correlation = np.linalg.norm(group @ unwanted) / np.linalg.norm(group)
    return replace(
        base_scale, covariates=unwanted, notes={"w_group_correlation": float(correlation)}
    )
