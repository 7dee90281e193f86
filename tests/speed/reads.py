"""Read synthesis: 2x100 pairs with errors, shuffled, beside Rsubread's simReads."""

import re
from pathlib import Path

import numpy as np

from spikebench import simulate_counts
from spikebench.config.library import Library
from spikebench.config.reference import Reference
from spikebench.io.fasta import read_fasta
from spikebench.reads.output import write_fastq
from spikebench.reads.synthesis import synthesize_reads
from spikebench.reference.build import build_reference_table, write_sequences
from tests.speed.timing import Timing, time_call, time_in_r, time_spikebench

SIZES = {"small": (3000, 1), "large": (200_000, 300)}
SIMREADS = """
args <- commandArgs(TRUE); counts <- read.csv(args[2])$count; setwd(dirname(args[1]))
cat("", sum(system.time(Rsubread::simReads(args[1], counts / Rsubread::scanFasta(args[1])$Length,
  "r", library.size = sum(counts), read.length = 100, paired.end = TRUE))[1:2]))
"""


def prepare_inputs(transcript_count, read_count, directory):
    settings = Reference(transcripts=transcript_count)
    write_sequences(build_reference_table(settings, 7), settings, 7, directory / "t.fa")
    counts = simulate_counts(7, {"transcripts": transcript_count}, replicates=2).transcripts["A1"]
    counts[:] = np.random.default_rng(7).multinomial(read_count, counts / counts.sum())
    counts.rename("count").to_csv(directory / "counts.csv")
    return read_fasta(directory / "t.fa")[0], counts.to_numpy()


def measure_stage(size, directory):
    transcript_count, millions = SIZES[size]
    sequences, counts = prepare_inputs(transcript_count, millions * 10**6, directory)
    arguments = "reads", "--fasta", directory / "t.fa", "--counts", directory / "counts.csv"
    job = f"{millions} M pairs from {transcript_count:,} transcripts"

    def write(counts, *paths):
        return time_call(
            lambda: write_fastq(synthesize_reads(sequences, counts, Library(), 1), paths)
        )

    null = Path("/dev/null")
    write(counts // 1000, null, null)
    if size == "large":
        yield Timing(
            job, "command line", time_spikebench(*arguments, "--out1", null, "--out2", null)
        )
        yield Timing(job.replace("300 M", "30 M"), "Python", write(counts // 10, null, null))
        return
    yield Timing(job, "Python", write(counts, null, null))
    gzip_paths = directory / "1.fq.gz", directory / "2.fq.gz"
    (directory / "simreads.R").write_text(SIMREADS)
    # simReads rejects long lines.
    (directory / "t.fa").write_text(
        re.sub(r"([ACGT]{80})(?!\n)", r"\1\n", (directory / "t.fa").read_text())
    )
    peer = (
        "simReads",
        time_in_r(directory / "simreads.R", directory / "t.fa", directory / "counts.csv"),
    )
    yield Timing(f"{job}, gzipped", "Python", write(counts, *gzip_paths), *peer)
    yield Timing(
        f"{job}, gzipped",
        "command line",
        time_spikebench(*arguments, "--out1", gzip_paths[0], "--out2", gzip_paths[1]),
        *peer,
    )
