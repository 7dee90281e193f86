"""The median ratio to a geometric mean sample (Anders and Huber 2010)."""

from dataclasses import replace
from typing import Literal

import numpy as np

from spikebench.core.arrays import Floats
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.errors import MethodError
from spikebench.core.scale import Scale, center_factors
from spikebench.normalize.checks import compute_control_totals

MEDIAN_ERROR_PER_MAD = 1.2533 * 1.4826


def compute_median_ratio_scale(
    data: CountData, design: Design, flavor: Literal["deseq2", "sleuth"] = "deseq2"
) -> Scale:
    """Scale by the median ratio of the features without zeros, as the tool `flavor` does."""
    has_no_zeros = data.rounded_counts.all(axis=1)
    if not has_no_zeros.any():
        raise MethodError("every feature has a zero in some sample; use poscounts or deconvolution")
    if flavor == "sleuth":
        logs = _compute_log_ratios(data.counts[has_no_zeros])
        medians = np.median(np.exp(logs), axis=1)
        return Scale(center_factors(medians), _compute_median_error(logs, np.log(medians)))
    scale = _build_median_scale(_compute_log_ratios(data.rounded_counts[has_no_zeros]))
    return replace(scale, estimator="median_ratio")


def compute_spike_ratio_scale(data: CountData, design: Design) -> Scale:
    """Scale by the median ratio of the controls alone, as DESeq2 does with `controlGenes`."""
    compute_control_totals(data)
    has_no_zeros = data.control_counts.all(axis=1)
    if not has_no_zeros.any():
        raise MethodError("every control has a zero in some sample; use spike_poisson")
    return _build_median_scale(_compute_log_ratios(data.control_counts[has_no_zeros]))


def compute_poscounts_scale(data: CountData, design: Design) -> Scale:
    """Scale a sparse table: a zero counts as 1 in the geometric mean, and gives no ratio."""
    counts = data.rounded_counts
    logs = np.log(np.where(counts > 0, counts, np.nan)[counts.any(axis=1)])
    ratios = logs - np.nansum(logs, axis=1, keepdims=True) / counts.shape[1]
    return Scale(center_factors(np.exp(np.nanmedian(ratios, axis=0))))


def _compute_log_ratios(counts: Floats) -> Floats:
    """Return log ratios to the geometric mean sample, shape (sample_count, feature_count).

    Samples are rows because a median is fastest along a row.
    """
    logs = np.log(counts.T, order="C")
    logs -= logs.mean(axis=0)
    return logs


def _build_median_scale(log_ratios: Floats) -> Scale:
    medians = np.array([np.median(sample) for sample in log_ratios])
    mean = float(np.exp(medians.mean()))
    return Scale(
        np.exp(medians) / mean, _compute_median_error(log_ratios, medians), uncentred_mean=mean
    )


def _compute_median_error(log_ratios: Floats, medians: Floats) -> Floats | None:
    """Return the standard error of each of `medians` from the MAD, or None below 3 features."""
    if log_ratios.shape[1] < 3:
        return None
    deviations = [np.median(np.abs(row - at)) for row, at in zip(log_ratios, medians, strict=True)]
    return MEDIAN_ERROR_PER_MAD * np.array(deviations) / np.sqrt(log_ratios.shape[1])
