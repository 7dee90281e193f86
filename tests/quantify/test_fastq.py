"""Tests of `spikebench analyze` on FASTQ files, with the real quantifiers."""

import bz2
import gzip
import shutil
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spikebench.cli import main
from spikebench.config.library import Library
from spikebench.io.fasta import Sequences
from spikebench.reads.output import write_fastq
from spikebench.reads.synthesis import synthesize_reads
from spikebench.reference.splicing import draw_random_bases
from tests.helpers import read, run_workflow

SAMPLES = ["A1", "A2", "B1", "B2"]
TRANSCRIPT_COUNT, READ_COUNT = 20, 1200


def create_transcripts(seed):
    bases = draw_random_bases(1000 * TRANSCRIPT_COUNT, 0.5, np.random.default_rng(seed))
    names = pd.Index([f"t{index}" for index in range(TRANSCRIPT_COUNT)])
    return Sequences(names, bases, np.full(TRANSCRIPT_COUNT, 1000))


def write_reads(name, seed, strand="reverse", transcript_seed=0, read_count=READ_COUNT):
    """Write NAME_1.fq.gz and NAME_2.fq.gz. Half of the pairs come from one transcript."""
    probabilities = [0.5] + [0.5 / (TRANSCRIPT_COUNT - 1)] * (TRANSCRIPT_COUNT - 1)
    counts = np.random.default_rng(seed).multinomial(read_count, probabilities)
    library = Library(strand=strand, fragment_length={"mean": 200})
    blocks = synthesize_reads(create_transcripts(transcript_seed), counts, library, seed)
    write_fastq(blocks, [Path(f"{name}_{mate}.fq.gz") for mate in (1, 2)])


def write_sample_table(lanes=SAMPLES, mates=(1, 2), **columns):
    files = {f"fastq_{mate}": [f"{lane}_{mate}.fq.gz" for lane in lanes] for mate in mates}
    names = {"sample": [lane[:2] for lane in lanes], "condition": [lane[0] for lane in lanes]}
    pd.DataFrame(names | files | columns).to_csv("samples.csv", index=False)


def edit_lines(path, transform):
    lines = gzip.decompress(Path(path).read_bytes()).splitlines(keepends=True)
    Path(path).write_bytes(gzip.compress(b"".join(transform(lines))))


def edit_bytes(path, transform):
    Path(path).write_bytes(transform(Path(path).read_bytes()))


def run_analyze(arguments=""):
    command = f"analyze --samples samples.csv --fasta t.fa --bootstraps 0 --out out {arguments}"
    return main(command.split())


@pytest.fixture(autouse=True)
def experiment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Path("t.fa").open("wb") as file:
        create_transcripts(0).write(file)
    for seed, name in enumerate(SAMPLES):
        write_reads(name, seed)
    write_sample_table()


@pytest.fixture
def get_error(capsys):
    def run(arguments=""):
        assert run_analyze(arguments) == 1
        assert not Path("out/report.html").exists()
        return capsys.readouterr().err.splitlines()[-1]

    return run


@pytest.fixture(params=["kallisto", "salmon"])
def quantifier(request):
    if request.param == "salmon" and not shutil.which("salmon"):
        pytest.skip("needs salmon on PATH")
    return request.param


