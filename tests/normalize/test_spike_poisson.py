"""Worked examples of the normalization `spike_poisson`."""

import numpy as np
import pandas as pd
import pytest

from spikebench.core.count_data import CountData
from spikebench.core.errors import MethodError
from tests.helpers import compute_builtin_scale


def run_normalization(name, spikes, genes=((100, 100), (100, 100)), inputs=((50, 50), (50, 50))):
    features = pd.Index(["z1", "z2", "g1", "g2"])
    cells = pd.DataFrame(index=["one", "two"])
    amounts = pd.DataFrame(inputs, features[:2], cells.index, dtype=float)
    data = CountData(
        features,
        cells,
        np.array([*spikes, *genes], float),
        spike_ins=features[:2],
        controls=amounts,
    )
    return compute_builtin_scale(name, data)


def test_factors_are_centred_totals_over_inputs():
    actual = run_normalization("spike_poisson", [(18, 9), (22, 11)])
    assert actual.size_factors == pytest.approx([1.414, 0.7071], abs=5e-4)
    assert actual.standard_errors == pytest.approx([40**-0.5, 20**-0.5])


def test_factors_adjust_for_unequal_inputs():
    assert run_normalization(
        "spike_poisson", [(18, 9), (22, 11)], inputs=[(50, 25), (50, 25)]
    ).size_factors == pytest.approx([1, 1])


def test_endogenous_factor_absorbs_global_shift():
    counts = [(20, 20), (20, 20)], [(100, 200), (100, 200)]
    assert run_normalization("spike_poisson", *counts).size_factors == pytest.approx([1, 1])
    first, second = run_normalization("median_ratio", *counts).size_factors
    assert second / first == pytest.approx(2)


def test_spike_poisson_rejects_sample_without_reads():
    with pytest.raises(MethodError, match=r"'two'.*no .*reads"):
        run_normalization("spike_poisson", [(18, 0), (22, 0)])


def test_spike_poisson_rejects_sample_without_input():
    with pytest.raises(MethodError, match=r"'one'.*no spike-in input"):
        run_normalization("spike_poisson", [(18, 9), (22, 11)], inputs=[(0, 50), (0, 50)])
