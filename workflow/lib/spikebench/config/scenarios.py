"""The `scenarios` key: studies taken by name from the shipped config/panel.yaml."""

from functools import cache
from typing import Any

import yaml

from spikebench.config.sweeps import merge_settings
from spikebench.core.errors import suggest_correction
from spikebench.core.installation import ROOT

ALL_SCENARIOS = "all"


def expand_scenarios(raw_config: dict[str, Any]) -> dict[str, Any]:
    """Return `raw_config` with each of its `scenarios` as a study.

    The config's `seed`, `reference` and `defaults` take precedence over the panel's.
    """
    panel, names = _read_panel(), raw_config["scenarios"]
    scenarios = {
        name: study
        for name, study in panel["studies"].items()
        if "thinning" not in study and "methods" not in study
    }
    if isinstance(names, str):
        names = list(scenarios) if names == ALL_SCENARIOS else [names]
    defaults, studies = (raw_config.get(key) or {} for key in ("defaults", "studies"))
    if not (
        isinstance(names, list | tuple) and isinstance(defaults, dict) and isinstance(studies, dict)
    ):
        return raw_config  # The validation of the fields names the error.
    sweep = {
        key: values
        for key, values in panel["defaults"]["sweep"].items()
        if not _has_key(defaults, key)
    }
    defaults = merge_settings(panel["defaults"] | {"sweep": sweep}, defaults)
    expanded = {}
    for name in map(str, names):
        if name not in scenarios:
            hint = suggest_correction(name, scenarios)
            raise ValueError(f"scenarios: the panel has no simulated scenario '{name}'; {hint}")
        if name in studies:
            raise ValueError(f"scenarios: '{name}' is also the name of a study")
        expanded[name] = merge_settings(defaults, scenarios[name])
    inherited = {key: panel[key] for key in ("seed", "reference")}
    return inherited | raw_config | {"scenarios": [], "studies": expanded | studies}


def _has_key(section: Any, dotted_key: str) -> bool:
    """Return whether the nested mapping `section` sets `dotted_key`, such as `spike_ins.mix`."""
    key, _, rest = dotted_key.partition(".")
    return (
        isinstance(section, dict) and key in section and (not rest or _has_key(section[key], rest))
    )


@cache
def _read_panel() -> dict[str, Any]:
    return yaml.safe_load((ROOT / "config" / "panel.yaml").read_bytes())
