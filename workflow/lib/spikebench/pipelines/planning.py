"""Derive the replicates, depth and spike-in fraction that an experiment needs from pilot counts."""

from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from spikebench.config.goals import Goals
from spikebench.config.root import parse_config
from spikebench.config.simulation import MAX_READS
from spikebench.config.study import Filter
from spikebench.core.arrays import Floats, Mask
from spikebench.core.count_data import CountData, passes_filter
from spikebench.core.design import Design
from spikebench.core.errors import MethodError
from spikebench.core.spike_in_sets import ERCC
from spikebench.datasets.baseline import Baseline
from spikebench.pipelines.benchmark import run_benchmark
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.stats.heterogeneity import Heterogeneity
from spikebench.stats.shift_fit import ShiftFit, fit_shift
from spikebench.stats.shift_power import compute_counting_variance, compute_shift_power

REPLICATES = 2, 3, 4, 5, 6, 8, 12
DEPTH_FACTORS = 0.25, 1, 4
"""Multiples of the pilot's depth."""
SPIKE_IN_FRACTIONS = 0.0001, 0.001, 0.01, 0.05
"""Fractions of the reads that the spike-ins take."""
METHOD, EXPERIMENTS, CHANGED_FRACTION = "voom+anchored", 16, 0.1
MAX_FEATURES = 3000
"""A larger pilot is subsampled to this many features, and its depth is scaled in proportion."""
DEFAULT_SPIKE_IN_FRACTION, DEFAULT_DOSING_ERROR = 0.01, 0.1
"""The values that are assumed for a pilot without spike-ins."""
VARIANCE_CONFIDENCE_LEVEL = 0.9
"""The pessimistic power uses this upper confidence limit of the pilot's variances."""


@dataclass(frozen=True)
class Pilot:
    """The spike-ins of a pilot experiment. Dosing variances are of natural logarithms."""

    depth: int
    spike_in_fraction: float
    control_fractions: Floats
    """Each control's fraction of the spike-in reads."""
    dosing_variances: Floats
    """Each group's variance of endogenous RNA per control, minus the counting variance."""
    df: float
    """The degrees of freedom of the variances' sum. Infinite if they were assumed."""
    heterogeneity: Heterogeneity = field(default_factory=Heterogeneity)
    """The controls' disagreement between the pilot's groups. More replicates do not reduce it."""
    has_controls: bool = True

    @property
    def rounded_fraction(self) -> float:
        """The spike-in fraction, to two significant digits."""
        return float(f"{self.spike_in_fraction:.2g}")

    @property
    def group_recovery_sd(self) -> float:
        """The controls' heterogeneity if it is significant, and otherwise 0."""
        is_significant = self.heterogeneity.significant_variance > 0
        return float(self.heterogeneity.sd * np.log(2)) if is_significant else 0

    def compute_variances(self, depth: float, fraction: float) -> Floats:
        """Compute each group's variance at `depth` reads, of which spike-ins take `fraction`."""
        return self.dosing_variances + compute_counting_variance(
            self.control_fractions * fraction * depth
        )


def apply_filter(data: CountData, design: Design, limits: Filter) -> Mask:
    """Flag the features that pass the filter `limits`."""
    return passes_filter(data.counts, design.smallest_group, **limits.model_dump())


def describe_pilot(
    data: CountData, design: Design, is_tested: Mask, dosing_error: float | None
) -> Pilot:
    """Measure the pilot's spike-ins. `dosing_error`, if given, replaces the measured one."""
    depth = round(data.counts.sum(axis=0).mean())
    controls = data.select_features(data.is_endogenous | is_tested)
    if controls.controls.empty:
        reads = (ERCC.table["1"] * ERCC.table["length"]).to_numpy()
        fractions = (reads / reads.sum())[~ERCC.is_below_control_amount(ERCC.table.index)]
        variances = np.full(2, DEFAULT_DOSING_ERROR**2)
        pilot = Pilot(
            depth, DEFAULT_SPIKE_IN_FRACTION, fractions, variances, np.inf, has_controls=False
        )
    else:
        fit = fit_shift(controls, design)
        means = controls.counts[controls.control_rows].mean(axis=1)
        spike_in_reads = data.counts[~data.is_endogenous].sum(axis=0).mean()
        variances = _estimate_group_variances(fit, design) - compute_counting_variance(means)
        df = fit.contrast.estimate_df(fit.log2_ratios)
        pilot = Pilot(
            depth, spike_in_reads / depth, means / spike_in_reads, np.maximum(variances, 0), df
        )
        if design.kind == "groups":
            pilot = replace(pilot, heterogeneity=fit.heterogeneity)
    if dosing_error is None:
        return pilot
    return replace(pilot, dosing_variances=np.full(2, dosing_error**2), df=np.inf)


