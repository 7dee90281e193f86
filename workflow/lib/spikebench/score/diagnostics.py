"""Diagnostics of the samples and controls of a real experiment."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from spikebench.core.comparison import Comparison
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.scale import Scale, center_factors
from spikebench.core.spike_in_sets import match_kit_members
from spikebench.io.tables import find_column
from spikebench.methods.runner import Outcome, Run
from spikebench.score.shift import compute_span
from spikebench.score.tables import TablePart
from spikebench.score.verdict import build_verdict
from spikebench.stats.sample_similarity import compute_sample_similarity
from spikebench.stats.shift_fit import ShiftFit

SPIKE_INS, REFERENCE_GENES, STABLE = "spike-ins", "reference genes", "stable feature"
"""The kinds of control."""


def describe_samples(run: Run, fit: ShiftFit | None) -> Iterator[TablePart]:
    """Yield the tables that all contrasts of a dataset have in common."""
    data, design = run.comparison.data, run.comparison.design
    samples = pd.DataFrame({"sample": data.samples.index, "group": list(design.labels)})
    for label, scale in run.collect_scales().items():
        errors = np.nan if scale.standard_errors is None else scale.standard_errors
        factors = {"normalization": label, "size_factor": scale.size_factors, "se": errors}
        yield "factors", samples.assign(**factors)
    yield "resemblance", _describe_similarity(data, design, samples)
    yield "remarks", pd.DataFrame({"text": [*data.notes, *_describe_amounts(data)]})

    samples["reads"] = data.counts.sum(axis=0)
    if len(data.controls):
        samples["control_reads"] = data.rounded_counts[data.control_rows].sum(axis=0)
        samples["spike_in_share"] = data.counts[data.is_spike_in].sum(axis=0) / samples["reads"]
    if fit:
        samples["control_factor"] = fit.control_factors
        samples["controls_failed"] = fit.failed
        samples["endogenous_factor"] = fit.endogenous_factors
        yield "controls", _describe_controls(data, fit)
    yield "samples", samples


def describe_contrast(
    run: Run, outcome: Outcome[ShiftFit], shifts: pd.DataFrame
) -> Iterator[TablePart]:
    """Yield a contrast's overview with its verdict, and the tables that explain the verdict."""
    comparison = run.comparison
    data, design = comparison.data, comparison.design
    overview: dict[str, Any] = {
        "comparison": design.description,
        "first": design.groups[0],
        "second": design.groups[1],
        "samples": len(data.samples),
        "tested": len(data.features),
        "controls": len(data.controls),
        "control_kind": _get_control_kind(data),
        "controls_fault": outcome.error,
        "kind": design.kind,
        "span": compute_span(design),
        "smallest_group": design.smallest_group,
        "fold_threshold": 2**comparison.log2_threshold,
    }
    overview |= build_verdict(run, outcome.value, shifts)
    if fit := outcome.value:
        yield "kits", _describe_kits(fit, overview["typical_change"])
        yield "contradictions", _describe_contradictions(comparison, fit)
    yield "overview", pd.DataFrame([overview])
    for label, scale in run.collect_scales().items():
        yield "notes", pd.DataFrame(_tabulate_notes(label, scale))


def _describe_kits(fit: ShiftFit, typical_change: float) -> pd.DataFrame:
    """Tabulate the typical feature's fold change by each kit alone."""
    effects = pd.Series(fit.heterogeneity.kit_effects, dtype=float)
    return (typical_change / 2**effects).rename_axis("kit").reset_index(name="fold_change")


def _describe_contradictions(comparison: Comparison, fit: ShiftFit) -> pd.DataFrame:
    """Tabulate controls per endogenous RNA, over their median, where replicates contradict."""
    amounts = fit.control_factors / fit.endogenous_factors
    columns = {
        "sample": comparison.data.samples.index,
        "group": list(comparison.design.labels),
        "relative_amount": amounts / np.nanmedian(amounts),
    }
    return pd.DataFrame(columns)[fit.contradictory]


def _get_control_kind(data: CountData) -> str:
    if data.controls.empty:
        return ""
    if data.controls_from_data:
        return STABLE
    return SPIKE_INS if data.is_spike_in[data.control_rows].all() else REFERENCE_GENES


def _describe_amounts(data: CountData) -> Iterator[str]:
    """Yield report notes on how the columns `mix` and `spike_in_amount` were applied."""
    mix = find_column(data.samples, "mix")
    if (
        mix
        and match_kit_members(data.controls.index).any()
        and np.linalg.matrix_rank(data.controls) > 1
    ):
        yield (
            f"The samples got different spike-in mixes (column {mix}); their known ratios are "
            "allowed for."
        )
    column = find_column(data.samples, "spike_in_amount")
    if column and not data.is_spike_in[data.control_rows].all():
        yield (
            f"The column {column} was not applied to the controls that are reference genes: they "
            "do not follow the dose. If those rows were spiked in, name them with --spike-ins."
        )


def _describe_similarity(data: CountData, design: Design, samples: pd.DataFrame) -> pd.DataFrame:
    """Return `samples` with PCA, swap and outlier columns. It is empty if a sample has no reads."""
    counts = data.endogenous_counts
    if not counts.any(axis=0).all():
        return pd.DataFrame()
    groups, names = pd.factorize(samples["group"])
    if len(names) > len(groups) / 2:  # A trend in a measurement has no replicate groups.
        groups = np.zeros_like(groups)
    similarity = compute_sample_similarity(counts, data.endogenous_scale, groups, design.matrix)
    return samples.assign(
        pc1=similarity.components[:, 0],
        pc2=similarity.components[:, 1],
        pc1_share=similarity.variance_fractions[0],
        pc2_share=similarity.variance_fractions[1],
        resembles=np.where(similarity.nearest_group == groups, "", names[similarity.nearest_group]),
        is_outlier=similarity.is_outlier,
    )


def _tabulate_notes(label: str, scale: Scale) -> list[dict[str, str]]:
    return [
        {
            "normalization": label,
            "finding": key,
            "value": value if isinstance(value, str) else f"{value:.3g}",
        }
        for key, value in scale.notes.items()
    ]


def _describe_controls(data: CountData, fit: ShiftFit) -> pd.DataFrame:
    """Tabulate the controls. `influence` is the log2 change in the groups' ratio without one."""
    usable = ~fit.failed
    counts = data.select_samples(list(data.samples.index[usable])).control_counts
    totals = counts.sum(axis=0)
    leave_one_out_changes = np.log2(np.maximum(totals - counts, 0.5) / totals)
    return pd.DataFrame(
        {
            "target_id": data.controls.index,
            "input": np.where(
                match_kit_members(data.controls.index), data.controls.mean(axis=1), np.nan
            ),
            "mean_count": (data.counts[data.control_rows][:, usable] / center_factors(totals)).mean(
                axis=1
            ),
            "share": counts.sum(axis=1) / totals.sum(),
            "influence": leave_one_out_changes @ fit.contrast.weights * (len(counts) > 1),
        }
    )
