"""Compile numba kernels, all with the same options and cache keys."""

import hashlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import intrinsic

from spikebench.runtime.source_digest import find_sources

Function = TypeVar("Function", bound=Callable[..., Any])
MAX_THREAD_COUNT = 4
"""More threads would mostly wait for the GIL, while each holds its own arrays."""


def define_kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a function on first use and keep the machine code on disk.

    Kernels are single-threaded and release the GIL, so a caller decides how many cores they get.
    """

    def compile_function(function: Function) -> Function:
        # numba notices edits to the kernel's own file only, but names its cache after this.
        function.__qualname__ += f"_{_hash_imported_code(Path(function.__code__.co_filename))}"
        return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)

    return compile_function


@cache
def _hash_imported_code(path: Path) -> str:
    sources = sorted(find_sources([path]))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:12]


def map_in_threads[Item, Value](
    function: Callable[[Item], Value], items: Iterable[Item]
) -> list[Value]:
    """Apply `function`, which runs kernels, to `items` on at most `NUMBA_NUM_THREADS` threads.

    Two threads save 12% of a whole `analyze` job for edgeR with a covariate, on 65,000 x 10 counts.
    """
    thread_count = min(numba.config.NUMBA_NUM_THREADS, MAX_THREAD_COUNT)  # type: ignore[attr-defined]
    with ThreadPoolExecutor(thread_count) as pool:
        return list(pool.map(function, items))


def define_intrinsic(emitter: Callable[..., Any]) -> Any:
    """Wrap `emitter` as a numba intrinsic. Kernels call it without its first parameter."""
    return intrinsic(emitter)
