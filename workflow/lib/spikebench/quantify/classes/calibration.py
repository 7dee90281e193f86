"""The probabilities with which each transcript's reads fall into kallisto's equivalence classes."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from spikebench.config.library import Library
from spikebench.core.arrays import Floats, Integers
from spikebench.io.fasta import Sequences
from spikebench.io.files import write_atomically
from spikebench.quantify.classes.bus import FRAGMENT_BINS
from spikebench.quantify.classes.contigs import build_contig_index, find_compatible_transcripts
from spikebench.quantify.classes.intersection import Assignments, assign_classes
from spikebench.quantify.classes.matching import match_fragments
from spikebench.quantify.classes.substitutions import SubstitutionSampler
from spikebench.reads.model import ReadModel, build_read_model
from spikebench.reads.placement import Fragments, build_fragments
from spikebench.reference.fragments import compute_fragment_probabilities, compute_mean_and_sd

log = logging.getLogger(__name__)

MIN_READS = 48
OVERSAMPLING = 1.5
"""Calibration reads of a transcript for each read that it has in a typical sample."""
MAX_READS_PER_BASE = 8
"""Evenly spaced reads find all of a transcript's frequent classes long before this."""
BASES_PER_BATCH = 2**24

# Increments of a low-discrepancy sequence in length, start and strand (Roberts 2018).
_INCREMENTS = 1.2207440846057595 ** -np.arange(1.0, 4.0)
_MATRIX_FIELDS = "data", "indices", "indptr"


