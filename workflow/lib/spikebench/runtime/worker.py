"""Call an object's methods in a child process, so that a crash or a hang is an ordinary error."""

import faulthandler
import os
import pickle
import signal
import sys
import time
import traceback
import warnings
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

from spikebench.core.errors import ToolError
from spikebench.runtime.processes import describe_exit, kill_group
from spikebench.runtime.signals import guarantee_cleanup, set_parent_death_signal

POLL_INTERVAL_SECONDS = 0.1


class WorkerTracebackError(Exception):
    """The formatted traceback of an exception in the child process."""


class Worker:
    """A forked copy of `target`. It starts on the first call, and again after a crash or a timeout.

    One process serves all calls, so imports and compilation are paid for once. A daemonic
    `multiprocessing.Process` cannot have children, and any other blocks the interpreter's exit.
    """

    def __init__(self, target: object, timeout: float) -> None:
        self._target, self._timeout = target, timeout
        self._child: _Child | None = None

    def call(self, method_name: str, *arguments: Any) -> Any:
        """Return `target.method_name(*arguments)`. Raise `ToolError` for any failure."""
        return self.submit(method_name, *arguments)()

    def submit(self, method_name: str, *arguments: Any) -> Callable[[], Any]:
        """Start a `call`. The returned function waits for it, and must precede the next call."""
        try:
            request = pickle.dumps((method_name, arguments))
        except (pickle.PickleError, TypeError, AttributeError) as error:
            raise ToolError(f"an option cannot be passed to another process: {error}") from None
        if not (self._child and self._child.is_running()):
            self._child = _Child(self._target)
        child, self._child = self._child, None
        child.send(request)
        return partial(self._receive_result, child)

    def _receive_result(self, child: _Child) -> Any:
        with guarantee_cleanup(lambda: self._child or child.kill()):
            reply = child.receive(self._timeout)
            self._child = child
        try:
            value, message, formatted_traceback = pickle.loads(reply)
        except Exception as error:  # Unpickling runs the code of the value's class.
            raise ToolError(_describe_pickle_error(error)) from None
        if message:
            cause = (
                WorkerTracebackError(f"\n{formatted_traceback}") if formatted_traceback else None
            )
            raise ToolError(message) from cause
        return value


class _Child:
    """The parent's handle on one process. Dropping it kills the process and its descendants."""

    def __init__(self, target: object) -> None:
        self._connection, child_connection = Pipe()
        self._parent_pid = os.getpid()
        _flush_output()
        # The idle threads of Arrow and BLAS trigger the warning. Both have handlers for a fork.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._pid = os.fork()
        if not self._pid:
            self._connection.close()
            _serve(target, child_connection)
        os.setpgid(self._pid, self._pid)
        child_connection.close()
        self.kill = weakref.finalize(self, _kill_and_reap, self._pid, self._parent_pid)

    def is_running(self) -> bool:
        """Return whether the process is alive and a child of this one, not of a forked ancestor."""
        return os.getpid() == self._parent_pid and not self._has_exited()

    def send(self, request: bytes) -> None:
        """Send `request`. If the process has crashed, `receive` reports that."""
        with suppress(OSError):
            self._connection.send_bytes(request)

    def receive(self, timeout: float) -> bytes:
        """Return the response. Raise `ToolError` on a timeout or a crash."""
        deadline = time.monotonic() + timeout
        with suppress(EOFError, OSError):
            # A descendant can hold the pipe open after a crash, so end of file is not enough.
            while not self._has_exited():
                if self._connection.poll(POLL_INTERVAL_SECONDS):
                    return self._connection.recv_bytes()
                if time.monotonic() > deadline:
                    raise ToolError(f"the function did not finish within {timeout:g} s")
        raise ToolError(f"the function's process {describe_exit(self.kill() or 0)}")

    def _has_exited(self) -> bool:
        return os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def _kill_and_reap(pid: int, parent_pid: int) -> int:
    """Return the exit code of `pid`. Do nothing in a fork of `parent_pid`."""
    if os.getpid() != parent_pid:
        return 0
    kill_group(pid)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _serve(target: object, connection: Connection) -> NoReturn:
    """Answer requests until the pipe closes. Never return into the parent's call stack."""
    try:
        set_parent_death_signal()
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            if callable(signal.getsignal(number)):  # The handler would delete the parent's files.
                signal.signal(number, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        faulthandler.enable(2, all_threads=False, c_stack=False)
        while True:
            reply = _handle_request(target, *connection.recv())
            _flush_output()
            connection.send_bytes(reply)
    finally:
        os._exit(1)


def _handle_request(target: object, method_name: str, arguments: tuple[Any, ...]) -> bytes:
    """Call the method, and return the pickled tuple (value, error message, traceback)."""
    try:
        value = getattr(target, method_name)(*arguments)
    except Exception as error:  # The parent raises it again.
        cause = traceback.format_exception(error.__cause__) if error.__cause__ else []
        return pickle.dumps((None, str(error) or type(error).__name__, "".join(cause)))
    try:
        return pickle.dumps((value, "", ""))
    except Exception as error:  # Pickling runs the code of the value's class.
        return pickle.dumps((None, _describe_pickle_error(error), ""))


def _describe_pickle_error(error: Exception) -> str:
    return f"the return value cannot be passed between processes: {error}"


def _flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
