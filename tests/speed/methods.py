"""Time each test, with its usual normalization, and the slower normalizations against R."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from spikebench import simulate_counts
from spikebench.core.count_data import Bootstraps, CountData, passes_filter
from spikebench.datasets.formulas import build_design
from tests.helpers import ROOT, compute_builtin_scale, compute_result_table
from tests.speed.timing import Timing, time_call, time_in_r

SIZES = {"small": (2000, 3), "large": (65_000, 5)}
PAIRS = {"small": [25], "large": [25, 50, 100]}
PEERS = ROOT / "tests/peers.R"
METHODS = {  # By their names in peers.R, where R has them.
    "deseq2": "deseq2+median_ratio",
    "edger": "edger+tmm",
    "edger_ql": {"test": "edger_ql", "options": {"legacy": True}},
    "edger_ql 4": "edger_ql+tmm",
    "voom": "voom+tmm",
    "sleuth": "sleuth+alr",
    "swish": "swish+median_ratio",
    "aldex2": "aldex2+clr",
}
NORMALIZATIONS = "median_ratio", "tmm", "quantile", "deconvolution", "ideges", "anchored"


def write_dataset(row_count, replicate_count, directory):
    """Return simulated counts that pass the filter, and write counts.tsv and samples.tsv."""
    size = min(3 * row_count, 200_000)
    experiment = simulate_counts(
        11, {"transcripts": size}, replicates=replicate_count, changed_fraction=0.1
    )
    counts = experiment.transcripts[experiment.samples.index]
    counts = counts[passes_filter(counts.to_numpy(), replicate_count)][-row_count:]
    samples = experiment.samples[["condition", "batch"]]
    spikes = counts.index.intersection(experiment.controls.index)
    counts.to_csv(directory / "counts.tsv", sep="\t")
    samples.to_csv(directory / "samples.tsv", sep="\t")
    return CountData(
        counts.index,
        samples,
        counts.to_numpy(float),
        spike_ins=spikes,
        controls=pd.DataFrame(1.0, spikes, samples.index),
    )


def add_bootstraps(data):
    rng, totals = np.random.default_rng(0), data.counts.sum(axis=0)
    drawn = (
        rng.poisson(column[:, None], (len(column), 100)).astype(np.float32)
        for column in data.counts.T
    )
    bootstraps = tuple(Bootstraps(replicates, replicates.sum(axis=0)) for replicates in drawn)
    return replace(
        data,
        effective_lengths=np.ones(data.counts.shape),
        rate_totals=totals,
        bootstraps=bootstraps,
    )


def measure_stage(size, directory):
    data = add_bootstraps(write_dataset(*SIZES[size], directory))
    shape = "{:,} x {}".format(*data.counts.shape)
    yield from _time_tests(data, shape, directory)
    transcripts = min(3 * SIZES[size][0], 200_000)
    cost = time_call(partial(simulate_counts, 1, {"transcripts": transcripts}))
    yield Timing(f"simulating {transcripts:,} transcripts", "Python", cost)
    design = build_design(data.samples)
    for name in NORMALIZATIONS if size == "large" else ():
        cost = time_call(partial(compute_builtin_scale, name, data, design))
        peer = time_in_r(PEERS, name, directory / "counts.tsv")
        yield Timing(f"{name}, {shape}", "Python", cost, "R", peer)
    for pair_count in PAIRS[size]:
        yield from _time_paired_designs(pair_count, directory)


def time_method(data, method, formula="~condition"):
    """Time `method` after a call on a subset has loaded its kernels."""
    subset = data.select_features(np.arange(len(data.features)) >= len(data.features) - 2000)
    compute_result_table(subset, method, formula=formula)
    return time_call(partial(compute_result_table, data, method, formula=formula))


def _time_tests(data, shape, directory):
    counts = directory / "counts.tsv"
    for test, method in METHODS.items():
        job, peer = f"{test}, {shape}", time_in_r(PEERS, test, counts)
        yield Timing(job, "Python", time_method(data, method), "R", peer)
        if test.startswith("edger"):
            cost = time_method(data, method, "~batch + condition")
            batched = time_in_r(PEERS, f"{test}_batch", counts)
            yield Timing(f"{job}, with a batch", "Python", cost, "R", batched)


def _time_paired_designs(pair_count, directory):
    """Time paired designs. R's time is cubic in `pair_count`, so R runs only the smallest."""
    data = write_dataset(1000, pair_count, directory)
    data = replace(
        data, samples=data.samples.assign(pair=[f"p{index}" for index in range(pair_count)] * 2)
    )
    for test in ("deseq2", "edger"):
        cost = time_method(data, METHODS[test], "~pair + condition")
        peer = (
            time_in_r(PEERS, f"{test}_paired", directory / "counts.tsv")
            if pair_count <= 25
            else None
        )
        yield Timing(
            f"{test}, {len(data.features):,} x {pair_count} pairs", "Python", cost, "R", peer
        )
