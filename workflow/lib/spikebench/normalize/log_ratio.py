"""Normalizations that name a denominator and divide by its geometric mean (Aitchison 1982)."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import PositiveInt

from spikebench.core.arrays import Floats, Mask
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.errors import MethodError
from spikebench.core.scale import Scale, center_factors
from spikebench.normalize.checks import compute_control_totals
from spikebench.stats.stability import select_most_stable
from spikebench.stats.zeros import compute_positive_geometric_mean, impute_zeros

PSEUDOCOUNT = 0.5


def compute_alr_scale(data: CountData, design: Design) -> Scale:
    """Scale by the geometric mean of the controls.

    As in sleuth-ALR, a control with no count in a sample is omitted from that sample's mean.
    """
    compute_control_totals(data)
    return Scale(
        center_factors(compute_positive_geometric_mean(data.control_counts)),
        _compute_mean_error(np.log(np.maximum(data.control_counts, PSEUDOCOUNT))),
        denominator=data.features.isin(data.controls.index),
        denominator_amounts=np.exp(np.log(data.relative_inputs).mean(axis=0)),
    )


def compute_clr_scale(data: CountData, design: Design) -> Scale:
    """Scale by the geometric mean of all features."""
    return _build_log_ratio_scale(
        impute_zeros(data.rounded_counts, PSEUDOCOUNT), np.ones(len(data.features), bool)
    )


def compute_iqlr_scale(
    data: CountData,
    design: Design,
    flavor: Literal["sleuth", "aldex2", "aldex2_by_group"] = "sleuth",
) -> Scale:
    """Scale by the features whose variance is in the interquartile range (Wu et al. 2017)."""
    counts = data.rounded_counts
    if flavor == "sleuth":
        imputed = impute_zeros(counts, PSEUDOCOUNT)
    else:
        imputed = counts if flavor == "aldex2_by_group" and counts.all() else counts + PSEUDOCOUNT
    denominator = _select_interquartile_variance(imputed)
    if flavor == "aldex2_by_group":
        for group in (design.first, design.second):
            denominator &= _select_interquartile_variance(imputed[:, group])
    if denominator.sum() <= 5:
        raise MethodError(
            f"only {denominator.sum()} features have a variance in the interquartile range"
        )
    return _build_log_ratio_scale(imputed, denominator)


def compute_stable_feature_scale(
    data: CountData,
    design: Design,
    features: PositiveInt = 1,
    measure: Literal["proportion", "counts"] = "proportion",
) -> Scale:
    """Scale by the `features` features with the lowest coefficient of variation."""
    denominator = select_most_stable(data, features, measure)
    scale = _build_log_ratio_scale(data.counts, denominator)
    return replace(scale, notes={"denominator": ", ".join(data.features[denominator][:10])})


def _select_interquartile_variance(positive_counts: Floats) -> Mask:
    logs = np.log(positive_counts)
    variances = (logs - logs.mean(axis=0)).var(axis=1)
    lower, upper = np.quantile(variances, [0.25, 0.75])
    return (variances > lower) & (variances < upper)


def _build_log_ratio_scale(positive_counts: Floats, denominator: Mask) -> Scale:
    logs = np.log(positive_counts[denominator])
    return Scale(center_factors(np.exp(logs.mean(axis=0))), _compute_mean_error(logs), denominator)


def _compute_mean_error(logs: Floats) -> Floats | None:
    """Return the standard error of each column's mean in `logs`, or None with fewer than 3 rows."""
    if len(logs) < 3:
        return None
    return (logs - logs.mean(axis=1, keepdims=True)).std(axis=0, ddof=1) / np.sqrt(len(logs))
