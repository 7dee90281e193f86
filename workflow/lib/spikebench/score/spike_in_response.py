"""Compare the spike-ins' counts with the amounts that their kit states."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from spikebench.core.arrays import Floats
from spikebench.core.count_data import CountData
from spikebench.core.spike_in_sets import get_kit_names
from spikebench.datasets.mixes import get_control_mixes
from spikebench.score.tables import TablePart

MIN_SPIKE_IN_COUNT = 5
"""A fit needs this many spike-ins."""
MIN_AMOUNT_RANGE = 10
"""A slope is fitted only if the amounts span this many-fold."""


def describe_kit_response(data: CountData) -> Iterator[TablePart]:
    """Yield the counts, dose response and mix ratios of each kit that has controls in `data`."""
    rows = np.flatnonzero(data.is_spike_in)
    annotation = None if data.annotation is None else data.annotation.iloc[rows]
    names = get_kit_names(data.features[rows], annotation)
    is_control = np.isin(rows, data.control_rows)
    for kit, mixes in get_control_mixes(data.samples, names[is_control]).items():
        amounts = kit.get_amounts(names).to_numpy()[:, mixes]
        is_known = (amounts > 0).all(axis=1)
        if is_known.sum() < MIN_SPIKE_IN_COUNT:
            continue
        features, samples = data.features[rows[is_known]], data.samples.index
        amounts, counts = amounts[is_known], data.counts[rows[is_known]]
        labels = {"kit": kit.name, "mix": np.array(kit.mixes)[mixes]}
        fits = [_fit_dose_response(*columns) for columns in zip(amounts.T, counts.T, strict=True)]
        yield "dose_response", pd.DataFrame(fits).assign(sample=samples, **labels)
        pairs = pd.MultiIndex.from_product([features, samples], names=["target_id", "sample"])
        columns = {"kit": kit.name, "amount": amounts.ravel(), "count": counts.ravel()}
        yield "spike_in_counts", pd.DataFrame(columns, pairs).reset_index()
        for mix in np.unique(mixes)[1:]:
            ratios = _compute_mix_ratios(amounts, counts, mixes == mixes.min(), mixes == mix)
            name = f"{kit.name} mix {kit.mixes[mix]} / {kit.mixes[mixes.min()]}"
            yield "mix_ratios", ratios.assign(mixes=name, target_id=features).dropna()


def _fit_dose_response(amounts: Floats, counts: Floats) -> dict[str, float]:
    """Regress one sample's log counts on the log amounts, over the spike-ins with a read.

    The detection limit is the amount at which the line reaches one read.
    """
    is_detected = counts >= 1
    x, y = np.log10(amounts[is_detected]), np.log10(counts[is_detected])
    fit = dict.fromkeys(["slope", "r_squared", "detection_limit"], np.nan)
    if len(x) >= MIN_SPIKE_IN_COUNT and np.ptp(x) >= np.log10(MIN_AMOUNT_RANGE) and np.ptp(y):
        slope, intercept = np.polyfit(x, y, 1)
        fit |= {"slope": slope, "r_squared": np.corrcoef(x, y)[0, 1] ** 2}
        if abs(intercept) < 100 * slope:
            fit["detection_limit"] = 10 ** (-intercept / slope)
    return {"detected": len(x)} | fit


def _compute_mix_ratios(
    amounts: Floats, counts: Floats, is_first: np.ndarray, is_second: np.ndarray
) -> pd.DataFrame:
    """Compute each spike-in's log2 ratio between two mixes, with a median error of zero."""
    expected = np.log2(amounts[:, is_second].mean(axis=1) / amounts[:, is_first].mean(axis=1))
    first, second = (pd.Series(counts[:, mask].sum(axis=1)) for mask in (is_first, is_second))
    observed = np.log2(second.where(second > 0) / first.where(first > 0))
    observed -= (observed - expected).median()
    return pd.DataFrame({"expected_log2_ratio": expected, "observed_log2_ratio": observed})
