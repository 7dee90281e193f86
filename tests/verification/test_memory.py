"""Tests of declared memory against the peaks logged by `make run` and `make paper`."""

import re

import pytest

from spikebench.dag.resources import SNAKEMAKE_MB
from tests.helpers import ROOT


@pytest.mark.parametrize("results", ["results", "results/paper"])
def test_declared_memory_is_one_to_two_times_peak(results):
    ratios = {}
    for log in sorted((ROOT / results / "logs").rglob("*.log")):
        text = log.read_text()
        if "taking the " not in text:  # A cache hit needs almost no memory.
            peak, declared = re.search(r"peak (\d+) MB of (\d+)", text).groups()
            ratios[log] = int(declared) / (int(peak) + SNAKEMAKE_MB)
    if not ratios:
        pytest.skip(f"needs a finished run in {results}")
    print(f"{results}: from {min(ratios.values()):.2f} to {max(ratios.values()):.2f}")
    assert {log: ratio for log, ratio in ratios.items() if not 1 <= ratio <= 2} == {}
