"""Expansion of a study's sweep into the setting of each point."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from spikebench.config.base import validate_section
from spikebench.config.study import Setting
from spikebench.core.errors import InputError

MAX_POINTS = 2000


@dataclass(frozen=True)
class SweepPoint:
    """One combination of a sweep's values."""

    swept: dict[str, Any]
    setting: Setting


def count_sweep_points(sweep: dict[str, list[Any]]) -> int:
    """Validate `sweep` and return the size of its cross product, without building it."""
    if (point_count := prod(map(len, sweep.values()))) > MAX_POINTS:
        size = f"{point_count:,}" if point_count < 10**15 else "more than 10^15"
        raise InputError(f"the sweep has {size} points; the limit is {MAX_POINTS:,}")
    for key, values in sweep.items():
        if not values or len({json.dumps(value, default=str) for value in values}) < len(values):
            raise InputError(f"sweep: '{key}' needs a list of different values")
    return point_count


def expand_sweep(base: dict[str, Any], sweep: dict[str, list[Any]]) -> Iterator[SweepPoint]:
    """Yield a point for each combination of the values of `sweep`, applied to `base`."""
    for values in product(*sweep.values()):
        swept, raw_setting = dict(zip(sweep, values, strict=True)), base
        for key, value in swept.items():
            raw_setting = merge_settings(raw_setting, _expand_dotted_key(key, value))
        yield SweepPoint(swept, validate_section(Setting, raw_setting))


def merge_settings(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Return `base` with `overrides` merged in recursively. Lists and sweeps are replaced."""
    result = dict(base)
    for key, value in overrides.items():
        is_section = isinstance(value, dict) and isinstance(base.get(key), dict) and key != "sweep"
        result[key] = merge_settings(base[key], value) if is_section else value
    return result


def _expand_dotted_key(dotted_key: str, value: Any) -> dict[str, Any]:
    """Return `{"a": {"b": value}}` for the `dotted_key` `a.b`."""
    key, _, rest = dotted_key.partition(".")
    return {key: _expand_dotted_key(rest, value) if rest else value}
