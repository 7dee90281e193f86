"""Clean up and exit immediately when a user or a scheduler stops the process.

The signal's handler cleans up and exits by itself. An exception raised there would not do: Python
drops one that lands in a callback, as while numba loads a kernel, and unwinding can wait for ever
on a thread that is writing to a full pipe.
"""

import ctypes
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None)
_cleanup_actions: list[Callable[[], object]] = []


@contextmanager
def guarantee_cleanup(action: Callable[[], object]) -> Iterator[None]:
    """Call `action` after the body, also if a signal stops the process. It must not take a lock."""
    _cleanup_actions.append(action)
    try:
        yield
    finally:
        try:
            action()
        finally:
            _cleanup_actions.remove(action)


@contextmanager
def handle_stop_signals() -> Iterator[None]:
    """Clean up and exit on SIGHUP, SIGINT or SIGTERM, unless it is ignored, as under `nohup`."""
    previous_handlers = {
        signal_number: signal.signal(signal_number, _exit_on_signal)
        for signal_number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
        if signal.getsignal(signal_number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)


def set_parent_death_signal(signal_number: int = signal.SIGKILL) -> None:
    """Have Linux send `signal_number` to this process when its parent dies, even by SIGKILL."""
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal_number)


def _exit_on_signal(signal_number: int, _frame: object) -> NoReturn:
    for action in _cleanup_actions[::-1]:
        with suppress(OSError):
            action()
    os._exit(128 + signal_number)
