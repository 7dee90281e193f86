"""The `classes` engine, beside `kallisto index`, and synthesis with `kallisto quant -b 100`."""

from dataclasses import replace
from functools import cache

import numpy as np

from spikebench.config.library import Library
from spikebench.dag.precompile import compile_kernels
from spikebench.quantify.classes.calibration import calibrate
from spikebench.quantify.classes.engine import quantify_counts
from spikebench.quantify.index import get_or_build_index
from spikebench.quantify.streamed import quantify_simulated_reads
from tests.quantify.quantifiers import locate_quantifier
from tests.speed.reads import prepare_inputs
from tests.speed.timing import Timing, time_call

SIZES = {"small": 2000, "large": 20_000}


def measure_stage(size, directory):
    transcript_count, kallisto = SIZES[size], locate_quantifier("kallisto")
    sequences, counts = prepare_inputs(transcript_count, 150 * transcript_count, directory)
    compile_kernels("reads")
    compile_kernels("classes")
    calibrate(sequences.select(np.arange(10)), np.ones(10), Library(), 1)

    get_calibration = cache(lambda: calibrate(sequences, counts + 0.1, Library(), 1))
    get_index = cache(lambda: get_or_build_index(kallisto, [directory / "t.fa"]))
    label = f"{transcript_count:,} transcripts"
    index_cost = "kallisto index alone", time_call(get_index)
    yield Timing(f"calibration, {label}", "Python", time_call(get_calibration), *index_cost)

    def quantify_with_classes():
        inputs = get_calibration(), sequences.names, sequences.lengths, np.c_[counts]
        quantify_counts(*inputs, 100, [1])[0].bootstraps()

    def time_reads(quantifier):
        inputs = get_index(), sequences, counts, Library(), 100, 1, directory / "out"
        return time_call(lambda: quantify_simulated_reads(quantifier, *inputs))

    peer_cost = time_reads(replace(kallisto, native_bootstraps=True))
    reads_cost, classes_cost = time_reads(kallisto), time_call(quantify_with_classes)
    yield Timing(
        f"one sample's reads, {label}", "Python", reads_cost, "kallisto's own bootstraps", peer_cost
    )
    yield Timing(f"one sample, {label}", "Python", classes_cost, "reads and kallisto", peer_cost)