def _estimate_group_variances(fit: ShiftFit, design: Design) -> Floats:
    """Estimate the variance of each compared group. A single group gives its variance to both."""
    variances = fit.contrast.estimate_sample_variances(fit.log2_ratios * np.log(2))
    groups = design.first[~fit.failed], design.second[~fit.failed]
    return np.array([(variances[group] if group.any() else variances).mean() for group in groups])


def tabulate_shift_power(pilot: Pilot, goals: Goals) -> pd.DataFrame:
    """Tabulate the power to detect `goals.shift`, by replicates, depth and spike-in fraction."""
    inflation = 1 if np.isinf(pilot.df) else pilot.df / chdtri(pilot.df, VARIANCE_CONFIDENCE_LEVEL)
    fractions = sorted({*SPIKE_IN_FRACTIONS, pilot.rounded_fraction})
    rows = []
    for replicates, depth, fraction in product(REPLICATES, _list_depths(pilot.depth), fractions):
        variances = pilot.compute_variances(depth, fraction)
        powers = (
            compute_shift_power(goals.shift, factor * variances, replicates, pilot.heterogeneity)
            for factor in (1, inflation)
        )
        rows.append((replicates, depth, fraction, *powers))
    columns = ["replicates", "depth", "spike_in_share", "power", "pessimistic_power"]
    return pd.DataFrame(rows, columns=columns)


def sample_baseline(baseline: Baseline, data: CountData, is_tested: Mask) -> tuple[Baseline, float]:
    """Return a sample of the features with `is_tested`, and its fraction of the reads."""
    detected = data.features[is_tested & data.is_endogenous]
    reads = pd.Series(data.counts.sum(axis=1), data.features)
    ranked = reads[detected].sort_values(kind="stable").index
    selected = ranked[np.linspace(0, len(ranked) - 1, min(MAX_FEATURES, len(ranked))).astype(int)]
    table = baseline.table[baseline.table.index.isin(selected)]
    return replace(baseline, table=table), float(
        reads[selected].sum() / reads[data.is_endogenous].sum()
    )


def build_gene_config(
    baseline: Baseline, path: Path, read_fraction: float, pilot: Pilot, goals: Goals, limits: Filter
) -> dict[str, Any]:
    """Build the config of the simulations. The workflow can run and extend it too."""
    study = {
        "engine": "counts",
        "experiments": EXPERIMENTS,
        "depth_variation": baseline.settings["depth_variation"],
        "tested_changed_fraction": CHANGED_FRACTION,
        "fold_change": {"distribution": "discrete", "values": [goals.fold_change]},
        "spike_ins": {
            "dosing_error": np.sqrt(pilot.dosing_variances).clip(max=2).round(3).tolist(),
            "group_recovery_sd": round(min(pilot.group_recovery_sd, 2), 3),
        },
        "filter": limits.model_dump(exclude_none=True),
        "sweep": {
            "replicates": list(REPLICATES),
            "depth": list(_map_simulated_depths(pilot, read_fraction)),
        },
    }
    return {
        "seed": goals.seed,
        "reference": {"baseline": str(path)},
        "target_sensitivity": goals.power,
        "studies": {"plan": study},
        "methods": [METHOD],
    }


def simulate_gene_power(
    config: dict[str, Any], read_fraction: float, pilot: Pilot, progress: bool
) -> pd.DataFrame:
    """Tabulate sensitivity and FDR. A setting at which every experiment failed has no row."""
    benchmark = run_benchmark(parse_config(config), progress)
    if benchmark.planning is None:
        raise MethodError(
            f"no simulation from this pilot could be tested: {benchmark.failures[METHOD]}"
        )
    scores = benchmark.summary[benchmark.summary["level"] == FDR_THRESHOLD]
    fdr = ["signed_fdr", "signed_fdr_low", "signed_fdr_high", "verdict"]
    keys = ["replicates", "depth"]
    table = benchmark.planning[[*keys, "sensitivity"]].merge(scores[keys + fdr])
    return table.assign(depth=table["depth"].map(_map_simulated_depths(pilot, read_fraction)))


def _map_simulated_depths(pilot: Pilot, read_fraction: float) -> dict[int, int]:
    """Map each simulated depth to the real depth that it represents."""
    return {max(round(depth * read_fraction), 1000): depth for depth in _list_depths(pilot.depth)}


def _list_depths(pilot_depth: int) -> list[int]:
    return sorted({round_depth(min(pilot_depth * factor, MAX_READS)) for factor in DEPTH_FACTORS})


def round_depth(depth: float) -> int:
    """Round `depth` to two significant digits."""
    return round(float(f"{depth:.2g}"))
