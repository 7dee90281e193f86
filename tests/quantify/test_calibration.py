"""Tests of the equivalence classes that the `classes` engine computes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spikebench.config.library import Library
from spikebench.io.fasta import Sequences
from spikebench.quantify.classes import calibration as calibration_module
from spikebench.quantify.classes.bus import read_fragment_histograms
from spikebench.quantify.classes.calibration import Calibration, calibrate
from spikebench.quantify.classes.kmers import K
from spikebench.quantify.classes.substitutions import SubstitutionSampler
from spikebench.quantify.index import get_or_build_index
from spikebench.reference.splicing import draw_random_bases
from tests.quantify.pseudoalignment import reverse_complement, run_kallisto_bus, simulate_classes
from tests.quantify.quantifiers import locate_quantifier

ERROR_FREE = {"rate": 0}


def make_sequences(texts):
    names = pd.Index([f"t{row}" for row in range(len(texts))])
    bases = np.frombuffer(bytearray().join(texts), np.uint8)
    return Sequences(names, bases, np.array([len(text) for text in texts]))


def make_exons(count, rng, max_length=250):
    return [
        draw_random_bases(rng.integers(1, max_length), 0.5, rng).tobytes() for _ in range(count)
    ]


def list_kmers(text):
    kmers = (bytes(text[start : start + K]) for start in range(len(text) - K + 1))
    return [kmer for kmer in kmers if b"N" not in kmer]


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.booleans(), st.sampled_from(["unstranded", "forward", "reverse"]))
def test_class_equals_intersection_of_kmer_sets(seed, paired, strand):
    """The transcripts have repeats, inversions, homopolymers, ambiguous bases and poly-A tails."""
    rng = np.random.default_rng(seed)
    exons = [*make_exons(7, rng, 120), b"N", b"C" * 40, b"GT" * 25]
    exons += map(reverse_complement, exons[:3])
    texts = [
        b"".join(exons[exon] for exon in rng.integers(len(exons), size=rng.integers(1, 7)))
        + b"A" * rng.choice([0, 20])
        for _ in range(8)
    ]
    indexed = [text.rstrip(b"A") if text.endswith(b"A" * 10) else text for text in texts]
    sense = [set(list_kmers(text)) for text in indexed]
    either = [kmers | set(map(reverse_complement, kmers)) for kmers in sense]
    all_kmers = set().union(*either)
    library = Library(
        paired=paired,
        strand=strand,
        read_length=60,
        fragment_length={"mean": 130},
        errors=ERROR_FREE,
    )
    reads, classes, _ = simulate_classes(make_sequences(texts), library, 100, seed)
    for mates, actual in zip(reads, classes, strict=True):
        oriented = [
            reverse_complement(read) if (strand == "reverse") != mate else read
            for mate, read in enumerate(mates)
        ]
        kmers = {kmer for read in oriented for kmer in list_kmers(read)} & all_kmers
        candidates = either if strand == "unstranded" else sense
        assert actual == tuple(row for row in range(8) if kmers and kmers <= candidates[row])


@pytest.fixture(scope="module")
def gene_family(tmp_path_factory):
    """Isoforms, an antisense transcript, and a paralog that differs at every 80th base."""
    rng = np.random.default_rng(0)
    exons = make_exons(12, rng)
    texts = [b"".join(exon for exon in exons if rng.random() < 0.75) for _ in range(6)]
    paralog = bytearray(texts[0])
    paralog[::80] = paralog[::80].translate(bytes.maketrans(b"ACGT", b"CGTA"))
    unique = draw_random_bases(900, 0.5, rng).tobytes()
    sequences = make_sequences([*texts, paralog, reverse_complement(texts[1][:600]), unique])
    fasta = tmp_path_factory.mktemp("gene_family") / "transcripts.fa"
    with fasta.open("wb") as file:
        sequences.write(file)
    kallisto = locate_quantifier("kallisto")
    return sequences, kallisto, get_or_build_index(kallisto, [fasta])


@pytest.mark.parametrize(
    ("paired", "strand"), [(True, "unstranded"), (True, "reverse"), (False, "forward")]
)
def test_classes_of_erroneous_reads_match_kallisto(gene_family, tmp_path, paired, strand):
    sequences, *kallisto = gene_family
    library = Library(paired=paired, strand=strand, errors={"rate": 0.01})
    reads, actual, lengths = simulate_classes(sequences, library, 10_000)
    expected = run_kallisto_bus(*kallisto, library, reads, tmp_path)
    assert np.mean([a == b for a, b in zip(actual, expected, strict=True)]) > 0.999
    if paired:
        histogram = read_fragment_histograms(tmp_path)[0]
        assert np.abs(np.bincount(lengths, minlength=1000) - histogram).sum() < 0.01 * len(lengths)


def test_substitutions_follow_error_profile():
    rates = np.array([[0, 0.01, 0.5], [0.1, 0.75, 0]])
    errors = SubstitutionSampler(rates).draw_substitutions(100_000, np.random.default_rng(0))
    counts = np.bincount(errors.reads % 2 * 3 + errors.offsets, minlength=6)
    assert counts / 100_000 == pytest.approx(rates.ravel(), rel=0.05)


@pytest.mark.parametrize("bases_per_batch", [2**24, 2**16])
def test_calibration_matches_theory_for_shared_prefix(monkeypatch, tmp_path, bases_per_batch):
    """A single read is ambiguous if it lies within the 1,000 bases that both transcripts share."""
    monkeypatch.setattr(calibration_module, "BASES_PER_BATCH", bases_per_batch)
    rng = np.random.default_rng(0)
    prefix, first, second = (draw_random_bases(1000, 0.5, rng).tobytes() for _ in range(3))
    sequences = make_sequences([prefix + b"C" + first, b"ACGT", prefix + b"G" + second])
    library = Library(paired=False, strand="forward", fragment_length={"sd": 0}, errors=ERROR_FREE)
    calibrate(sequences, np.array([5000.0, 10, 0]), library, 1).save(tmp_path / "saved.npz")
    calibration = Calibration.load(tmp_path / "saved.npz")
    assert calibration.classes.toarray().tolist() == [[True, False, True], [True, False, False]]
    ambiguous = (1000 - 100 + 1) / (2001 - 250 + 1)
    expected = np.array([[ambiguous, 1 - ambiguous], [0, 0], [0, 0]])
    actual = calibration.outcomes.toarray() / calibration.read_counts[0]
    assert actual == pytest.approx(expected, abs=3e-4)


def test_calibration_without_kmers_has_no_classes():
    calibration = calibrate(make_sequences([b"ACGT" * 5]), np.array([10.0]), Library(), 1)
    assert calibration.outcomes.shape == (1, 0)
