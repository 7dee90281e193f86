"""Random sequences with the structure that makes quantification hard: shared exons and paralogs."""

import numpy as np
import pandas as pd

from spikebench.core.arrays import Bytes
from spikebench.io.fasta import Sequences

# A gene is a chain of exons, as long as its longest isoform. An isoform is a run of them with some
# skipped, and a unique sequence at one end. The exon lengths are those of Ensembl's internal exons.
# The other parameters match the distribution of the fraction of a transcript's 31-mers that no
# other isoform has (tests/verification/test_human.py).
MEDIAN_EXON_LENGTH = 117
EXON_LOG_SD = 0.57
SKIPPED_EXON_FRACTION = 0.03
UNIQUE_END_BETA = 0.22, 1.6
"""Parameters of the beta distribution of the fraction of an isoform that its unique end takes."""

PARALOG_FRACTION = 0.08
PARALOG_DIVERGENCE_RANGE = (0.005, 0.08)

BASES = np.frombuffer(b"ATGC", np.uint8)


def draw_random_bases(length: int, gc: float, rng: np.random.Generator) -> Bytes:
    """Draw `length` independent bases with the expected GC fraction `gc`."""
    draws = rng.integers(0, 2**16, length, dtype=np.uint16)
    return BASES[(draws & 1) + 2 * (draws < gc * 2**16).view(np.uint8)]


def generate_sequences(baseline: pd.DataFrame, rng: np.random.Generator) -> Sequences:
    """Generate a sequence for each row of `baseline`, with its `length`, `gc` and `gene_id`."""
    lengths = baseline["length"].to_numpy()
    gc = baseline["gc"].to_numpy()
    sequences = Sequences(baseline.index, np.empty(lengths.sum(), np.uint8), lengths)
    chains: list[Bytes] = []
    for rows in baseline.groupby("gene_id", sort=False).indices.values():
        chain = draw_random_bases(lengths[rows].max(), gc[rows[0]], rng)
        if chains and rng.random() < PARALOG_FRACTION:
            _copy_with_mutations(chains[rng.integers(len(chains))], chain, rng)
        chains.append(chain)
        exons = _draw_exon_indices(len(chain), rng)
        for row in rows:
            sequences[row][:] = _draw_isoform(chain, exons, lengths[row], gc[row], rng)
    return sequences


def _copy_with_mutations(parent: Bytes, child: Bytes, rng: np.random.Generator) -> None:
    """Overwrite the start of `child` with `parent`, except at randomly drawn divergent bases."""
    shared = min(len(parent), len(child))
    np.copyto(
        child[:shared],
        parent[:shared],
        where=rng.random(shared) > rng.uniform(*PARALOG_DIVERGENCE_RANGE),
    )


def _draw_exon_indices(length: int, rng: np.random.Generator) -> np.ndarray:
    """Draw exon lengths, and return the exon index of each of `length` bases."""
    ends = np.cumsum(rng.lognormal(np.log(MEDIAN_EXON_LENGTH), EXON_LOG_SD, length // 50 + 1))
    return np.searchsorted(ends, np.arange(length))


def _draw_isoform(
    chain: Bytes, exons: np.ndarray, length: int, gc: float, rng: np.random.Generator
) -> Bytes:
    """Draw `length` bases: a run of `chain` with skipped exons, and random bases at one end."""
    at_start, offset = rng.random(2)
    spliced = chain[(rng.random(exons[-1] + 1) > SKIPPED_EXON_FRACTION)[exons]]
    shared_length = min(round(length * (1 - rng.beta(*UNIQUE_END_BETA))), len(spliced))
    start = int(offset * (len(spliced) - shared_length + 1))
    parts = [
        spliced[start : start + shared_length],
        draw_random_bases(length - shared_length, gc, rng),
    ]
    return np.concatenate(parts[::-1] if at_start < 0.5 else parts)
