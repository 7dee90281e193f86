"""Read synthesis, against a slow reference implementation that uses each read's named source."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from spikebench.config.library import Library
from spikebench.io.fasta import Sequences
from spikebench.reads.synthesis import synthesize_reads
from spikebench.reference.splicing import draw_random_bases

ERROR_FREE = {"errors": {"rate": 0}}


def make_transcripts(*lengths):
    bases = draw_random_bases(sum(lengths), 0.5, np.random.default_rng(1))
    bases[5::97] = ord("N")
    return Sequences(pd.Index([f"t{n}" for n in range(len(lengths))]), bases, np.array(lengths))


def reverse_complement(text):
    return text[::-1].translate(str.maketrans("ACGT", "TGCA"))


def synthesize_table(sequences, counts, seed=0, **library):
    settings = Library(**library)
    blocks = list(synthesize_reads(sequences, np.array(counts), settings, seed, name_sources=True))
    mates = [
        b"".join(block[n].tobytes() for block in blocks).decode().splitlines()
        for n in range(1 + settings.paired)
    ]
    assert mates[0][::4] == mates[-1][::4]
    table = pd.DataFrame(
        [name.split(":")[1:] for name in mates[0][::4]],
        columns=["source", "start", "end", "strand"],
    )
    table = table.astype({"start": int, "end": int}).assign(quality=mates[0][3::4])
    texts = {name: sequences[row].tobytes().decode() for row, name in enumerate(sequences.names)}
    fragments = [texts[row.source][row.start - 1 : row.end] for row in table.itertuples()]
    for number, lines in enumerate(mates):
        flips = (table["strand"] == "-") != bool(number)
        true = [
            (reverse_complement(fragment) if flip else fragment)[: settings.read_length]
            for fragment, flip in zip(fragments, flips, strict=True)
        ]
        table[f"read{number + 1}"], table[f"true{number + 1}"] = lines[1::4], true
    return table


@given(
    st.lists(st.tuples(st.integers(1, 700), st.integers(0, 60)), min_size=1, max_size=6),
    st.integers(1, 300),
    st.booleans(),
)
def test_reads_match_requested_counts_and_sequences(lengths_and_counts, read_length, paired):
    lengths, counts = zip(*lengths_and_counts, strict=True)
    table = synthesize_table(
        make_transcripts(*lengths), counts, read_length=read_length, paired=paired, **ERROR_FREE
    )
    assert [(table["source"] == f"t{n}").sum() for n in range(len(counts))] == list(counts)
    for mate in ("1", "2")[: 1 + paired]:
        assert list(table[f"read{mate}"]) == list(table[f"true{mate}"])
    assert list(map(len, table["quality"])) == list(map(len, table["read1"]))


def test_fragments_have_normal_lengths_and_uniform_starts():
    table = synthesize_table(
        make_transcripts(3000), [30_000], fragment_length={"mean": 300, "sd": 40}
    )
    lengths = table["end"] - table["start"] + 1
    assert (lengths.mean(), lengths.std()) == pytest.approx((300, 40), abs=1)
    assert stats.kstest((table["start"] - 0.5) / (3001 - lengths), "uniform").pvalue > 0.01


def test_fragment_lengths_follow_table(tmp_path):
    (tmp_path / "f.csv").write_text("length,weight\n120,1\n400,3\n")
    table = synthesize_table(
        make_transcripts(3000), [10_000], fragment_length={"table": tmp_path / "f.csv"}
    )
    fractions = (table["end"] - table["start"] + 1).value_counts(normalize=True)
    assert fractions.to_dict() == pytest.approx({120: 0.25, 400: 0.75}, abs=0.015)


def test_empirical_lengths_and_bias_match_polyester():
    table = synthesize_table(
        make_transcripts(50_000),
        [30_000],
        fragment_length={"distribution": "empirical"},
        positional_bias="cdnaf",
    )
    lengths = table["end"] - table["start"] + 1
    assert lengths.quantile([0.1, 0.5, 0.9]).tolist() == pytest.approx([125, 198, 963], rel=0.04)
    tenths = np.histogram(table["start"] / (50_001 - lengths), 10, (0, 1))[0] / len(table)
    assert tenths == pytest.approx(
        [0, 0.017, 0.046, 0.059, 0.073, 0.09, 0.12, 0.157, 0.203, 0.234], abs=0.01
    )


@pytest.mark.parametrize(
    ("strand", "antisense_fraction"), [("forward", 0), ("unstranded", 0.5), ("reverse", 1)]
)
def test_antisense_fraction_follows_strand(strand, antisense_fraction):
    assert (
        synthesize_table(make_transcripts(900), [10_000], strand=strand)["strand"] == "-"
    ).mean() == pytest.approx(antisense_fraction, abs=0.015)


@pytest.mark.parametrize(
    ("errors", "first", "last"),
    [({"rate": 0.02}, 0.02, 0.02), ({"profile": [0.01, 0.1]}, 0.01, 0.1)],
)
def test_errors_match_their_rates_and_qualities(errors, first, last):
    table = synthesize_table(make_transcripts(5000), [30_000], errors=errors)
    read, true, quality = (
        np.frombuffer("".join(table[key]).encode(), np.uint8).reshape(-1, 100)
        for key in ("read1", "true1", "quality")
    )
    expected, is_unambiguous = np.linspace(first, last, 100), true != ord("N")
    scores = ((read != true).sum(axis=0) / is_unambiguous.sum(axis=0) - expected) / np.sqrt(
        expected / len(table)
    )
    assert np.abs(scores).max() < 4.5
    assert abs(scores.mean()) < 0.4
    assert np.array_equal(quality[0] - 33, np.rint(-10 * np.log10(expected)))
    substitutes = np.unique(read[(true == ord("A")) & (read != true)], return_counts=True)
    assert substitutes[0].tobytes() == b"CGT"
    assert stats.chisquare(substitutes[1]).pvalue > 0.001


def test_reads_are_shuffled_and_follow_the_seed():
    first, repeated, other = (
        synthesize_table(make_transcripts(800, 800), [6000, 6000], seed) for seed in (1, 1, 2)
    )
    is_first_transcript = (first["source"] == "t0").to_numpy()
    assert np.mean(is_first_transcript[1:] == is_first_transcript[:-1]) == pytest.approx(
        0.5, abs=0.02
    )
    assert is_first_transcript[:3000].mean() == pytest.approx(0.5, abs=0.03)
    assert first.equals(repeated)
    assert not first.equals(other)


def test_memory_does_not_grow_with_depth():
    def measure_peak_memory(count):
        tracemalloc.start()
        sum(1 for _ in synthesize_reads(make_transcripts(2000), np.array([count]), Library(), 0))
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert measure_peak_memory(9_000_000) < 1.3 * measure_peak_memory(3_000_000)
