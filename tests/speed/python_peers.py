"""Time each test, with its usual normalization, against the Python packages that implement it."""

from functools import partial

import edgepython
import numpy as np
import pandas as pd
import pyedger
import pylimma
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats

import spikebench
from tests.speed.methods import time_method, write_dataset
from tests.speed.timing import Timing, select_median, time_call

SIZES = {"small": (2000, 3), "large": (20_000, 5)}
REPEAT_COUNT, MAX_REPEATED_SECONDS = 5, 10


def run_pydeseq2(counts, design):
    metadata = pd.DataFrame({"condition": np.where(design[:, 1], "B", "A")}, counts.columns)
    model = DeseqDataSet(counts=counts.T, metadata=metadata, n_cpus=1, quiet=True)
    model.deseq2()
    DeseqStats(model, ["condition", "B", "A"], n_cpus=1, quiet=True).summary()


def normalize_with_edgepython(counts):
    return edgepython.calc_norm_factors(edgepython.make_dgelist(counts.to_numpy()))


def normalize_with_pyedger(counts):
    return pyedger.calc_norm_factors(pyedger.DGEList(counts=counts.to_numpy()))


def run_likelihood_ratio_test(package, normalize, counts, design):
    data = package.estimate_glm_common_disp(normalize(counts), design)
    data = package.estimate_glm_tagwise_disp(
        package.estimate_glm_trended_disp(data, design), design
    )
    package.top_tags(package.glm_lrt(package.glm_fit(data, design), coef=1), n=len(counts))


def run_edgepython_quasi_likelihood(counts, design):
    fit = edgepython.glm_ql_fit(normalize_with_edgepython(counts), design)
    edgepython.top_tags(edgepython.glm_ql_ftest(fit, coef=1), n=len(counts))


def run_pyedger_quasi_likelihood(counts, design):
    fit = pyedger.glm_ql_fit(
        pyedger.estimate_disp(normalize_with_pyedger(counts), design=design), design
    )
    pyedger.top_tags(pyedger.glm_qlf_test(fit, coef=1), n=len(counts))


def run_pylimma(counts, design):
    samples = normalize_with_edgepython(counts)["samples"]
    library_sizes = (samples["lib.size"] * samples["norm.factors"]).to_numpy()
    fit = pylimma.lm_fit(pylimma.voom(counts.to_numpy(), design, lib_size=library_sizes), design)
    pylimma.top_table(pylimma.e_bayes(fit), coef=1, number=len(counts))


PEERS = {
    "deseq2+median_ratio": {"PyDESeq2": run_pydeseq2},
    "edger+tmm": {
        "edgepython": partial(run_likelihood_ratio_test, edgepython, normalize_with_edgepython),
        "pyedger": partial(run_likelihood_ratio_test, pyedger, normalize_with_pyedger),
    },
    "edger_ql+tmm": {
        "edgepython": run_edgepython_quasi_likelihood,
        "pyedger": run_pyedger_quasi_likelihood,
    },
    "voom+tmm": {"pylimma": run_pylimma},
}


def time_repeatedly(function):
    """Return the median cost of `function`, or that of one call if it is slow."""
    costs = [time_call(function)]
    while len(costs) < REPEAT_COUNT and costs[0].wall < MAX_REPEATED_SECONDS:
        costs.append(time_call(function))
    return select_median(costs)


def measure_stage(size, directory):
    """Yield the method alone, then `analyze`, which adds input checks and the relative columns."""
    data = write_dataset(*SIZES[size], directory)
    counts = pd.DataFrame(data.counts.astype(int), data.features, data.samples.index)
    design = np.column_stack([np.ones(len(data.samples)), data.samples["condition"] == "B"])
    for method, peers in PEERS.items():
        job = "{}, {:,} x {}".format(method, *counts.shape)
        analyze = partial(spikebench.analyze, counts, data.samples, [method])
        method_cost = select_median([time_method(data, method) for _ in range(REPEAT_COUNT)])
        analyze_cost = time_repeatedly(analyze)
        for name, run_peer in peers.items():
            run_peer(counts[-500:], design)  # Compile the peer's kernels.
            peer_cost = time_repeatedly(partial(run_peer, counts, design))
            yield Timing(job, "Python, the method alone", method_cost, name, peer_cost)
            yield Timing(job, "Python, analyze()", analyze_cost, name, peer_cost)
