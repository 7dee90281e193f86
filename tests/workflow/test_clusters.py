"""The generic profile, with a stand-in for PBS."""

import os
import subprocess

import pytest

from tests.helpers import ROOT, TINY_CONFIG, run_workflow

PROFILE = ROOT / "workflow/profiles/generic"
QSUB = """#!/bin/bash
# Runs a job on the spot, but kills the first without a word, as a scheduler does.
echo "$@" >> submitted
id=$(wc -l < submitted)
if [ "$id" = 1 ]; then (exit 137); else bash "${@: -1}" &> /dev/null < /dev/null; fi
echo $? > "$id.pbs"
echo "$id.pbs"
"""
QSTAT = """#!/bin/bash
[ "$1" = -x ] || { echo "qstat: $2 Job has finished, use -x or -H" >&2; exit 35; }
printf 'Job Id: %s\\n    job_state = F\\n    Exit_status = %s\\n' "$3" "$(cat "$3")"
"""


def install_programs(directory, **programs):
    for name, script in programs.items():
        (directory / name).write_text(script)
        (directory / name).chmod(0o755)
    return os.environ | {"PATH": f"{directory}:{os.environ['PATH']}"}


@pytest.mark.slow
def test_killed_job_is_retried_with_more_memory(tmp_path):
    environment = install_programs(tmp_path, qsub=QSUB, qstat=QSTAT)
    target = "results/simulate/up/001"
    table = "results/simulate/up/001/1.transcripts.parquet"
    options = "--profile", PROFILE, "--seconds-between-status-checks", 1
    run_workflow(tmp_path, TINY_CONFIG, target, *options, env=environment)
    submitted = (tmp_path / "submitted").read_text().splitlines()
    first, retried, _ = (int(line.split("mem=")[1].split("mb")[0]) for line in submitted)
    assert retried > 1.5 * first
    assert "Nothing to be done" in run_workflow(tmp_path, TINY_CONFIG, target)
    (local := tmp_path / "local").mkdir()
    run_workflow(local, TINY_CONFIG, target)
    assert (tmp_path / table).read_bytes() == (local / table).read_bytes()


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("echo '    job_state = Q'", "running"),
        ("printf '    job_state = C\\n    exit_status = 0\\n'", "success"),
        ("printf '    job_state = C\\n    exit_status = -10\\n'", "failed"),
        ("echo '    job_state = F'", "failed"),
        ("echo 'qstat: cannot connect to server' >&2; exit 1", "running"),
        ("echo 'qstat: Unknown Job Id 7' >&2; exit 153", "success"),
    ],
)
def test_status_script_maps_qstat_output(tmp_path, answer, status):
    environment = install_programs(tmp_path, qstat=f"#!/bin/sh\n{answer}\n")
    output = subprocess.check_output([PROFILE / "status.sh", "7"], env=environment, text=True)
    assert output == f"{status}\n"
