"""A per-user cache of expensive files, such as indexes, addressed by the digest of a key."""

import atexit
import logging
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from spikebench.io.digests import hash_path, hash_value, list_files
from spikebench.io.files import create_scratch_directory
from spikebench.io.locks import acquire_lock

log = logging.getLogger(__name__)
MAX_BYTES = 20 * 10**9
EVICTION_GRACE_SECONDS = 24 * 3600
_ENTRY_GLOB = "*-" + "[0-9a-f]" * 32


def get_or_build_entry(kind: str, key: object, build: Callable[[Path], object]) -> Path:
    """Return the file or directory that `build` writes to the path that it receives.

    `key` must hold everything that the content depends on. Concurrent callers wait for the first
    one. An entry that is invalid and read-only is built in a temporary directory.
    """
    configured_root = os.environ.get("SPIKEBENCH_CACHE")
    root = (
        Path(configured_root).expanduser().absolute()
        if configured_root
        else user_cache_path("spikebench")
    )
    entry = root / f"{kind}-{hash_value(key)[:32]}"
    if not _reuse_entry(entry):
        if not _create_writable_directory(entry):
            entry = _get_temporary_root(root) / entry.name
            entry.mkdir(exist_ok=True)
        with acquire_lock(entry / "lock", wait=True):
            if not _reuse_entry(entry):
                _build_entry(entry, build)
        _evict_entries(root)
    return entry / "content"


def ensure_writable_cache_home() -> None:
    """Point XDG_CACHE_HOME into .snakemake if Snakemake cannot write to its user cache."""
    if not _create_writable_directory(user_cache_path("snakemake") / "snakemake" / "source-cache"):
        cache_home = Path(".snakemake", "cache").absolute()
        cache_home.mkdir(parents=True, exist_ok=True)
        os.environ["XDG_CACHE_HOME"] = str(cache_home)


def _reuse_entry(entry: Path) -> bool:
    """Return whether `entry` matches its checksum, and record the access if it does."""
    try:
        if (entry / "sha256").read_bytes() != hash_path(entry / "content").encode():
            return False
    except OSError:
        return False
    with suppress(OSError):  # The entry may belong to another user.
        os.utime(entry)
    log.info("taking the %s from %s", entry.name.rpartition("-")[0], entry)
    return True


def _build_entry(entry: Path, build: Callable[[Path], object]) -> None:
    """Build the content of `entry` in a scratch directory, then move it in with its checksum."""
    content = entry / "content"
    with create_scratch_directory(entry) as scratch:
        build(scratch / "new")
        (entry / "sha256").write_bytes(hash_path(scratch / "new").encode())
        if content.exists():
            content.rename(scratch / "damaged")
        (scratch / "new").rename(content)


def _create_writable_directory(directory: Path) -> bool:
    """Create `directory` if possible, and return whether it and its children are writable."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        paths = [directory, *directory.iterdir()]
    except OSError:
        return False
    # A concurrent run may have removed a child since the listing.
    return all(os.access(path, os.W_OK) or not os.path.lexists(path) for path in paths)


@cache
def _get_temporary_root(read_only_root: Path) -> Path:
    """Return a substitute for `read_only_root` that is deleted when this process exits."""
    log.warning("cannot write to the cache %s; set SPIKEBENCH_CACHE to reuse work", read_only_root)
    temporary = tempfile.mkdtemp(prefix="spikebench-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return Path(temporary)


def _evict_entries(root: Path) -> None:
    """Delete the least recently used entries beyond `MAX_BYTES`, except those possibly in use."""
    total_bytes = 0
    with suppress(OSError):  # Another run may be evicting too.
        entries = list(root.glob(f"{_ENTRY_GLOB}/"))
        for entry in sorted(entries, key=os.path.getmtime, reverse=True):
            total_bytes += sum(file.stat().st_size for file in list_files(entry))
            if (
                total_bytes > MAX_BYTES
                and time.time() - entry.stat().st_mtime > EVICTION_GRACE_SECONDS
            ):
                shutil.rmtree(entry, ignore_errors=True)
