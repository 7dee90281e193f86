"""Sending blocks of reads to files and pipes."""

from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from xopen import xopen

from spikebench.core.arrays import Bytes
from spikebench.io.files import write_atomically, write_text

MAX_PENDING_BLOCKS = 8

Block = list[Bytes]
"""FASTQ text: the same fragments as each mate reads them."""


def write_blocks(blocks: Iterable[Block], files: Sequence[IO[bytes]]) -> None:
    """Write each mate to its file, and close the files.

    Each file has a thread and may lag by several blocks: a program that reads two pipes gets
    further in one than in the other, and writing them in turn would deadlock.
    """
    pending: deque[Future] = deque()
    with ExitStack() as stack:
        writers = [stack.enter_context(ThreadPoolExecutor(1)) for _ in files]
        try:
            for block in blocks:
                for writer, file, text in zip(writers, files, block, strict=True):
                    pending.append(writer.submit(file.write, text.data))
                while len(pending) > MAX_PENDING_BLOCKS * len(files):
                    pending.popleft().result()
        finally:
            pending.extend(
                writer.submit(file.close) for writer, file in zip(writers, files, strict=True)
            )
    for write in pending:
        write.result()


def write_fastq(blocks: Iterable[Block], paths: Sequence[Path]) -> None:
    """Write FASTQ files, compressed where the name ends in `.gz`."""
    with ExitStack() as stack:
        temporary_paths = [stack.enter_context(write_atomically(path)) for path in paths]
        files = [
            xopen(temporary_path, "wb", compresslevel=1, threads=0)
            for temporary_path in temporary_paths
        ]
        write_blocks(blocks, files)


def is_replaceable(path: Path) -> bool:
    """Return whether `path` is empty, or unmodified since `record_output`."""
    stamp = _get_stamp_path(path)
    return not path.stat().st_size or (
        stamp.is_file() and stamp.read_bytes() == _get_signature(path).encode()
    )


def record_output(path: Path) -> None:
    """Write a hidden stamp beside `path`, since no FASTQ content proves who wrote the file."""
    write_text(_get_signature(path), _get_stamp_path(path))


def _get_stamp_path(path: Path) -> Path:
    """Return the hidden file in which `record_output` stores the signature of `path`."""
    path = path.resolve()
    return path.with_name(f".{path.name}.spikebench")


def _get_signature(path: Path) -> str:
    """Return the size and the modification time of `path`, as a line of text."""
    status = path.stat()
    return f"size={status.st_size} mtime_ns={status.st_mtime_ns}\n"
