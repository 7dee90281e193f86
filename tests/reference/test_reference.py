"""The built-in reference, and reading a user's sequences."""

import gzip

import numpy as np
import pytest

from spikebench.config.reference import Reference
from spikebench.core.errors import InputError
from spikebench.core.spike_in_sets import ERCC
from spikebench.io.fasta import parse_header, read_fasta
from spikebench.reference.build import build_reference_table, write_sequences


def test_ercc_set_has_47_controls():
    assert (len(ERCC.table), (~ERCC.is_below_control_amount(ERCC.table.index)).sum()) == (92, 47)


@pytest.mark.parametrize("size", [100, 3000, 20_000])
def test_small_reference_keeps_the_eligible_fraction(size):
    small, full = (
        build_reference_table(Reference(transcripts=n), 1).query("not spike_in")
        for n in (size, 200_000)
    )
    assert len(small) == size
    assert (small["tpm"] >= 1).mean() == pytest.approx((full["tpm"] >= 1).mean(), abs=0.01)


def test_sequences_match_the_table_and_isoforms_overlap(tmp_path):
    settings = Reference(transcripts=400)
    table = build_reference_table(settings, 1)
    write_sequences(table, settings, 1, tmp_path / "t.fa")
    sequences, _ = read_fasta(tmp_path / "t.fa")
    assert list(sequences.names) == list(table.index)
    assert np.array_equal(sequences.lengths, table["length"])
    assert np.abs(sequences.compute_gc_content() - table["gc"]).median() < 0.02
    rows = np.flatnonzero(table["gene_id"] == table["gene_id"].mode()[0])
    texts = [sequences[row].tobytes() for row in rows]
    kmers = [text[at : at + 31] for text in texts for at in range(len(text) - 30)]
    assert len(set(kmers)) < 0.6 * len(kmers)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("ENST01.2|ENSG05.1|-|-|A-201|A|900|lncRNA|", ("ENST01.2", "ENSG05.1")),
        (
            "ENST01.2 cdna chromosome:GRCh38:1 gene:ENSG05.1 gene_biotype:x",
            ("ENST01.2", "ENSG05.1"),
        ),
        ("mine some words", ("mine", "mine")),
    ],
)
def test_parse_header_returns_transcript_and_gene(header, expected):
    assert parse_header(header) == expected


def test_user_sequences_join_the_baseline_by_name(tmp_path):
    (tmp_path / "t.fa.gz").write_bytes(
        gzip.compress(b">ENST2.1\nacgu\n>ENST1.4\nGGRC\nCC\n>other\nAA\n")
    )
    (tmp_path / "b.csv").write_text("target_id,tpm,dispersion\nENST1,10,0.1\nENST2,20,0.2\n")
    table = build_reference_table(
        Reference(baseline=tmp_path / "b.csv", fasta=tmp_path / "t.fa.gz"), 1
    )
    assert table[["tpm", "length"]][:3].to_numpy().tolist() == [[20, 4], [10, 6], [0, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\nAC\n>a\nAC\n", "duplicate"),
        (">a\nAC!\n", "not a base"),
        ("", "no sequences"),
        ("ACGT\n", "not a FASTA"),
    ],
)
def test_read_fasta_error_names_the_file(tmp_path, text, message):
    (tmp_path / "t.fa").write_text(text)
    with pytest.raises(InputError, match=f"t.fa.*{message}"):
        read_fasta(tmp_path / "t.fa")
