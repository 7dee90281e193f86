"""The declared spike-in mix of each sample, and its validation against the counts."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.core.count_data import CountData
from spikebench.core.errors import InputError, quote_names
from spikebench.core.spike_in_sets import KITS, SpikeInSet
from spikebench.io.tables import find_column, normalize_column_name

CONTROL_DISPERSION = 0.03
MIN_SPIKE_INS = 6


def parse_mix_names(column: pd.Series, kit: SpikeInSet) -> pd.Series:
    """Return each cell in upper case, without a prefix such as `ERCC Mix`."""
    prefix = rf"(?i)^(?:{re.escape(kit.name.removesuffix('s'))}s?)?[\W_]*(?:mix)?[\W_]*"
    return column.str.replace(prefix, "", regex=True).str.removesuffix(".0").str.upper()


def get_declared_mixes(
    samples: pd.DataFrame, kit: SpikeInSet, present_kits: Sequence[SpikeInSet]
) -> Integers:
    """Return each sample's index in `kit.mixes`, or zeros if no column declares this kit's mixes.

    A column `mix` does not apply to `kit` if it holds the mix names of another of `present_kits`,
    or values that are no mix names.
    """
    undeclared = np.zeros(len(samples), np.int64)
    column = find_column(samples, f"{kit.name}_mix", "mix")
    if column is None:
        return undeclared
    names = parse_mix_names(samples[column], kit)
    if names.isin(kit.mixes).all():
        return pd.Index(kit.mixes).get_indexer(names)
    is_shared_column = normalize_column_name(column) == "mix"
    if is_shared_column and (
        names.nunique() not in (2, 3)
        or any(parse_mix_names(samples[column], k).isin(k.mixes).all() for k in present_kits)
    ):
        return undeclared
    # Numbers are ambiguous for SIRV: 1 could be the first mix, E0, or E1.
    if len(kit.mixes) == 2 and names.isin(["1", "2"]).all():
        return pd.Index(["1", "2"]).get_indexer(names)
    if is_shared_column and not names.isin([*kit.mixes, "0", "1", "2", "3"]).any():
        return undeclared
    sample = samples.index[~names.isin(kit.mixes)][0]
    raise InputError(
        f"sample '{sample}': '{column}' is {samples[column][sample]!r}, not "
        f"{' or '.join(kit.mixes)}, the mixes of {kit.name}"
    )


def find_mix_contradiction(
    data: CountData, kit_names: pd.Index, declared_mixes: dict[SpikeInSet, Integers]
) -> str:
    """Return an error message if a kit's counts contradict its declared mixes, or else ''."""
    for kit, mixes in declared_mixes.items():
        is_member = kit.match_members(kit_names)
        table_ids = kit.get_table_ids(kit_names[is_member])
        table = pd.DataFrame(data.counts[is_member]).groupby(table_ids, dropna=True).sum()
        table = table[table.median(axis=1) >= 5]
        if len(table) < MIN_SPIKE_INS:
            continue
        counts = table.to_numpy()
        log_amounts = np.log(kit.get_amounts(table.index).to_numpy())
        is_deviating = _find_deviating_samples(counts, log_amounts, mixes)
        if not is_deviating.any():
            continue
        inferred = _infer_mixes(counts, log_amounts)
        if _find_deviating_samples(counts, log_amounts, inferred).any():
            finding = (
                f"{quote_names(data.samples.index[is_deviating])} look like another {kit.name} Mix "
                "than the other samples'"
            )
        else:
            finding = ", and those of ".join(
                f"{quote_names(data.samples.index[inferred == mix])} look like "
                f"{kit.name} Mix {kit.mixes[mix]}"
                for mix in np.unique(inferred)
            )
        column = f"{kit.name.lower()}_mix" if len(declared_mixes) > 1 else "mix"
        return (
            f"the spike-ins of {finding}, which is not what is declared; give each sample's mix "
            f"as {' or '.join(kit.mixes)} in a column `{column}`"
        )
    return ""


def get_control_mixes(samples: pd.DataFrame, control_names: pd.Index) -> dict[SpikeInSet, Integers]:
    """Return the declared mixes of each kit that has a member among `control_names`."""
    kits = [kit for kit in KITS.values() if kit.match_members(control_names).any()]
    return {kit: get_declared_mixes(samples, kit, kits) for kit in kits}


def _infer_mixes(counts: Floats, log_amounts: Floats) -> Integers:
    """Return, for each sample, the mix whose amounts are most nearly proportional to its counts.

    `counts` is spike-ins x samples, and `log_amounts` is spike-ins x mixes.
    """
    residuals = np.log(counts + 0.5)[:, :, None] - log_amounts[:, None, :]
    return residuals.var(axis=0).argmin(axis=1)


def _find_deviating_samples(counts: Floats, log_amounts: Floats, mixes: Integers) -> Mask:
    """Return a mask of the samples whose counts contradict their `mixes`.

    After division by the declared amounts, they differ from the other samples as one mix does from
    another.
    """
    for first, second in combinations(log_amounts.T, 2):
        is_deviating = _split_by_slope(counts, log_amounts[:, mixes], (second - first)[:, None])
        if is_deviating.any():
            break
    return is_deviating


def _split_by_slope(counts: Floats, declared_log_amounts: Floats, log_ratios: Floats) -> Mask:
    """Return a mask of the samples that differ from the rest by `log_ratios` between two mixes.

    Each sample's log counts are regressed on `log_ratios`. Samples with the same mix have the same
    slope, and the slopes of the two mixes differ by 1.
    """
    no_samples = np.zeros(counts.shape[1], bool)
    if np.ptp(log_ratios) < 1:
        return no_samples
    counts = counts + 0.5
    logs = np.log(counts) - declared_log_amounts
    logs -= logs.mean(axis=1, keepdims=True)
    expected = counts.sum(axis=1, keepdims=True) * counts.sum(axis=0) / counts.sum()
    weights = 1 / (1 / expected + CONTROL_DISPERSION)
    mean_log_ratios = np.average(np.broadcast_to(log_ratios, logs.shape), axis=0, weights=weights)
    centered = log_ratios - mean_log_ratios
    information = (weights * centered**2).sum(axis=0)
    slopes = (weights * centered * logs).sum(axis=0) / information
    residuals = logs - np.average(logs, axis=0, weights=weights) - slopes * centered
    standard_errors = np.sqrt((weights * residuals**2).sum(axis=0) / (len(logs) - 2) / information)
    lowest = (slopes + 3 * standard_errors).min()
    highest = (slopes - 3 * standard_errors).max()
    if highest - lowest < 0.3 or np.ptp(slopes) < 0.7:
        return no_samples
    return slopes > (lowest + highest) / 2
