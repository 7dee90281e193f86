"""Each failure ends in a clear message and leaves no partial output, and a rerun completes."""

import hashlib
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import override

import pytest

from spikebench.cli import main
from spikebench.config.programs import Programs
from spikebench.dag.fingerprints import collect_program_versions
from spikebench.io.manifest import Manifest
from tests.helpers import TINY_CONFIG, build_workflow_command, run_workflow, wait_for_exit

SCORES = "results/scores.tsv"
CONFIG = TINY_CONFIG | {
    "reference": {"transcripts": 200},
    "defaults": {"engine": "kallisto", "replicates": 2, "bootstraps": 0},
    "programs": {"kallisto": "./kallisto"},
}
CONTENT = b"gene\tcount\n" * 5000


def install_kallisto(directory, failure_command=":"):
    """Install a wrapper of kallisto that runs `failure_command` before quantifying."""
    real = Programs().locate("kallisto")
    (directory / "kallisto").write_text(
        f'#!/bin/bash\nif [ "$1" = quant ]; then {failure_command}; fi\nexec {real} "$@"\n'
    )
    (directory / "kallisto").chmod(0o755)


def test_missing_quantifier_stops_run_before_any_job(tmp_path):
    printed = run_workflow(tmp_path, CONFIG, succeeds=False)
    assert "programs.kallisto: cannot find './kallisto'" in printed.splitlines()[-1]
    assert "Traceback" not in printed
    assert not (tmp_path / "results").exists()


def simulate_full_disk(directory):
    """Fail a write half-way, as a full disk does, through a limit on the size of files."""
    install_kallisto(directory)
    done = subprocess.run(
        build_workflow_command(directory, CONFIG, "results/reference/transcripts.fa"),
        cwd=directory,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
    )
    assert "transcripts.fa: File too large" in done.stderr
    assert [path.name for path in directory.glob("results/reference/*")] == ["transcripts.parquet"]


def simulate_quantifier_failure(directory):
    install_kallisto(
        directory, 'head -c 9999 "${@: -1}" > /dev/null; echo "Error: on fire"; exit 3'
    )
    printed = run_workflow(directory, CONFIG, SCORES, succeeds=False)
    assert "kallisto failed with exit status 3: Error: on fire" in printed.splitlines()[-1]


def kill_job(directory, signal_number):
    """Signal a job that is blocked on a full pipe, because its quantifier has stalled."""
    stall = "echo $$ $PPID > started.tmp; mv started.tmp started; exec sleep 600"
    install_kallisto(directory, 'head -c 99 "${@: -1}" > /dev/null; ' + stall)
    run = subprocess.Popen(
        build_workflow_command(directory, CONFIG, SCORES),
        cwd=directory,
        stderr=subprocess.PIPE,
        text=True,
    )
    while not (directory / "started").exists():
        assert run.poll() is None
        time.sleep(0.1)
    quantifier, job = map(int, (directory / "started").read_text().split())
    (directory / "started").unlink()
    os.kill(job, signal_number)
    printed = run.communicate(timeout=120)[1]
    assert run.returncode
    assert "spikebench: error: the job was stopped from outside" in printed
    assert wait_for_exit(quantifier)


@pytest.mark.slow
def test_run_recovers_from_successive_failures(tmp_path):
    simulate_full_disk(tmp_path)
    simulate_quantifier_failure(tmp_path)
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        kill_job(tmp_path, signal_number)
        assert not (tmp_path / "results/reads/up/001/1").exists()
    install_kallisto(tmp_path)
    run_workflow(tmp_path, CONFIG, SCORES)
    assert not list(tmp_path.rglob(".partial*"))
    recovered = (tmp_path / SCORES).read_text()

    # An upgrade runs the quantifier again, undisturbed, and is credited.
    script = tmp_path / "kallisto"
    newer = '[ "$1" = version ] && echo kallisto, version 0.99.0 && exit\nif '
    script.write_text(script.read_text().replace("if ", newer))
    assert "rule reads:" in run_workflow(tmp_path, CONFIG, SCORES)
    manifest = Manifest(tmp_path / "results")
    assert collect_program_versions(manifest, tmp_path / SCORES) == {"kallisto": "0.99.0"}
    assert (tmp_path / SCORES).read_text() == recovered


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
def test_reads_command_reports_full_disk(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.fa").write_text(">a\nACGT\n")
    (tmp_path / "n.csv").write_text("target_id,count\na,90000\n")
    assert main(["reads", "--fasta=t.fa", "--counts=n.csv", "--out1=1.fq", "--out2=/dev/full"]) == 1
    assert "No space left on device" in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 2


@pytest.fixture
def server(monkeypatch):
    """On loopback. It cuts short as many answers as `server.cuts` says."""

    class Handler(BaseHTTPRequestHandler):
        @override
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.server.cuts -= 1
            self.wfile.write(CONTENT if self.server.cuts < 0 else CONTENT[:1000])

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever).start()
        yield running
        running.shutdown()


def run_fetch(directory, server, truncation_count, sha256=None, **options):
    server.cuts, url = truncation_count, f"http://127.0.0.1:{server.server_port}/t.tsv"
    config = TINY_CONFIG | {
        "downloads": {"a/t.tsv": {"url": url, "sha256": sha256}},
        "fetching": {"retries": 0},
    }
    return run_workflow(directory, config, "fetch", **options)


@pytest.mark.slow
def test_download_is_atomic_kept_and_verified(tmp_path, server):
    assert "the transfer failed" in run_fetch(tmp_path, server, 2, succeeds=False)
    assert not [path for path in (tmp_path / "downloads").rglob("*") if path.is_file()]
    run_fetch(tmp_path, server, 0, hashlib.sha256(CONTENT).hexdigest())
    assert (tmp_path / "downloads/a/t.tsv").read_bytes() == CONTENT
    assert "Nothing to be done" in run_fetch(tmp_path, server, 9)
    assert "its SHA-256 is" in run_fetch(tmp_path, server, 9, "ab" * 32, succeeds=False)


@pytest.mark.slow
def test_job_stopped_inside_method_is_not_a_method_failure(tmp_path):
    stop = "import os, signal, time; os.kill(os.getppid(), signal.SIGTERM); time.sleep(60)"
    custom = {"tests": {"mine": {"command": ["{python}", "-c", stop, "{out}"]}}}
    printed = run_workflow(
        tmp_path,
        TINY_CONFIG | {"custom": custom, "methods": ["mine+total"]},
        SCORES,
        succeeds=False,
    )
    assert "the job was stopped from outside" in printed
    assert not (tmp_path / "results/differential/up/001/mine").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's parent-death signal")
def test_job_and_its_command_end_when_the_run_is_killed(tmp_path):
    command = ["sh", "-c", "echo $$ $PPID > pids.tmp; mv pids.tmp pids; exec sleep 600", "{out}"]
    config = TINY_CONFIG | {
        "custom": {"tests": {"mine": {"command": command}}},
        "methods": ["mine+total"],
    }
    run = subprocess.Popen(build_workflow_command(tmp_path, config, SCORES), cwd=tmp_path)
    while not (tmp_path / "pids").exists():
        assert run.poll() is None
        time.sleep(0.1)
    run.kill()
    run.wait()
    assert all(wait_for_exit(int(pid)) for pid in (tmp_path / "pids").read_text().split())
