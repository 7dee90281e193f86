"""Run external programs so that none outlives its job, and each failure is one line."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from spikebench.core.errors import ToolError
from spikebench.runtime.signals import guarantee_cleanup, set_parent_death_signal


@contextmanager
def run_concurrently(
    command: Sequence[object], pass_fds: Sequence[int] = (), timeout: float | None = None
) -> Iterator[None]:
    """Run a program while the body runs, then wait for it."""
    arguments = [str(argument) for argument in command]
    name = Path(arguments[0]).name
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                arguments,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                pass_fds=pass_fds,
                process_group=0,
                preexec_fn=set_parent_death_signal,
            )
        except OSError as error:
            raise ToolError(f"cannot run '{arguments[0]}': {error.strerror}") from None
        try:
            is_input_complete = False
            with guarantee_cleanup(lambda: kill_group(process.pid)):
                with suppress(BrokenPipeError):
                    yield
                    is_input_complete = True
                status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise ToolError(f"{name} did not finish within {timeout:g} s") from None
        finally:
            process.wait()
        if status or not is_input_complete:
            cause = describe_exit(status) if status else "stopped reading its input"
            raise ToolError(f"{name} {cause}{_extract_error_message(output)}")


def run_command(command: Sequence[object], timeout: float | None = None) -> None:
    """Run `command`. Raise `ToolError` if it fails or exceeds `timeout` seconds."""
    with run_concurrently(command, timeout=timeout):
        pass


def kill_group(leader: int) -> None:
    """Send SIGKILL to the process group of `leader`, if it still exists."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def describe_exit(status: int) -> str:
    """Describe an exit `status`, which is negative for a signal."""
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"failed with exit status {status}" if status else "exited with status 0"


def _extract_error_message(output: IO[bytes]) -> str:
    """Return `: ` and the last error or else the last line of `output`, or '' if it is empty."""
    output.seek(max(output.seek(0, os.SEEK_END) - 10_000, 0))
    lines = [line.strip() for line in output.read().decode(errors="replace").splitlines()]
    lines = [line for line in lines if line]
    error_indices = [index for index, line in enumerate(lines) if "error" in line.lower()]
    selected = lines[error_indices[-1] :][:2] if error_indices else lines[-1:]
    return f": {' '.join(selected)[:300]}" if selected else ""
