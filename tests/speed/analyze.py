"""Time whole `spikebench analyze` jobs, with start-up and the report, against bare R scripts."""

import shutil
from functools import partial

from tests.speed.methods import METHODS, PEERS, SIZES, write_dataset
from tests.speed.timing import Timing, select_median, time_command, time_spikebench

REPEAT_COUNT = 3
WIDE_REPLICATE_COUNTS = {"small": [], "large": [25, 250]}


def time_analyze(directory, method):
    """Time `spikebench analyze` on the files that `write_dataset` wrote."""
    files = "--samples", directory / "samples.tsv", "--counts", directory / "counts.tsv"
    return time_spikebench("analyze", *files, "--out", directory / "out", "--method", method)


def time_r_script(directory, test):
    command = ["Rscript", PEERS, test, directory / "counts.tsv", directory / "r.tsv"]
    return time_command(command)


def measure_stage(size, directory):
    shape = "{:,} x {}".format(*write_dataset(*SIZES[size], directory).counts.shape)
    for test in ("deseq2", "edger", "voom"):
        jobs = [partial(time_analyze, directory, METHODS[test])]
        jobs += [partial(time_r_script, directory, test)] if shutil.which("Rscript") else []
        costs = [[job() for job in jobs] for _ in range(REPEAT_COUNT)]
        cost, *peer_cost = map(select_median, zip(*costs, strict=True))
        yield Timing(f"{test}, {shape}", "command line", cost, "Rscript, no report", *peer_cost)
    for replicate_count in WIDE_REPLICATE_COUNTS[size]:
        shape = "{:,} x {}".format(*write_dataset(60_000, replicate_count, directory).counts.shape)
        for method in ("voom+anchored", "deseq2+median_ratio"):
            yield Timing(f"{method}, {shape}", "command line", time_analyze(directory, method))
