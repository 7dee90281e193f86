"""The record of the files that spikebench wrote in an output directory.

A file is owned by a writer if the writer's entry lists it with its current SHA-256. No other file
is ever replaced or deleted. Each writer, a command or a workflow job, has its own entry file, so
jobs on different machines never write to the same one.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from spikebench.core.errors import InputError
from spikebench.io.digests import IGNORED_NAMES, DigestCache, list_files
from spikebench.io.file_names import to_file_name
from spikebench.io.files import PARTIAL_PREFIX, SCRATCH_PREFIX, write_text
from spikebench.io.locks import acquire_lock

MANIFEST_DIRECTORY = ".spikebench"
ANY_CONTENT = "*"
"""Replaces the digest of a log, and of an output whose job is still running."""


@dataclass
class Entry:
    """The files of one writer, which is a command or the log of a workflow job."""

    writer: str
    files: dict[str, str] = field(default_factory=dict)
    """SHA-256 digests by path, relative to the output directory."""
    made_from: dict[str, Any] | None = None
    """The fingerprint of a workflow job. It is None until the job succeeds."""
    notes: dict[str, Any] = field(default_factory=dict)
    """Metadata from the writer, such as the version of a program that it ran."""


class Manifest:
    """The entries of one output directory."""

    def __init__(self, directory: Path, digest: DigestCache | None = None) -> None:
        self.directory, self.digest = directory, digest or DigestCache()
        self._entry_directory = directory / MANIFEST_DIRECTORY

    def load_entries(self) -> list[Entry]:
        """Read the entries of all writers."""
        return [_read_entry(path) for path in sorted(self._entry_directory.glob("[!.]*.json"))]

    def load_entry(self, writer: str) -> Entry:
        """Read the entry of `writer`, which is empty if it has written nothing."""
        path = self._get_entry_path(writer)
        return _read_entry(path) if path.exists() else Entry(writer)

    def save_entry(self, entry: Entry) -> None:
        """Write `entry`, or delete it if it lists no files."""
        if entry.files:
            write_text(json.dumps(asdict(entry), indent=1), self._get_entry_path(entry.writer))
        else:
            self._get_entry_path(entry.writer).unlink(missing_ok=True)

    def get_name(self, path: Path | str) -> str:
        """Return `path` relative to the output directory."""
        return str(Path(path).relative_to(self.directory))

    def is_owned(self, entry: Entry, name: str) -> bool:
        """Return whether the file `name` exists and is unchanged since `entry` recorded it."""
        path = self.directory / name
        if path.is_symlink() or not path.is_file():
            return False
        if any(entry.files.get(str(key)) == ANY_CONTENT for key in (name, *Path(name).parents)):
            return True
        return name in entry.files and entry.files[name] == self.digest(path)

    def check_replaceable(
        self, entry: Entry, names: Iterable[Path | str], inputs: Iterable[Path] = ()
    ) -> None:
        """Raise `InputError` if a file at or below `names` is in `inputs` or is not owned."""
        resolved_inputs = {path.resolve() for path in inputs}
        for path in (path for name in names for path in list_files(self.directory / name)):
            name = self.get_name(path)
            if any(part.startswith((PARTIAL_PREFIX, SCRATCH_PREFIX)) for part in Path(name).parts):
                continue
            if _is_input(path, resolved_inputs):
                raise InputError(f"{path}: is an input, and would be replaced; write elsewhere")
            if self.is_owned(entry, name):
                continue
            cause = "is not an earlier result"
            if name in entry.files:
                cause = "was changed after it was written"
            elif not any(self._entry_directory.glob("*.json")):
                cause += f" (there is no manifest, {MANIFEST_DIRECTORY}/; version 0.1.0 wrote none)"
            raise InputError(
                f"{path}: {cause}, and would be lost; move it, or write to another directory"
            )

    def select_deletable(
        self, entry: Entry, names: Iterable[str], inputs: Iterable[Path]
    ) -> list[str]:
        """Return those of `names` that `entry` owns and that are not at or below `inputs`."""
        resolved_inputs = {path.resolve() for path in inputs}
        return [
            name
            for name in sorted(names)
            if self.is_owned(entry, name) and not _is_input(self.directory / name, resolved_inputs)
        ]

    def delete_files(self, entry: Entry, names: Iterable[str]) -> None:
        """Delete `names`, their records in `entry`, and the directories that become empty."""
        for name in names:
            (self.directory / name).unlink(missing_ok=True)
            entry.files.pop(name, None)
            for parent in Path(name).parents[:-1]:
                _remove_if_empty(self.directory / parent)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Exclude other runs. If no entry is saved, remove the directories that this created."""
        lock_path = self._entry_directory / "lock"
        created_directories = [path for path in lock_path.parents if not path.exists()]
        self._entry_directory.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(acquire_lock(lock_path, wait=False))
            except BlockingIOError:
                raise InputError(f"{self.directory}: another run is writing to it") from None
            try:
                yield
            finally:
                if created_directories and not any(self._entry_directory.glob("*.json")):
                    lock_path.unlink(missing_ok=True)
                    for directory in created_directories:
                        _remove_if_empty(directory)

    def _get_entry_path(self, writer: str) -> Path:
        return self._entry_directory / f"{to_file_name(writer)}.json"


def _read_entry(path: Path) -> Entry:
    try:
        return Entry(**json.loads(path.read_bytes()))
    except ValueError, TypeError:
        raise InputError(f"{path}: is damaged; write to another directory") from None


def _is_input(path: Path, resolved_inputs: set[Path]) -> bool:
    """Return whether `path` is at or below one of `resolved_inputs`."""
    return bool(resolved_inputs) and not resolved_inputs.isdisjoint(
        (resolved := path.resolve(), *resolved.parents)
    )


def _remove_if_empty(directory: Path) -> None:
    """Delete `directory` if it holds only `IGNORED_NAMES`. Ignore any `OSError`."""
    with suppress(OSError):
        if all(child.name in IGNORED_NAMES for child in directory.iterdir()):
            for child in directory.iterdir():
                child.unlink()
            directory.rmdir()
