"""Replace one writer's files in an output directory together, and never a user's file."""

import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from spikebench.core.errors import InputError, quote_names
from spikebench.io.digests import IGNORED_NAMES, list_files
from spikebench.io.file_names import to_file_name
from spikebench.io.files import PARTIAL_PREFIX, remove_path, write_atomically
from spikebench.io.manifest import Manifest
from spikebench.runtime.signals import guarantee_cleanup

log = logging.getLogger(__name__)


class OutputDirectory:
    """Files are written under `staging`, and then moved to the same names under `path`."""

    def __init__(self, path: Path, writer: str, inputs: Iterable[Path] = ()) -> None:
        self.path, self.manifest, self._inputs = path, Manifest(path), list(inputs)
        self.staging = path / f"{PARTIAL_PREFIX}{to_file_name(writer)}"
        self.entry = self.manifest.load_entry(writer)
        self.kept_names: set[str] = set()
        """The writer's earlier files that stay although they are not staged again."""
        self.replaced_names: list[str] = []
        self.deleted_names: list[str] = []

    def check_replaceable(self, names: Iterable[Path | str]) -> None:
        """Raise `InputError` if a file at or below `names` is an input or is not the writer's."""
        self.manifest.check_replaceable(self.entry, names, self._inputs)

    def _publish_files(self) -> None:
        """Replace the writer's earlier files, except `kept_names`, by the staged ones."""
        staged = {str(path.relative_to(self.staging)): path for path in list_files(self.staging)}
        self.check_replaceable(staged)
        obsolete = self.entry.files.keys() - staged.keys() - self.kept_names
        deletable = self.manifest.select_deletable(self.entry, obsolete, self._inputs)
        replaced = [name for name in staged if (self.path / name).exists()]
        self.replaced_names += replaced
        self.deleted_names += [name for name in deletable if Path(name).name not in IGNORED_NAMES]
        # The earlier files go first, so that an interruption cannot mix the results of two runs.
        self.manifest.delete_files(self.entry, deletable)
        for name in replaced:
            (self.path / name).unlink()
        for name in obsolete:
            if not self.manifest.is_owned(self.entry, name):
                self.entry.files.pop(name, None)
        self.entry.files |= {name: self.manifest.digest(path) for name, path in staged.items()}
        self.manifest.save_entry(self.entry)
        for name, path in staged.items():
            with write_atomically(self.path / name) as partial:
                shutil.move(path, partial)

    @contextmanager
    def open_staging(self) -> Iterator[None]:
        """Provide an empty `staging` directory, and commit it if the body succeeds."""
        remove_path(self.staging)
        self.staging.mkdir(parents=True)
        try:
            with guarantee_cleanup(lambda: remove_path(self.staging)):
                yield
                self._publish_files()
        except OSError as error:
            if error.filename:
                error.filename = str(error.filename).replace(f"{self.staging.name}/", "")
            raise


@contextmanager
def open_output_directory(
    path: Path, writer: str, planned_names: Iterable[Path | str] = (), inputs: Iterable[Path] = ()
) -> Iterator[OutputDirectory]:
    """Lock `path` for a command, and check `planned_names` before any work is done."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: is a file, not a directory")
    with Manifest(path).lock():
        output = OutputDirectory(path, writer, inputs)
        output.check_replaceable(planned_names)
        with output.open_staging():
            yield output
    if output.replaced_names:
        log.info("%s: replaced %d of the previous run's files", path, len(output.replaced_names))
    if output.deleted_names:
        log.warning("%s: deleted %s of the previous run", path, quote_names(output.deleted_names))
