"""Write files atomically, and report why a file cannot be read."""

import csv
import errno
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from spikebench.core.errors import InputError
from spikebench.runtime.signals import guarantee_cleanup

PARTIAL_PREFIX, SCRATCH_PREFIX = ".partial.", ".spikebench-"
DISK_FULL_ERRNOS = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
DECOMPRESSOR_MODULES = "igzip_lib", "zlib_ng", "_lzma", "compression.zstd"
"""xopen's backends. Their errors have no common base class, and not every platform has them."""


@contextmanager
def write_atomically(path: Path | str) -> Iterator[Path]:
    """Yield a temporary path for a file or directory, which replaces `path` on success."""
    path = Path(path)
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path  # A pipe or a device, such as /dev/null, must not be replaced.
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(PARTIAL_PREFIX + path.name)
    remove_path(partial)
    try:
        with guarantee_cleanup(lambda: remove_path(partial)):
            yield partial
            if partial.is_dir():
                remove_path(path)
            partial.replace(path)
    except OSError as error:
        if error.errno and not error.filename:
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise


@contextmanager
def write_directory_atomically(path: Path | str) -> Iterator[Path]:
    """Yield an empty temporary directory, which replaces `path` on success."""
    with write_atomically(path) as directory:
        directory.mkdir()
        yield directory


@contextmanager
def create_scratch_directory(parent: Path | None = None) -> Iterator[Path]:
    """Yield a temporary directory in `parent`, or in the system's, and delete it afterwards."""
    directory = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=parent))
    with guarantee_cleanup(lambda: remove_path(directory)):
        yield directory


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Convert any error in reading `path` to an `InputError` that names it."""
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, csv.Error) as error:
        if getattr(error, "errno", None) in DISK_FULL_ERRNOS:
            raise  # The destination of a copy is full; the input is readable.
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}") from None
    except Exception as error:
        if type(error).__module__ not in DECOMPRESSOR_MODULES:
            raise
        raise InputError(f"{path}: cannot be read: {error}") from None


def write_text(text: str, path: Path | str) -> None:
    """Write `text` to `path` atomically, as UTF-8."""
    with write_atomically(path) as partial:
        partial.write_text(text, encoding="utf-8")


def estimate_text_bytes(path: Path | None) -> int:
    """Estimate the uncompressed size of `path`, which is 0 if it does not exist yet."""
    if not (path and path.exists()):
        return 0
    return path.stat().st_size * (4 if path.suffix == ".gz" else 1)


def check_output_paths(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise `InputError` if an output is a directory, an input or another output.

    Character devices, such as /dev/null, may be named more than once.
    """
    used_paths = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in used_paths and not path.is_char_device():
            raise InputError(f"{path}: it would overwrite an input, or another output")
        if path.is_dir():
            raise InputError(f"{path}: is a directory")
        used_paths.add(path.resolve())


def remove_path(path: Path) -> None:
    """Delete the file or directory `path`, if it exists."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
