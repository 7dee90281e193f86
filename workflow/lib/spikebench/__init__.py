"""Benchmark RNA-seq normalizations and tests against known copies per cell."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spikebench.api import analyze, benchmark, simulate_counts, size_factors
    from spikebench.core.count_data import Bootstraps, CountData
    from spikebench.core.design import Design
    from spikebench.core.errors import InputError, MethodError
    from spikebench.core.result import Result
    from spikebench.core.scale import Scale, Shift
    from spikebench.pipelines.analysis import Analysis

__version__ = "0.3.1"
__all__ = [
    "Analysis",
    "Bootstraps",
    "CountData",
    "Design",
    "InputError",
    "MethodError",
    "Result",
    "Scale",
    "Shift",
    "analyze",
    "benchmark",
    "simulate_counts",
    "size_factors",
]
_MODULES = "core.errors", "core.scale", "core.result", "core.design", "core.count_data", "api"


def __getattr__(name: str) -> Any:
    """Import the API on first use, since the Snakefile imports this package in every job."""
    for module_name in _MODULES if name in __all__ else ():
        if attribute := getattr(import_module(f"spikebench.{module_name}"), name, None):
            return attribute
    raise AttributeError(f"module 'spikebench' has no attribute '{name}'")
