"""`spikebench init`, `reads` and `run`, where they need no job."""

from pathlib import Path
from unittest.mock import Mock

import pytest

from spikebench.cli import main
from tests.helpers import read


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_example_data_show_their_shift():
    assert main(["init"]) == 0
    arguments = ["--samples=samples.csv", "--counts=counts.csv", "--design=~batch + condition"]
    assert main(["analyze", *arguments, "--method=voom", "--out=found"]) == 0
    (shift,) = read("found/shift.tsv").itertuples()
    assert 0 < shift.low < 1 < shift.high


def test_init_skips_example_if_user_table_exists():
    Path("counts.csv").write_text("mine")
    assert main(["init"]) == 0
    assert [path.read_text() for path in Path().glob("*.csv")] == ["mine"]


@pytest.mark.parametrize(
    ("arguments", "expected_limit"),
    [([], None), (["--max-jobs-per-timespan=5/1s"], 5), (["--executor=slurm"], 100)],
)
def test_run_removes_only_default_rate_limit_of_local_jobs(monkeypatch, arguments, expected_limit):
    monkeypatch.setattr("snakemake.cli.args_to_api", run_snakemake := Mock(return_value=True))
    assert main(["run", *arguments]) == 0
    limit = run_snakemake.call_args.args[0].max_jobs_per_timespan
    assert (limit and limit.max_jobs) == expected_limit


def test_reads_replaces_only_recorded_output(capsys):
    files = {"t.fa": ">a\nACGT\n", "n.csv": "target_id,count\na,3\n", "f.csv": "length\n4\n"}
    files["real.fq"] = "@SRR1.1\nA\n+\nI\n"
    for name, text in files.items():
        Path(name).write_text(text)
    command = ["reads", "--fasta=t.fa", "--counts=n.csv", "--fragment-lengths=f.csv", "--out1"]
    outputs = "1.fq.gz", "1.fq.gz", "f.csv", "real.fq"
    assert [main([*command, name]) for name in outputs] == [0, 0, 1, 1]
    assert {name: Path(name).read_text() for name in files} == files


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("seed: 1\nresults:\u00a0out\n".encode(), "line 2: has a no-break space"),
        ("seed: 1\n".encode("utf-16"), "not UTF-8"),
        (b"# Nothing yet.\n", "holds no settings"),
    ],
)
def test_run_reports_config_file_error(capsys, content, cause):
    Path("c.yaml").write_bytes(content)
    assert main(["run", "-n", "--configfile", "c.yaml"]) == 1
    assert capsys.readouterr().err.startswith(f"spikebench: error: c.yaml: {cause}")
