"""A stop signal ends the process and removes its temporary files and child processes."""

import signal
import subprocess
import sys

import pytest

from tests.helpers import wait_for_exit

STOPPED_IN_A_CALLBACK = """
import ctypes, pathlib, signal, sys, time
from spikebench.io.files import write_directory_atomically, create_scratch_directory
from spikebench.runtime.processes import run_concurrently
from spikebench.runtime.signals import handle_stop_signals

signal.signal(number := int(sys.argv[1]), getattr(signal, sys.argv[2]))
helper = pathlib.Path("helper")
with (
    handle_stop_signals(),
    write_directory_atomically("result"),
    create_scratch_directory(pathlib.Path()),
    run_concurrently(["sh", "-c", "sleep 600 & echo $! > pid; mv pid helper; exec sleep 1"]),
):
    while not helper.exists():
        time.sleep(0.01)
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(number))()
"""


def run_and_signal(directory, number, inherited):
    command = [sys.executable, "-c", STOPPED_IN_A_CALLBACK, str(int(number)), inherited]
    return subprocess.run(command, cwd=directory, timeout=120).returncode


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM])
def test_signal_in_callback_stops_process_and_cleans_up(tmp_path, number):
    assert run_and_signal(tmp_path, number, "SIG_DFL") == 128 + number
    assert [path.name for path in tmp_path.iterdir()] == ["helper"]
    assert wait_for_exit(int((tmp_path / "helper").read_text()))


def test_ignored_signal_stays_ignored(tmp_path):
    assert run_and_signal(tmp_path, signal.SIGHUP, "SIG_IGN") == 0
    assert (tmp_path / "result").is_dir()