@pytest.mark.parametrize("mate", [1, 2])
@pytest.mark.parametrize(
    ("edit", "transform", "expected"),
    [
        (edit_bytes, lambda data: data[: len(data) // 2], "cannot be read"),
        (edit_bytes, lambda data: data[:-4], "cannot be read"),
        (edit_bytes, lambda data: data[:-8] + bytes(4) + data[-4:], "cannot be read"),
        (edit_bytes, lambda data: data[:900] + bytes(200) + data[1100:], ""),
        (edit_bytes, lambda data: b"<html>404</html>", ""),
        (edit_bytes, lambda data: b"", "no reads"),
        (edit_lines, lambda lines: lines[:1200], "300 reads"),
        (edit_lines, lambda lines: lines[:-4], "1,199 reads"),
        (edit_lines, lambda lines: lines[:-2], "invalid FASTQ"),
        (edit_lines, lambda lines: [*lines[:7], b"II\n", *lines[8:]], "line 8"),
        (edit_lines, lambda lines: lines[:416] + lines[420:], "read 105"),
        (edit_lines, lambda lines: lines[:400] + lines[800:] + lines[400:800], "read 101"),
    ],
)
def test_analyze_rejects_damaged_fastq(get_error, mate, edit, transform, expected):
    edit(f"B2_{mate}.fq.gz", transform)
    error = get_error()
    assert f"B2_{mate}.fq.gz" in error
    assert expected in error
    assert not list(Path().glob("out/quantified/samples/*"))


def test_analyze_rejects_truncated_single_reads(get_error):
    write_sample_table(mates=[1])
    edit_bytes("B2_1.fq.gz", lambda data: data[: len(data) // 2])
    assert "B2_1.fq.gz: cannot be read" in get_error("--fragment-length 200 25")


def test_analyze_rejects_interleaved_pairs(get_error):
    write_sample_table(mates=[1])
    edit_lines(
        "B2_1.fq.gz", lambda lines: [b"".join(read) * 2 for read in batched(lines, 4, strict=True)]
    )
    assert "B2_1.fq.gz: has interleaved pairs" in get_error("--fragment-length 200 25")


def test_analyze_rejects_foreign_mate_with_matching_read_names(get_error):
    write_reads("other", 9)
    shutil.move("other_2.fq.gz", "B2_2.fq.gz")
    assert "B2_1.fq.gz and B2_2.fq.gz are not mates" in get_error()


@pytest.mark.parametrize("duplicate", [Path.symlink_to, Path.hardlink_to, "recompress"])
def test_analyze_rejects_reads_of_two_samples(get_error, duplicate):
    for mate in (1, 2):
        source, path = Path(f"B1_{mate}.fq.gz"), Path(f"B2_{mate}.fq.gz")
        path.unlink()
        if duplicate == "recompress":
            path.write_bytes(gzip.compress(gzip.decompress(source.read_bytes())))
        else:
            duplicate(path, source)
    error = get_error()
    assert all(text in error for text in ("B1_1.fq.gz", "B2_1.fq.gz", "'B1'", "'B2'"))


def test_analyze_rejects_one_file_as_both_mates(get_error):
    write_sample_table(fastq_2=[f"{name}_1.fq.gz" for name in SAMPLES])
    assert "A1_1.fq.gz" in get_error()


@pytest.mark.parametrize(("actual", "stated"), [("reverse", "forward"), ("unstranded", "reverse")])
def test_analyze_rejects_contradicted_strand(get_error, actual, stated):
    write_reads("A1", 0, actual)
    error = get_error(f"--strand {stated}")
    assert all(text in error for text in ("A1_1.fq.gz", "%", actual, stated))


def test_analyze_rejects_lane_with_swapped_mates(get_error):
    write_reads("B2b", 9, "forward", read_count=150)
    write_sample_table([*SAMPLES, "B2b"], strandedness="auto")
    assert "B2b_1.fq.gz" in get_error()


def test_analyze_rejects_ambiguous_strand_among_stranded_samples(get_error):
    write_reads("B2b", 9, "unstranded", read_count=1500)
    write_sample_table([*SAMPLES, "B2b"], strandedness="auto")
    assert "state the strand" in get_error()


@pytest.mark.parametrize("matching_count", [0, 30])
def test_analyze_rejects_sample_that_barely_aligns(get_error, quantifier, matching_count):
    write_reads("A1", 0, transcript_seed=1)
    write_reads("A1b", 9, read_count=matching_count)
    write_sample_table(SAMPLES + ["A1b"] * bool(matching_count))
    for bootstrap_count in (0, 2):
        error = get_error(f"--quantifier {quantifier} --bootstraps {bootstrap_count}")
        assert "A1_1.fq.gz" in error
        assert f"{matching_count} of {READ_COUNT + matching_count:,} reads" in error


def test_min_aligned_fraction_sets_the_threshold(get_error):
    write_reads("A1b", 9, transcript_seed=1)
    write_sample_table([*SAMPLES, "A1b"])
    assert "(50.0%)" in get_error("--min-aligned-fraction 0.6")


def test_analyze_requires_fragment_length_of_single_reads(get_error):
    write_sample_table(mates=[1])
    assert "--fragment-length" in get_error()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (">empty\n>next\nACGT\n", "'empty'"),
        (">last\n", "'last'"),
        (">t3 again\nACGT\n", "'t3'"),
        (">a\nACGT\n+\nIIII\n", "'+'"),
        ("ACGT\n", "not a FASTA file"),
        ("", "no sequences"),
    ],
)
def test_analyze_rejects_fasta_that_would_be_indexed_in_part(get_error, text, expected):
    Path("spike_ins.fa").write_text(text)
    error = get_error("--fasta spike_ins.fa")
    assert "spike_ins.fa" in error
    assert expected in error


def test_read_qc_reports_inferred_strands_and_alignment(quantifier, capsys):
    strands = ["reverse", "forward", "unstranded", "reverse"]
    for seed, (name, strand) in enumerate(zip(SAMPLES, strands, strict=True)):
        write_reads(name, seed, strand)
    write_reads("B2b", 9, transcript_seed=1, read_count=4 * READ_COUNT)
    write_sample_table([*SAMPLES, "B2b"], strandedness="auto")
    edit_lines("A1_1.fq.gz", lambda lines: [*lines, b"\n"])
    edit_lines("A2_2.fq.gz", lambda lines: [line.replace(b"\n", b"\r\n") for line in lines])
    Path("B1_1.fq.bz2").write_bytes(bz2.compress(gzip.decompress(Path("B1_1.fq.gz").read_bytes())))
    edit_bytes("samples.csv", lambda data: data.replace(b"B1_1.fq.gz", b"B1_1.fq.bz2"))
    assert run_analyze(f"--quantifier {quantifier}") == 0
    expected = {
        "sample": SAMPLES,
        "read_count": [READ_COUNT] * 3 + [5 * READ_COUNT],
        "aligned_count": pytest.approx([READ_COUNT] * 4, rel=0.01),
        "aligned_fraction": pytest.approx([1, 1, 1, 0.2], rel=0.01),
        "strand": strands,
        "mean_fragment_length": pytest.approx([200] * 4, rel=0.02),
    }
    actual = read("out/read_qc.tsv").to_dict("list")
    assert (list(actual), actual) == (list(expected), expected)
    assert "B2 (20%)" in " ".join(capsys.readouterr().out.split())
    assert 'aria-label="Read quality control"' in Path("out/report.html").read_text()


def test_analyze_quantifies_only_changed_samples(caplog):
    def list_quantified(arguments):
        caplog.clear()
        assert run_analyze(arguments) == 0
        return [line.split()[1] for line in caplog.messages if line.startswith("quantifying")]

    assert list_quantified("--seed 77") == SAMPLES
    first = read("out/voom+tmm.tsv", index_col=0)["log2fc"]
    assert list_quantified("--seed 77 --contrast condition A B --out other") == []
    second = read("other/voom+tmm.tsv", index_col=0)["log2fc"]
    assert second[first.index].to_numpy() == pytest.approx(-first.to_numpy())
    write_reads("B1", 9, read_count=900)
    assert list_quantified("--seed 77") == ["B1"]
    assert read("out/read_qc.tsv")["read_count"].tolist() == [1200, 1200, 900, 1200]


@pytest.mark.slow
def test_workflow_checks_reads_and_writes_read_qc(tmp_path):
    dataset = {"samples": "samples.csv", "fasta": "t.fa", "bootstraps": 0}
    config = {"datasets": {"d": dataset}, "methods": ["voom+total"]}
    run_workflow(tmp_path, config, cores=1)
    read_qc = read("results/datasets/d/read_qc.tsv")
    assert read_qc[["sample", "read_count", "strand"]].to_numpy().tolist() == [
        [name, READ_COUNT, "reverse"] for name in SAMPLES
    ]
    assert 'aria-label="Read quality control"' in Path("results/report.html").read_text()
    edit_bytes("B2_2.fq.gz", lambda data: data[: len(data) // 2])
    assert "B2_2.fq.gz: cannot be read" in run_workflow(tmp_path, config, cores=1, succeeds=False)
    for mate in (1, 2):
        shutil.copy(f"B1_{mate}.fq.gz", f"B2_{mate}.fq.gz")
    assert "has the same reads as" in run_workflow(tmp_path, config, cores=1, succeeds=False)