@dataclass(frozen=True)
class Calibration:
    """The equivalence classes of a reference and a library, and each transcript's reads in them."""

    classes: csr_array
    """Classes x transcripts: the members of each class."""
    outcomes: csr_array
    """Transcripts x classes: the number of each transcript's calibration reads in each class."""
    read_counts: Integers
    """Calibration reads of each transcript, including those that did not align."""
    fragment_weights: Floats
    """For pairs, the probability that kallisto measures a pair and finds each length. For single
    reads, the normal density that it assumes."""
    paired: bool

    def save(self, path: Path) -> None:
        """Write the calibration to `path`, as a NumPy archive."""
        arrays: dict[str, Any] = {
            "read_counts": self.read_counts,
            "fragment_weights": self.fragment_weights,
            "paired": self.paired,
        }
        for name, matrix in (("classes", self.classes), ("outcomes", self.outcomes)):
            arrays |= {f"{name}_{key}": getattr(matrix, key) for key in (*_MATRIX_FIELDS, "shape")}
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a calibration that `save` wrote."""
        with np.load(path) as arrays:
            classes, outcomes = (
                csr_array(
                    tuple(arrays[f"{name}_{key}"] for key in _MATRIX_FIELDS),
                    tuple(arrays[f"{name}_shape"]),
                )
                for name in ("classes", "outcomes")
            )
            read_counts, weights = arrays["read_counts"], arrays["fragment_weights"]
            return cls(classes, outcomes, read_counts, weights, bool(arrays["paired"]))


def calibrate(
    sequences: Sequences, expected_counts: Floats, library: Library, seed: int
) -> Calibration:
    """Pseudoalign simulated reads of each transcript whose `expected_counts` is positive.

    `expected_counts` is the number of reads that each transcript has in a typical sample.
    """
    rng, model = np.random.default_rng(seed), build_read_model(library)
    depths = np.minimum(OVERSAMPLING * expected_counts, MAX_READS_PER_BASE * sequences.lengths)
    read_counts = np.where(expected_counts > 0, depths + MIN_READS, 0).astype(np.int64)
    read_weights = expected_counts / expected_counts.sum() / np.maximum(read_counts, 1)
    log.info("calibrating with %s reads", f"{read_counts.sum():,}")

    index = build_contig_index(sequences)
    compatible = find_compatible_transcripts(index, library.strand != "unstranded")
    tally, fragment_weights = _ClassTally(len(read_counts)), np.zeros(FRAGMENT_BINS)
    error_sampler = SubstitutionSampler(model.error_rates)
    for fragments in _generate_even_fragments(read_counts, sequences.lengths, model, rng):
        substitutions = error_sampler.draw_substitutions(len(fragments.sources), rng)
        matches = match_fragments(index, fragments, substitutions, *model.error_rates.shape)
        assignments = assign_classes(matches, compatible)
        tally.add_batch(fragments.sources, assignments)
        is_unique = (np.diff(assignments.member_bounds) == 1)[assignments.fragment_classes]
        measured = fragments[is_unique & matches.spans_one_contig]
        weights = np.bincount(measured.lengths, read_weights[measured.sources], FRAGMENT_BINS)
        fragment_weights += weights[:FRAGMENT_BINS]
    del index, compatible

    if not library.paired:
        mean, sd = compute_mean_and_sd(compute_fragment_probabilities(library.fragment_length))
        fragment_weights = np.exp(-0.5 * ((np.arange(FRAGMENT_BINS) - mean) / max(sd, 1)) ** 2)
    return Calibration(*tally.merge_batches(), read_counts, fragment_weights, library.paired)


class _ClassTally:
    """Counts each transcript's reads in each class, over batches that number their own classes."""

    def __init__(self, transcript_count: int) -> None:
        self._transcript_count = transcript_count
        self._digests: list[np.ndarray] = []
        self._classes: list[csr_array] = []
        self._outcomes: list[csr_array] = []

    def add_batch(self, sources: Integers, assignments: Assignments) -> None:
        fragment_classes, digests, bounds, members = assignments
        shape = len(digests), self._transcript_count
        self._digests.append(digests)
        self._classes.append(csr_array((np.ones(len(members), bool), members, bounds), shape))
        unit_counts = np.ones(len(sources), np.int32)
        outcomes = csr_array((unit_counts, (fragment_classes, sources)), shape)
        self._outcomes.append(outcomes.copy())

    def merge_batches(self) -> tuple[csr_array, csr_array]:
        """Return the classes (classes x transcripts) and their read counts (transcripts x classes).

        The classes are distinct, not empty, and in order of first appearance.
        """
        classes = vstack(self._classes, "csr")
        outcomes = vstack(self._outcomes, "csr").tocoo()
        _, first_rows, inverse = np.unique(
            np.concatenate(self._digests), return_index=True, return_inverse=True
        )
        entries = outcomes.col, first_rows[inverse][outcomes.row].astype(np.int32)
        rows = np.sort(first_rows[np.diff(classes.indptr)[first_rows] > 0])
        return classes[rows], csr_array((outcomes.data, entries), outcomes.shape[::-1])[:, rows]


def _generate_even_fragments(
    read_counts: Integers, lengths: Integers, model: ReadModel, rng: np.random.Generator
) -> Iterator[Fragments]:
    """Yield batches of fragments, evenly spaced along each transcript.

    The calibration's sampling error recurs in every sample, and random fragments would need many
    times more reads to make it as small.
    """
    ends, phases = np.cumsum(read_counts), rng.random((3, len(read_counts)))
    starts = ends - read_counts
    batch_size = BASES_PER_BATCH // max(model.error_rates.size, 200)
    for start in range(0, ends[-1], batch_size):
        end = min(start + batch_size, ends[-1])
        rows = np.arange(*np.searchsorted(ends, [start, end - 1], "right") + np.array([0, 1]))
        counts = np.minimum(ends[rows], end) - np.maximum(starts[rows], start)
        sources = np.repeat(rows.astype(np.int32), counts)
        ranks = np.arange(start, end) - np.repeat(starts[rows], counts)
        uniforms = np.repeat(phases[:, rows], counts, axis=1)
        uniforms[1] = (uniforms[1] + ranks) / np.repeat(read_counts[rows], counts)
        uniforms[::2] += _INCREMENTS[::2, None] * ranks
        uniforms -= np.floor(uniforms)
        yield build_fragments(sources, lengths, model, uniforms)
