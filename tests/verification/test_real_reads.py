"""The FASTQ checks on the unstranded airway reads (Himes et al. 2014)."""

import shutil

import dnaio
import pandas as pd
import pytest

from spikebench.cli import main
from tests.helpers import read

FASTA = "data/human_transcripts/gencode.v28.transcripts.1.1.10M.fa.gz"


@pytest.fixture
def samples(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    directory = shared / "data/airway_reads"
    metadata = read(directory / "metadata.txt")
    table = pd.DataFrame({"sample": metadata["names"], "condition": metadata["treatment"]})
    for mate in (1, 2):
        table[f"fastq_{mate}"] = [directory / f"{run}_R{mate}.fastq.gz" for run in table["sample"]]
    return table


def run_analyze(shared, samples, *arguments):
    samples.to_csv("samples.csv", index=False)
    inputs = "--samples", "samples.csv", "--fasta", str(shared / FASTA)
    return main(["analyze", *inputs, "--out", "out", *arguments])


@pytest.mark.parametrize("quantifier", ["kallisto", "salmon"])
def test_read_qc_of_real_reads(shared, samples, quantifier):
    if quantifier == "salmon" and not shutil.which("salmon"):
        pytest.skip("needs salmon on PATH")
    assert run_analyze(shared, samples, "--quantifier", quantifier, "--bootstraps", "2") == 0
    read_qc = read("out/read_qc.tsv")
    assert read_qc["read_count"].tolist() == [7977, 8036, 8286, 7833]
    assert read_qc["aligned_fraction"].between(0.85, 0.92).all()
    assert read_qc["mean_fragment_length"].between(140, 170).all()
    assert set(read_qc["strand"]) == {"unstranded"}


def test_stated_strand_of_unstranded_reads_is_rejected(shared, samples, capsys):
    assert run_analyze(shared, samples, "--strand", "reverse") == 1
    assert "their strand is 'unstranded'" in capsys.readouterr().err


def test_renamed_mates_of_two_runs_are_rejected(shared, samples, capsys):
    for row, column in enumerate(["fastq_1", "fastq_2"]):
        with (
            dnaio.open(samples[column][row]) as reader,
            dnaio.open(f"{column}.fq", mode="w") as out,
        ):
            for index, record in zip(range(7000), reader, strict=False):
                record.name = str(index)
                out.write(record)
        samples.loc[0, column] = f"{column}.fq"
    assert run_analyze(shared, samples) == 1
    assert "fastq_1.fq and fastq_2.fq are not mates" in capsys.readouterr().err
