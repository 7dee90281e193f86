"""After a run, the results equal a run from scratch, and no user's file is lost."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from spikebench.config.methods import Custom
from spikebench.dag.user_files import find_user_files
from spikebench.io.manifest import Manifest
from spikebench.methods.loading import find_test
from tests.helpers import TINY_CONFIG, read, run_workflow
from tests.workflow.project import CUSTOM, DATASET, read_contents, run_clean, write_inputs

CONFIG = TINY_CONFIG | {"datasets": {"d": DATASET}}


@pytest.fixture(scope="module")
def finished_project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("finished")
    write_inputs(directory)
    run_workflow(directory, CONFIG)
    return directory


@pytest.fixture
def project(finished_project, tmp_path):
    """Copy the project by `cp -r`, which gives every file a new time, without .snakemake."""
    subprocess.run(["cp", "-r", *finished_project.glob("[!.]*"), tmp_path], check=True)
    return tmp_path


def test_changed_input_with_older_timestamp_reruns_only_its_readers(project):
    path = project / "samples.csv"
    path.write_text(path.read_text().replace(",A", ",C"))
    os.utime(path, (1e9, 1e9))
    printed = run_workflow(project, CONFIG, "--dry-run")
    assert "is out of date: samples.csv changed" in printed
    assert "rule simulate:" not in printed


def test_moved_results_with_symlinked_subdirectory_stay_up_to_date(project):
    (project / "results").rename(project / "moved")
    (project / "moved/simulate").rename(project / "scratch")
    (project / "moved/simulate").symlink_to("../scratch")
    config = CONFIG | {"results": "moved"}
    assert "Nothing to be done" in run_workflow(project, config, "moved/scores.tsv", "--dry-run")
    config["studies"], target = {"up": {}}, "moved/simulate/up/001"
    assert "rule simulate:" in run_workflow(project, config, target)
    assert "Nothing to be done" in run_workflow(project, config, target)


def test_copied_results_are_up_to_date_and_forcerun_propagates(project):
    assert "Nothing to be done" in run_workflow(project, CONFIG, "--dry-run")
    assert "rule report:" in run_workflow(project, CONFIG, "--forcerun=simulate", "--dry-run")


def test_touch_does_not_hide_a_changed_setting(project):
    config = CONFIG | {"seed": 2}
    run_workflow(project, config, "--touch")
    assert "its settings changed" in run_workflow(project, config, "--dry-run")


@pytest.mark.slow
def test_figures_and_dataset_tables_are_targets(project):
    targets = "results/figures/overview.png", "results/datasets/d/shift.tsv"
    (project / "results/figures/mine.png").write_text("mine")
    expected = [(project / target).read_bytes() for target in targets]
    for target in targets:
        (project / target).unlink()
    run_workflow(project, CONFIG, *targets)
    assert [(project / target).read_bytes() for target in targets] == expected
    printed = run_workflow(project, CONFIG, "results/figures/unknown.png", succeeds=False)
    assert "the results have no results/figures/unknown.png" in printed
    run_workflow(project, CONFIG, "all", *targets, "--delete-all-output")
    assert (project / "results/figures/mine.png").read_text() == "mine"


@pytest.mark.parametrize("name", ["accuracy.tsv", "figures/overview.tsv", "simulate/up/001/new"])
def test_edited_or_foreign_file_stops_the_run(project, name):
    (project / "results" / name).write_text("mine")
    printed = run_workflow(project, CONFIG, "--delete-all-output", succeeds=False)
    assert printed.splitlines()[-1].startswith(f"spikebench: error: results/{name}: ")
    assert (project / "results" / name).read_text() == "mine"


def test_directory_without_manifest_is_left_untouched(project):
    shutil.rmtree(project / "results/.spikebench")
    expected = read_contents(project / "results")
    last_line = run_workflow(project, CONFIG, succeeds=False).splitlines()[-1]
    assert "results/scores.tsv: is not an earlier result (there is no manifest" in last_line
    assert read_contents(project / "results") == expected
    assert not (project / "results/.spikebench").exists()


def test_results_that_left_the_config_stay_until_clean(project):
    config = CONFIG | {"studies": {"other": {}}, "methods": ["voom+total"]}
    assert "`spikebench clean` lists them" in run_workflow(project, config, "results/scores.tsv")
    assert set(read(project / "results/scores.tsv")["study"]) == {"other"}
    (edited := project / "results/icobra/up/1.tsv").write_text("mine")
    listed = run_clean(project)
    assert {"results/quantify/up/001.h5", "results/datasets/d/voom+alr.tsv"} <= set(listed)
    assert all((project / name).exists() for name in listed)
    assert run_clean(project, "--force") == listed
    assert not any((project / name).exists() for name in [*listed, "results/simulate/up"])
    assert edited.read_text() == "mine"
    assert run_clean(project) == []
    assert "Nothing to be done" in run_workflow(project, config, "results/scores.tsv", "-n")


def test_clean_keeps_a_result_that_the_config_reads(project):
    counts = "results/datasets/d/normalized_counts.tsv"
    config = TINY_CONFIG | {"datasets": {"e": DATASET | {"counts": counts}}}
    (project / "test.yaml").write_text(yaml.safe_dump(config))
    assert "results/datasets/d/shift.tsv" in run_clean(project, "--force")
    assert (project / counts).exists()


def test_input_at_an_output_path_is_rejected_before_any_job(tmp_path):
    write_inputs(tmp_path)
    (tmp_path / "samples.csv").rename(tmp_path / "calls.tsv")
    dataset = DATASET | {"samples": "calls.tsv"}
    config = {"results": ".", "methods": ["voom+total"], "datasets": {"d": dataset}}
    expected = read_contents(tmp_path)
    assert "calls.tsv: is not an earlier result" in run_workflow(tmp_path, config, succeeds=False)
    (tmp_path / "test.yaml").unlink()
    assert read_contents(tmp_path) == expected
    assert not (tmp_path / ".spikebench").exists()


def test_concurrent_run_is_rejected(tmp_path):
    with Manifest(tmp_path / "results").lock():
        assert "another run is writing" in run_workflow(tmp_path, TINY_CONFIG, succeeds=False)


def test_failed_method_is_named_and_retried(tmp_path):
    write_inputs(tmp_path)
    (tmp_path / "helper.py").write_text("P = float(open('licence').read())\n")
    config = TINY_CONFIG | {"custom": CUSTOM, "methods": ["mine+total"]}
    target = "results/scores.tsv"
    assert run_workflow(tmp_path, config, target, succeeds=False).endswith("no method worked\n")
    config["methods"] += ["voom+total"]
    printed = run_workflow(tmp_path, config)
    assert "FAILED: mine+total" in printed
    assert "spikebench: mine+total failed: " in printed
    assert "FileNotFoundError" in (tmp_path / "results/report.html").read_text()
    assert set(read(tmp_path / target)["method"]) == {"voom+total"}
    (tmp_path / "licence").write_text("0.5")
    assert "mine+total failed" not in run_workflow(tmp_path, config, target)
    assert set(read(tmp_path / target)["method"]) == {"mine+total", "voom+total"}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"a/m.R": 'source("a/lib.R")', "a/lib.R": "source('more.r')", "more.r": ""}, "R a/m.R"),
        ({"m.py": "from lib.x import y", "lib/x.py": "from . import z", "lib/z.py": ""}, "py m.py"),
        ({"p/__main__.py": "import p.q", "p/q.py": ""}, "py -m p"),
        ({"run.sh": '. "$(dirname $0)/env.sh"', "env.sh": ""}, "sh run.sh"),
    ],
)
def test_undeclared_helper_files_are_detected(tmp_path, monkeypatch, files, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.defpath)
    for name, text in (files | {"unused.py": ""}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    record = find_test("mine", Custom(tests={"mine": {"command": f"{command} {{out}}"}}))
    assert set(map(str, find_user_files(record))) == set(files)


def test_script_on_path_is_detected(tmp_path, monkeypatch):
    (script := tmp_path / "my-test").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    record = find_test("mine", Custom(tests={"mine": {"command": "my-test {out}"}}))
    assert set(find_user_files(record)) == {script}
