"""Quantification of one simulated sample by a real quantifier."""

import logging
from pathlib import Path

from spikebench.config.library import Library
from spikebench.core.arrays import Integers
from spikebench.io.fasta import Sequences
from spikebench.quantify.programs import Quantifier
from spikebench.quantify.runner import quantify_sample
from spikebench.reads.output import write_fastq
from spikebench.reads.synthesis import synthesize_reads

log = logging.getLogger(__name__)


def quantify_simulated_reads(
    quantifier: Quantifier,
    index: Path,
    sequences: Sequences,
    counts: Integers,
    library: Library,
    bootstraps: int,
    seed: int,
    output_directory: Path,
    keep_reads: bool = False,
) -> None:
    """Synthesize `counts` reads and quantify them into `output_directory`.

    With `keep_reads`, the FASTQ files are written beside it, and each read's name has its source.
    """
    log.info("sample %s: %s reads", output_directory.name, f"{counts.sum():,}")
    blocks = synthesize_reads(sequences, counts, library, seed, name_sources=keep_reads)
    files = [
        output_directory.with_name(f"{output_directory.name}_{mate + 1}.fastq.gz")
        for mate in range(1 + library.paired)
    ]
    if keep_reads:
        write_fastq(blocks, files)
    reads = files if keep_reads else blocks
    quantify_sample(
        quantifier, index, reads, library, bootstraps, seed, output_directory, int(counts.sum())
    )
