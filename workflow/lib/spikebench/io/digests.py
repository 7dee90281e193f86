"""Compute SHA-256 digests of files and directories, from their content alone."""

import hashlib
import json
import os
from pathlib import Path

IGNORED_NAMES = ".snakemake_timestamp", ".DS_Store", "Thumbs.db", "__pycache__"
"""Files that Snakemake, file browsers and Python leave in a directory. They hold no user data."""


def list_files(path: Path) -> list[Path]:
    """List the files at or below `path`, recursively. A symbolic link below it counts as a file."""
    if not path.is_dir():
        return [path] if os.path.lexists(path) else []
    files = []
    for child in sorted(path.iterdir()):
        if child.name not in IGNORED_NAMES:
            files += [child] if child.is_symlink() else list_files(child)
    return files


def hash_value(value: object) -> str:
    """Return the SHA-256 of `value`, which consists of JSON types and paths."""
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()


class DigestCache:
    """A callable that returns the digest of a path, and reads a file again only if it has changed.

    The key includes the status change time, which cannot be set back as the modification time can.
    """

    def __init__(self, cached_digests: dict[str, str] | None = None) -> None:
        self._known = cached_digests or {}
        self.used: dict[str, str] = {}
        """The digests that were requested, to be passed as `cached_digests` in a later run."""

    def __call__(self, path: Path) -> str:
        """Return the SHA-256 of a file, or of the names and contents of a directory's files."""
        if path.is_dir():
            files = (file for file in list_files(path) if file.is_file())
            return hash_value([(file.relative_to(path), self(file)) for file in files])
        status = path.stat()
        key = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if key not in self.used:
            self.used[key] = self._known.get(key) or _hash_file(path)
        return self.used[key]


def hash_path(path: Path) -> str:
    """Return the SHA-256 of a file or a directory."""
    return DigestCache()(path)


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
