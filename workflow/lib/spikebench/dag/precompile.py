"""Compile kernels ahead of the jobs that need them, which load them from numba's cache."""

import numpy as np
import pandas as pd

from spikebench.config.library import Library
from spikebench.core.comparison import Comparison
from spikebench.core.count_data import CountData
from spikebench.core.data_properties import DataProperties
from spikebench.datasets.formulas import build_design
from spikebench.methods.runner import run_methods
from spikebench.methods.selection import MethodList

TESTS_BY_FAMILY = {"aldex": ["aldex2"], "deseq2": ["deseq2"], "edger": ["edger", "edger_ql"]}


def compile_kernels(family: str) -> None:
    """Compile the kernels of `family`: `reads`, `classes`, `sleuth` or one of `TESTS_BY_FAMILY`."""
    rng = np.random.default_rng(0)
    if family in TESTS_BY_FAMILY:
        _run_tests(TESTS_BY_FAMILY[family], rng)
    elif family == "sleuth":
        _summarize_bootstraps()
    elif family == "reads":
        _synthesize_reads(rng)
    else:
        _estimate_counts(rng)


def _run_tests(tests: list[str], rng: np.random.Generator) -> None:
    samples = pd.DataFrame(
        {"condition": list("AAAABBBB"), "batch": list("xyxyxyxy")}, list("abcdefgh")
    )
    means = np.geomspace(5, 5000, 400)[:, None]
    counts = rng.poisson(means * rng.gamma(8, 1 / 8, (len(means), len(samples)))).astype(float)
    data = CountData(pd.Index(map(str, range(len(counts))), dtype=str), samples, counts)
    methods = MethodList(entries=tests).resolve(DataProperties())
    formulas = ["~condition"]
    if all(method.tool.takes_covariates for method in methods):
        formulas.append("~batch + condition")
    for formula in formulas:
        list(run_methods(methods, [Comparison("warm-up", data, build_design(samples, formula), 0)]))


def _summarize_bootstraps() -> None:
    from spikebench.stats.inferential_variance import ScaledBootstraps, compute_log_variances

    factors = np.ones(2, np.float32)
    bootstraps = ScaledBootstraps(np.outer(factors, factors), factors, factors)
    compute_log_variances(bootstraps, 0.5, "multiplicative")


def _synthesize_reads(rng: np.random.Generator) -> None:
    from spikebench.io.fasta import Sequences
    from spikebench.reads.synthesis import synthesize_reads
    from spikebench.reference.splicing import draw_random_bases

    sequences = Sequences(pd.Index(["one"]), draw_random_bases(500, 0.5, rng), np.array([500]))
    list(synthesize_reads(sequences, np.array([10]), Library(), 0))


def _estimate_counts(rng: np.random.Generator) -> None:
    from scipy.sparse import csr_array

    from spikebench.quantify.classes import em
    from spikebench.quantify.classes.engine import round_bootstraps

    classes, counts = csr_array(np.tri(3, dtype=bool)), np.array([5, 50, 500])
    em.estimate(classes, counts[:, None], np.ones((3, 1)))
    round_bootstraps(em.bootstrap(classes, counts, np.ones(3), 10, 2, rng))
