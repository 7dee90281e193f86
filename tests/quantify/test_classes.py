"""The `classes` engine's sampling, EM and bootstraps, against reference implementations."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from spikebench.quantify.classes import em
from spikebench.quantify.classes.calibration import Calibration
from spikebench.quantify.classes.engine import draw_classes, quantify_counts, round_bootstraps


def run_reference_em(members, counts, lengths, rounds):
    estimates = np.ones(len(lengths))
    for _ in range(rounds):
        weights = members * np.maximum(estimates, 1e-300) / lengths
        estimates = counts @ (weights / weights.sum(axis=1, keepdims=True))
    return estimates


def make_random_problem(seed):
    rng = np.random.default_rng(seed)
    members = rng.random((40, 15)) < 0.12
    members[np.arange(40), rng.integers(15, size=40)] = True
    return (
        members,
        rng.poisson(rng.lognormal(3, 1.5, (40, 1)), (40, 18)),
        rng.uniform(100, 3000, (15, 18)),
    )


@given(st.integers(0, 2**32))
def test_estimates_match_reference_em(seed):
    members, counts, lengths = make_random_problem(seed)
    actual, rounds = em.estimate(csr_array(members), counts, lengths)
    for sample in (0, 17):
        expected = run_reference_em(members, counts[:, sample], lengths[:, sample], rounds[sample])
        assert actual[:, sample] == pytest.approx(expected, rel=2e-3, abs=0.02)


def test_bootstraps_match_reference_em_on_multinomial_resamples():
    members, counts, lengths = make_random_problem(3)
    counts = counts[:, 0]
    lengths = lengths[:, 0]
    rng = np.random.default_rng(0)
    actual = em.bootstrap(csr_array(members), counts, lengths, 100, 1500, rng)
    resampled = rng.multinomial(counts.sum(), counts / counts.sum(), 1500)
    expected = np.column_stack(
        [run_reference_em(members, sample, lengths, 100) for sample in resampled]
    )
    assert actual.mean(axis=1) == pytest.approx(expected.mean(axis=1), rel=0.03, abs=0.5)
    assert actual.std(axis=1) == pytest.approx(expected.std(axis=1), rel=0.1, abs=0.3)


def test_drawn_classes_are_multinomial():
    """A tenth of the first transcript's reads do not align, and the last has no reads."""
    outcomes = csr_array(np.array([[40, 30, 0, 15, 5], [0, 10, 40, 0, 0], [0] * 5]))
    classes = csr_array(np.ones((5, 3), bool))
    calibration = Calibration(classes, outcomes, np.array([100, 50, 0]), np.ones(1), True)
    rng, counts = np.random.default_rng(0), np.array([1000, 500, 0])
    drawn = np.array([draw_classes(calibration, counts, rng) for _ in range(1500)])
    probabilities = outcomes.toarray() / [[100], [50], [1]]
    assert drawn.mean(axis=0) == pytest.approx(counts @ probabilities, rel=0.01)
    variances = counts @ (probabilities * (1 - probabilities))
    assert drawn.var(axis=0) == pytest.approx(variances, rel=0.12)


def test_sample_without_aligned_reads_has_zero_estimates():
    classes, outcomes = csr_array((0, 1), dtype=bool), csr_array((1, 0), dtype=np.int32)
    calibration = Calibration(classes, outcomes, np.array([50]), np.zeros(1000), True)
    (estimates,) = quantify_counts(
        calibration, pd.Index(["short"]), np.array([20]), np.array([[7]]), 3, [1]
    )
    assert not estimates.counts.any()
    assert not estimates.bootstraps().any()


def test_rounding_preserves_bootstrap_variance():
    rng = np.random.default_rng(0)
    means = np.r_[0, np.geomspace(0.5, 1e6, 300)][:, None]
    exact = (rng.poisson(means, (301, 100)) * rng.uniform(0.3, 1, (301, 1))).astype(np.float32)
    round_bootstraps(rounded := exact.copy())
    assert not rounded[exact == 0].any()
    errors = np.log(rounded[1:] + 0.5).var(axis=1) / np.log(exact[1:] + 0.5).var(axis=1) - 1
    assert np.median(np.abs(errors)) < 0.01
    assert abs(errors.mean()) < 0.003
