"""End-to-end tests of the subcommands."""

import gzip
from pathlib import Path

import numpy as np
import pytest
import yaml

from spikebench import simulate_counts
from spikebench.cli import main
from spikebench.reference.splicing import draw_random_bases
from tests.helpers import read


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(line):
    return main(line.split())


def write_experiment(**settings):
    experiment = simulate_counts(4, **settings)
    experiment.transcripts[experiment.samples.index].to_csv("counts.csv")
    experiment.samples[["condition"]].to_csv("samples.csv")
    return experiment


def test_reads_writes_paired_fastq():
    Path("t.fa").write_text(f">a\n{'acgtRn' * 100}\n>b\nACGTAC\n>c\nAAAA\n")
    Path("n.tsv").write_text("target_id\tcount\nb\t3\na\t40\nc\t0\n")
    assert run_command("reads --fasta t.fa --counts n.tsv --out1 1.fq.gz --out2 2.fq --seed 3") == 0
    first = gzip.decompress(Path("1.fq.gz").read_bytes()).split()
    second = Path("2.fq").read_bytes().split()
    assert first[::4] == second[::4]
    assert sorted(map(len, first[1::4])) == [6] * 3 + [100] * 40
    assert set(b"".join(first[1::4])) == set(b"ACGTN")


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        ("z\t1", "--out1 r.fq", "n.tsv: 'z' is not in t.fa"),
        ("a\t1.5", "--out1 r.fq", "'1.5' is not an integer"),
        ("a\t1e12", "--out1 r.fq", "the limit is"),
        ("a\t1", "--out1 t.fa", "would overwrite"),
        ("a\t1", "--out1 r.fq --out2 r.fq", "would overwrite"),
        ("a\t1", "--out1 r.fq --read-length 0", "read_length"),
    ],
)
def test_reads_reports_invalid_input_in_one_line(capsys, table, arguments, message):
    Path("t.fa").write_text(">a\nACGT\n")
    Path("n.tsv").write_text(f"target_id\tcount\n{table}\n")
    assert run_command(f"reads --fasta t.fa --counts n.tsv {arguments}") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert sorted(path.name for path in Path().iterdir()) == ["n.tsv", "t.fa"]


def test_analyze_writes_results_and_report(capsys):
    write_experiment(global_shift=4, changed_fraction=0, depth=10**7, dispersion_scale=0.1)
    arguments = "--method deseq2+median_ratio --method voom+alr --contrast condition A B"
    assert (
        run_command(f"analyze --samples samples.csv --counts counts.csv {arguments} --out out") == 0
    )
    assert list(read("out/voom+alr.tsv"))[:5] == ["target_id", "log2fc", "se", "pvalue", "qvalue"]
    assert read("out/voom+alr.tsv")["log2fc"].median() == pytest.approx(-2, abs=0.2)
    assert list(read("out/size_factors.tsv")) == ["sample", "median_ratio", "alr"]
    assert "Total RNA per cell fell" in Path("out/report.html").read_text()
    assert "A over B" in capsys.readouterr().out


def test_analyze_quantifies_fastq_files():
    rng, rows = np.random.default_rng(0), ["sample,condition,fastq_1"]
    Path("t.fa").write_bytes(
        b"".join(b">t%d\n%s\n" % (n, draw_random_bases(900, 0.5, rng).tobytes()) for n in range(30))
    )
    for number, group in enumerate("AABB"):
        counts = rng.poisson(
            np.linspace(50, 300, 30) * np.where(np.arange(30) == 9, 1 + 7 * (group == "B"), 1)
        )
        Path("n.csv").write_text(
            "target_id,count\n" + "".join(f"t{n},{count}\n" for n, count in enumerate(counts))
        )
        run_command(f"reads --fasta t.fa --counts n.csv --out1 {number}.fq.gz --seed {number}")
        rows.append(f"{number},{group},{number}.fq.gz")
    Path("s.csv").write_text("\n".join(rows))
    options = "--fragment-length 250 25 --bootstraps 3 --method voom"
    assert run_command(f"analyze --samples s.csv --fasta t.fa {options} --out out") == 0
    assert read("out/voom+tmm.tsv", index_col=0)["log2fc"]["t9"] == pytest.approx(3, abs=0.4)


def test_baseline_recovers_simulation_parameters():
    truth = write_experiment(replicates=20, spike_ins={"dosing_error": 0.3}).transcripts
    assert run_command("baseline --samples samples.csv --counts counts.csv --out mine.tsv") == 0
    table = read("mine.tsv", index_col=0)
    settings = yaml.safe_load(Path("mine.yaml").read_text())
    common = truth.query("expected_A > 100 and not spike_in")
    assert (
        np.corrcoef(np.log(table["tpm"][common.index]), np.log(common["expected_A"]))[0, 1] > 0.98
    )
    assert settings["defaults"]["spike_ins"]["dosing_error"] == pytest.approx(0.3, rel=0.3)
    resimulated = simulate_counts(
        1, settings["reference"], replicates=20, **settings["defaults"]
    ).transcripts
    noise = [
        np.log1p(transcripts.loc[common.index, [f"A{n + 1}" for n in range(20)]])
        .std(axis=1)
        .median()
        for transcripts in (truth, resimulated)
    ]
    assert noise[1] == pytest.approx(noise[0], rel=0.15)


def test_baseline_preserves_edited_config():
    write_experiment()
    Path("mine.yaml").write_text("seed: 1\n")
    assert run_command("baseline --samples samples.csv --counts counts.csv --out mine.tsv") == 0
    assert Path("mine.yaml").read_text() == "seed: 1\n"


def test_init_preserves_existing_files():
    assert run_command("init here") == 0
    Path("here/config/config.yaml").write_text("seed: 1\n")
    assert run_command("init here") == 0
    assert Path("here/config/config.yaml").read_text() == "seed: 1\n"
    assert Path("here/profiles/slurm/config.yaml").exists()
