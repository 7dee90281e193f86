"""Which existing files `spikebench reads` may replace."""

import gzip
from pathlib import Path

import pytest

from spikebench.cli import main


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.fa").write_text(f">a\n{'ACGGT' * 100}\n")
    Path("n.tsv").write_text("target_id\tcount\na\t5\n")


def run_reads(output_name, seed=0):
    return main(f"reads --fasta t.fa --counts n.tsv --out1 {output_name} --seed {seed}".split())


@pytest.mark.parametrize("name", ["r.fq", "r.fq.gz"])
@pytest.mark.parametrize("header", [b"@1", b"@1:a:1:5:+"])
def test_reads_keeps_foreign_fastq(name, header):
    record = header + b"\nACGT\n+\nIIII\n"
    content = gzip.compress(record) if name.endswith(".gz") else record
    Path(name).write_bytes(content)
    assert run_reads(name) == 1
    assert Path(name).read_bytes() == content


def test_reads_replaces_its_output_only_while_unmodified():
    assert run_reads("r.fq") == 0
    first = Path("r.fq").read_text()
    assert run_reads("r.fq", seed=1) == 0
    assert Path("r.fq").read_text() != first
    Path("r.fq").write_text(edited := first + "@mine\nACGT\n+\nIIII\n")
    assert run_reads("r.fq") == 1
    assert Path("r.fq").read_text() == edited
