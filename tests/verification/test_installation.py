"""Tests that each installation method runs a study in an empty directory.

They need access to a package index.
"""

import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT, TINY_CONFIG, read, run_workflow


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_runs_study(tmp_path, source):
    def run(*command, directory=tmp_path):
        subprocess.run(
            command,
            cwd=directory,
            check=True,
            env=os.environ | {"PATH": os.defpath + ":/usr/local/bin", "PYTHONPATH": ""},
        )

    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
        (requirement,) = tmp_path.glob("dist/*.whl")
    run(sys.executable, "-m", "venv", "venv")
    run(
        tmp_path / "venv/bin/pip",
        "install",
        "--quiet",
        "--constraint",
        ROOT / "envs/constraints.txt",
        requirement,
    )
    (empty_directory := tmp_path / "empty").mkdir()
    command = tmp_path / "venv/bin/spikebench", "run"
    run(*command, directory=empty_directory)
    run(*command, "--report", "snakemake.html", directory=empty_directory)
    assert (empty_directory / "snakemake.html").exists()
    assert "up" in set(read(empty_directory / "results/scores.tsv")["study"])
    assert (empty_directory / "results/report.html").exists()


def test_workflow_runs_in_conda_environment(tmp_path):
    if not shutil.which("conda"):
        pytest.skip("needs conda")
    config = TINY_CONFIG | {
        "defaults": {"replicates": 3},
        "methods": ["deseq2+alr", "edger+tmm", "sleuth+alr"],
    }
    assert "Activating conda environment" in run_workflow(tmp_path, config, "--sdm", "conda")
    assert read(tmp_path / "results/scores.tsv")["method"].nunique() == 3
