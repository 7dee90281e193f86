"""Tests of the output and the reproducibility of `spikebench analyze`."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import spikebench
from spikebench.cli import main
from spikebench.io.digests import hash_path
from spikebench.io.tsv import write_matrix
from tests.helpers import read, run_workflow

INPUTS = "--samples samples.csv --counts counts.csv"


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_analyze(options):
    return main(["analyze", *options.split()])


def simulate_inputs(seed=4, **settings):
    settings = {"depth": 10**7, "changed_fraction": 0.03, "dispersion_scale": 0.2} | settings
    simulated = spikebench.simulate_counts(seed, {"transcripts": 1500}, **settings)
    return simulated.transcripts[simulated.samples.index].copy(), simulated.samples[
        ["condition"]
    ].copy()


def write_inputs(counts, samples):
    counts.to_csv("counts.csv")
    samples.to_csv("samples.csv")


def compute_verdict(*tables, **settings):
    return " ".join(spikebench.analyze(*tables, **settings).verdict.split())


def read_tables(directory):
    return {
        str(path.relative_to(directory)): path.read_bytes()
        for path in Path(directory).rglob("*.tsv")
    }


@pytest.mark.parametrize(
    ("settings", "expected_text"),
    [
        ({"global_shift": 3}, "Total RNA per cell rose"),
        ({"global_shift": 0.3}, "Total RNA per cell fell"),
        ({"changed_fraction": 0}, "There is little or no global shift"),
        ({"replicates": 3, "spike_ins": {"dosing_error": 0.8}}, "too noisy to tell"),
    ],
)
def test_verdict_matches_shift_table(settings, expected_text):
    analysis = spikebench.analyze(*simulate_inputs(**settings))
    text = " ".join(analysis.verdict.split())
    assert expected_text in text
    assert "Warning" not in text
    quoted = re.search(r"([\d.]+)-fold \(95% interval ([\d.]+) to ([\d.]+)\)", text).groups()
    in_table = 2 ** analysis.shift.loc["voom+anchored", ["log2_shift", "low", "high"]]
    assert list(map(float, quoted)) == pytest.approx(in_table.tolist(), abs=0.006)


def test_verdict_does_not_recommend_method_that_hides_shift():
    text = compute_verdict(*simulate_inputs(global_shift=3), methods="voom+tmm")
    assert "Total RNA per cell rose" in text
    assert "does not show this shift" in text
    assert "anchored" not in text


def test_stable_control_gives_no_interval(capsys):
    write_inputs(*simulate_inputs(global_shift=3))
    assert run_analyze(f"{INPUTS} --controls stable --out out") == 0
    assert "cannot be told" in capsys.readouterr().out
    assert "95% interval" not in Path("out/report.html").read_text()
    assert read("out/shift.tsv")[["low", "high"]].isna().all(axis=None)


@pytest.mark.parametrize("method", ["voom", "voom+tmm", "voom+spike_poisson"])
def test_verdict_names_sample_with_failed_spike_ins(method):
    counts, samples = simulate_inputs()
    counts.loc[counts.index.str.startswith("ERCC"), "B2"] //= 5000
    assert "spike-ins failed in B2" in compute_verdict(counts, samples, method)


def test_verdict_names_swapped_and_outlying_samples():
    counts, samples = simulate_inputs(changed_fraction=0.2)
    # The check reads a full table's best-counted features, which excludes the noisy rare isoforms.
    counts = counts.loc[counts.sum(axis=1).nlargest(500).index]
    swapped = compute_verdict(counts.rename(columns={"A1": "B1", "B1": "A1"}), samples)
    assert "A1 is labelled A but looks like B and B1 is labelled B but looks like A." in swapped
    assert "outlier" not in swapped
    counts["A3"] = (counts["A3"] * np.random.default_rng(0).lognormal(0, 1, len(counts))).round()
    assert "Warning: A3 is an outlier" in compute_verdict(counts, samples)


def test_verdict_reports_unused_spike_in_amounts():
    counts, samples = simulate_inputs()
    samples["spike_in_amount"] = [1, 2] * 5
    genes = counts[:-92].sum(axis=1).nlargest(5).index
    assert "spike_in_amount was not applied" in compute_verdict(counts, samples, controls=genes)
    assert "spike_in_amount" not in compute_verdict(counts, samples)


def test_interfaces_and_rerun_write_identical_tables(tmp_path, monkeypatch, caplog):
    counts, samples = simulate_inputs(replicates=4, global_shift=2)
    samples["sex"] = ["f", "m"] * 4
    counts.insert(0, "gene_name", "g" + counts.index)
    write_inputs(counts, samples)
    settings = {
        "design": "~sex*condition",
        "contrast": ["condition", "B", "A"],
        "fold_threshold": 1.5,
    }
    options = "--design ~sex*condition --contrast condition B A --fold-threshold 1.5"
    assert run_analyze(f"{INPUTS} {options} --out command") == 0
    expected = read_tables("command")
    assert b"gene_name" in expected["B_vs_A_in_f/voom+anchored.tsv"]
    config = Path("command/resolved_config.yaml").read_text()
    assert f"{hash_path(Path('counts.csv'))}  {{config_directory}}/../counts.csv" in config
    assert f"spikebench analyze {INPUTS}" in config

    spikebench.analyze(counts, samples, **settings).write("python")
    assert read_tables("python") == expected
    dataset = {"samples": "samples.csv", "counts": "counts.csv"} | settings
    run_workflow(tmp_path, {"datasets": {"mine": dataset}, "methods": ["voom"]})
    assert read_tables("results/datasets/mine") == {
        name: table for name, table in expected.items() if not name.startswith("figures")
    }

    monkeypatch.chdir(tmp_path / "results")
    for directory in ("command", "python"):
        figure = Path(f"../{directory}/figures/pca.pdf").read_bytes()
        assert run_analyze(f"--config ../{directory}/resolved_config.yaml") == 0
        assert read_tables(f"../{directory}") == expected
        assert Path(f"../{directory}/figures/pca.pdf").read_bytes() == figure
    assert "has changed" not in caplog.text
    samples.assign(note="x").to_csv("../samples.csv")
    assert (
        run_analyze("--config ../command/resolved_config.yaml --fold-threshold 1 --out again") == 0
    )
    assert "samples.csv has changed" in caplog.text
    assert read_tables("again").keys() == expected.keys()
    assert read_tables("again") != expected


def test_rerun_removes_stale_outputs_and_keeps_user_files(capsys):
    write_inputs(*simulate_inputs())
    Path("methods.yaml").write_text("methods: [voom+tmm, voom+alr]\n")
    assert run_analyze(f"{INPUTS} --config methods.yaml --out out") == 0
    Path("out/figures/mine.png").write_text("mine")
    assert run_analyze(f"{INPUTS} --method voom+tmm --out out") == 0
    assert [path.name for path in Path("out").glob("voom*")] == ["voom+tmm.tsv"]
    assert Path("out/figures/mine.png").read_text() == "mine"

    Path("counts.csv").rename("normalized_counts.tsv")
    before = sorted(Path().iterdir())
    assert run_analyze("--samples samples.csv --counts normalized_counts.tsv --out .") == 1
    assert "is an input" in capsys.readouterr().err
    assert sorted(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("analyze --out out", "give --samples"),
        (f"analyze {INPUTS}", "give --out"),
        (f"analyze {INPUTS} --fold-threshold 0.5 --out out", "fold_threshold"),
        (f"analyze {INPUTS} --config named.yaml --out out", "cannot be called 'Shift'"),
        (f"baseline {INPUTS} --out .", "name the table"),
        (f"baseline {INPUTS} --out counts.csv", "is an input"),
    ],
)
def test_invalid_options_give_one_line_error_and_no_output(capsys, line, message):
    write_inputs(*simulate_inputs())
    Path("named.yaml").write_text("methods: [{test: voom, name: Shift}]\n")
    assert main(line.split()) == 1
    (error,) = capsys.readouterr().err.splitlines()
    assert message in error
    assert len(list(Path().iterdir())) == 3


def test_matplotlib_is_imported_only_by_the_rendering_process():
    write_inputs(*simulate_inputs())
    code = "import sys, spikebench.cli; spikebench.cli.main(); print(*sys.modules)"
    command = [sys.executable, "-c", code, "analyze", *INPUTS.split(), "--out", "out"]
    assert "matplotlib" not in subprocess.check_output(command, text=True).split()
    assert Path("out/figures/ma.png").stat().st_size > 10_000


def test_write_matrix_round_trips():
    names = pd.Index(["a\tb", "c\nd", 'e"', "=1+1", *map("g{}".format, range(5000))], name="id")
    matrix = pd.DataFrame(
        np.random.default_rng(0).lognormal(0, 9, (len(names), 2)), names, ["x", "@y"]
    )
    write_matrix(matrix, Path("m.tsv"))
    actual = read("m.tsv", index_col=0)
    assert actual.equals(matrix.rename(index={"=1+1": "'=1+1"}, columns={"@y": "'@y"}))
