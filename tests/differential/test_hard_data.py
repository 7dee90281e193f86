"""On degenerate data, a method returns valid numbers or a `MethodError`."""

from dataclasses import replace

import numpy as np
import pytest

from spikebench.core.count_data import Bootstraps
from spikebench.methods.catalog import NORMALIZATIONS, TESTS
from tests.helpers import compute_outcomes, create_toy_data


def make_data(counts):
    """Return toy data with `counts`, and Poisson bootstraps around them."""
    data, rng = create_toy_data(features=max(len(counts), 12)), np.random.default_rng(0)
    data = data.select_features(np.arange(len(data.features)) < len(counts))
    drawn = [
        rng.poisson(column[:, None], (len(counts), 5)).astype(np.float32) for column in counts.T
    ]
    bootstraps = tuple(
        Bootstraps(replicates, np.full(5, total))
        for replicates, total in zip(drawn, data.rate_totals, strict=True)
    )
    spike_ins = data.features[:2]
    return replace(
        data,
        counts=counts.astype(float),
        bootstraps=bootstraps,
        spike_ins=spike_ins,
        controls=data.controls[:2],
    )


def make_modified_data(rows, columns, value):
    counts = create_toy_data(features=120).counts.copy()
    counts[rows, columns] = value
    return make_data(counts)


CASES = {
    "one feature": lambda: make_data(create_toy_data().counts[:3]),
    "four features": lambda: make_data(create_toy_data().counts[:6]),
    "all counts equal": lambda: make_data(np.full((120, 8), 50)),
    "copied replicates": lambda: make_data(create_toy_data().counts[:120, [0] * 4 + [7] * 4]),
    "empty features": lambda: make_modified_data(np.s_[30:], np.s_[:], 0),
    "a group without reads in most features": lambda: make_modified_data(np.s_[20:], np.s_[:4], 0),
    "one huge count": lambda: make_modified_data(50, 2, 1e12),
    "single reads": lambda: make_data(np.vstack([np.full((3, 8), 9), np.eye(8).repeat(20, 0)])),
    "no reads in common": lambda: make_data(
        np.vstack([np.full((2, 8), 9), 40 * np.eye(8).repeat(20, 0)])
    ),
    "two against two": lambda: create_toy_data(features=120, replicates=2),
}
TEST_ENTRIES = [
    {"test": name, "options": {"instances": 4} if name.startswith("aldex") else {}}
    for name in TESTS
]
TEST_ENTRIES += [{"test": "edger_ql", "name": "legacy", "options": {"legacy": True}}, "sleuth+clr"]
NORMALIZATION_ENTRIES = [f"voom+{name}" for name in NORMALIZATIONS if name not in ("oracle", "tmm")]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    "methods", [TEST_ENTRIES, NORMALIZATION_ENTRIES], ids=["tests", "normalizations"]
)
def test_method_returns_valid_result_or_error(case, methods):
    actual = compute_outcomes(CASES[case](), methods)
    assert len(actual) == len(methods)
    for name, outcome in actual.items():
        if not outcome.error:
            tested = ~np.isnan(outcome.value.pvalue)
            assert tested.any(), name
            assert (np.abs(outcome.value.pvalue[tested] - 0.5) <= 0.5 + 1e-9).all(), name
            assert np.isfinite(outcome.value.log2fc[tested]).all(), name
