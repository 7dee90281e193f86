"""Directories that released versions wrote, from the archives in shared/stored."""

import subprocess
import sys
import tarfile

import pytest

from tests.helpers import read
from tests.workflow.project import read_contents


def extract_project(shared, tmp_path, version):
    with tarfile.open(shared / f"stored/version{version}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / f"version{version}"


def run_command(directory, *arguments, status=0):
    command = [sys.executable, "-m", "spikebench", *arguments]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


def assert_columns_are_kept(expected_columns, directory):
    for name, columns in expected_columns.items():
        assert columns <= set(read(directory / name)), name


def read_columns(directory):
    return {path.name: set(read(path)) for path in directory.glob("*.tsv")}


def test_format_1_directory_is_untouched_and_its_config_runs_elsewhere(shared, tmp_path):
    project = extract_project(shared, tmp_path, 1)
    expected = read_contents(project / "results")
    run = "run", "--cores=1", "--configfile=study.yaml"
    assert "0.1.0" in run_command(project, *run, status=1).stderr.splitlines()[-1]
    assert read_contents(project / "results") == expected
    run_command(project, *run, "--config", "results=new")
    assert set(read(project / "new/scores.tsv")["method"]) == set(
        read(project / "results/scores.tsv")["method"]
    )


def test_format_2_directories_are_taken_over(shared, tmp_path):
    project = extract_project(shared, tmp_path, 2)
    expected_columns = read_columns(project / "results")
    run_command(project, "run", "--cores=1", "--configfile=study.yaml")
    assert_columns_are_kept(expected_columns, project / "results")
    listed = run_command(project, "clean", "--configfile=study.yaml").stdout.splitlines()
    assert all("normalize/" in path and "/voom" in path for path in listed)
    expected_columns = read_columns(project / "analysis")
    run_command(
        project, "analyze", "--samples=samples.csv", "--counts=counts.csv", "--out=analysis"
    )
    assert_columns_are_kept(expected_columns, project / "analysis")


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("config", ["baseline.yaml", "results/resolved_config.yaml"])
def test_stored_config_runs(shared, tmp_path, version, config):
    project = extract_project(shared, tmp_path, version)
    options = "--cores=1", f"--configfile={config}", "--config", "results=new"
    run_command(project, "run", "new/scores.tsv", *options)
    assert len(read(project / "new/scores.tsv"))
