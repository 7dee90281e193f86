"""Tests of the locks between processes."""

import errno
import fcntl

import pytest

from spikebench.io.locks import acquire_lock


@pytest.mark.parametrize("error_code", [None, errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_lock_is_exclusive_with_and_without_flock(tmp_path, monkeypatch, error_code):
    def raise_unsupported(*arguments):
        raise OSError(error_code, "flock is unsupported")

    if error_code:
        monkeypatch.setattr(fcntl, "flock", raise_unsupported)
    lock_path = tmp_path / "lock"
    for _ in range(2):
        with (
            acquire_lock(lock_path, wait=False),
            pytest.raises(BlockingIOError),
            acquire_lock(lock_path, wait=False),
        ):
            pass
