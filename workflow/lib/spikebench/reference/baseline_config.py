"""The config that simulates from a fitted baseline, with spike-ins like the pilot's."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from spikebench.config.library import FragmentLength
from spikebench.config.reference import FULL_SIZE, Reference
from spikebench.config.root import DEFAULT_SEED
from spikebench.core.spike_in_sets import match_kit_members
from spikebench.datasets.baseline import Baseline
from spikebench.reference.build import get_effective_lengths
from spikebench.reference.spike_ins import build_spike_in_table

MIN_FOREIGN_TRANSCRIPTS = 100
MAX_SPIKE_IN_FRACTION = 0.9


def format_baseline_config(baseline: Baseline, table_path: Path) -> str:
    """Format the YAML of a config that reads the table of `baseline` from `table_path`."""
    reference: dict[str, Any] = {}
    defaults = {"engine": "counts", **baseline.settings}
    if pilot := baseline.spike_ins:
        reference["spike_ins"] = pilot.kind
        if pilot.kind == "foreign":
            count = np.clip(pilot.feature_count, MIN_FOREIGN_TRANSCRIPTS, FULL_SIZE)
            reference["foreign_transcripts"] = int(count)
        fraction = _compute_molecule_fraction(
            baseline.table, Reference(**reference), pilot.read_odds
        )
        defaults["spike_ins"] = {"fraction": fraction, **defaults.get("spike_ins", {})}
    config = {"reference": {"baseline": str(table_path), **reference}, "defaults": defaults}
    comments = f"# {baseline.origin}\n# {describe_spike_ins(baseline)}\n"
    return comments + yaml.safe_dump(config, sort_keys=False)


def describe_spike_ins(baseline: Baseline) -> str:
    """State which spike-ins the config of `baseline` simulates."""
    if (pilot := baseline.spike_ins) is None:
        return "The data have no spike-ins. The simulation adds ERCC, with the default settings."
    text = (
        f"The simulation adds the spike-ins '{pilot.kind}' with "
        f"{pilot.read_odds / (1 + pilot.read_odds):.1%} of the reads, as in the data."
    )
    if pilot.other_kinds:
        text += f" It adds one set only, so it omits {' and '.join(map(repr, pilot.other_kinds))}."
    return text


def _compute_molecule_fraction(
    table: pd.DataFrame, reference: Reference, read_odds: float
) -> float:
    """Return the `spike_ins.fraction` that gives `read_odds` spike-in reads per endogenous read.

    The simulated spike-ins have their own lengths, so the pilot's molecule fraction would not.
    """
    endogenous = table[~match_kit_members(table.index)]
    spike_ins = build_spike_in_table(reference, DEFAULT_SEED)
    endogenous_length = np.average(endogenous["effective_length"], weights=endogenous["tpm"])
    spike_in_length = np.average(
        get_effective_lengths(spike_ins, FragmentLength()), weights=spike_ins["mix1"]
    )
    odds = read_odds * endogenous_length / spike_in_length
    return float(f"{min(odds / (1 + odds), MAX_SPIKE_IN_FRACTION):.3g}")
