"""Exclusive locks between processes."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

FLOCK_UNSUPPORTED_ERRNOS = errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP


@contextmanager
def acquire_lock(path: Path, wait: bool) -> Iterator[None]:
    """Hold an exclusive lock on `path` for the duration of the context.

    Raise `BlockingIOError` if another process holds it and `wait` is false. Cluster file systems
    that are mounted without flock get a lock based on exclusive file creation.
    """
    # The Snakefile imports this module, and filelock is not a dependency of Snakemake.
    from filelock import FileLock, SoftFileLock, Timeout

    with ExitStack() as stack:
        try:
            try:
                # filelock's own fallback handles only ENOSYS.
                stack.enter_context(FileLock(path, blocking=wait, fallback_to_soft=False))
            except OSError as error:
                if error.errno not in FLOCK_UNSUPPORTED_ERRNOS:
                    raise
                stack.enter_context(SoftFileLock(f"{path}.soft", blocking=wait))
        except Timeout:
            raise BlockingIOError(errno.EAGAIN, "the lock is held", str(path)) from None
        yield
