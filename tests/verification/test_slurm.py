"""A run on a local SLURM cluster gives the scores of a local run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def test_slurm_retries_job_over_memory_and_matches_local_scores():
    if os.geteuid() or not all(map(shutil.which, ("slurmctld", "slurmd", "sbatch", "munged"))):
        pytest.skip("needs root, and SLURM and munge on PATH")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert subprocess.run(Path(__file__).with_name("slurm.sh"), env=environment).returncode == 0
