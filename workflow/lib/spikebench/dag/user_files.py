"""Find the files of a custom method: those that it names, and the helpers that they load."""

import ast
import re
import shutil
from collections.abc import Iterator
from os.path import defpath, isfile, normpath
from pathlib import Path

from spikebench.core.installation import EXAMPLES
from spikebench.io.digests import list_files
from spikebench.methods.specs import MethodSpec

MAX_SCRIPT_BYTES = 2**20
_SCRIPT_PATH = re.compile(
    r"""["']([^"'\n]+\.(?:py|r|sh|jl|pl))["']|([\w./-]+\.(?:sh|py|r))\b""", re.I
)


def find_user_files(spec: MethodSpec) -> set[Path]:
    """Return the existing files that the custom method `spec` runs or declares."""
    words = (spec.custom and spec.custom.command) or []
    words = [word.replace("{examples}", str(EXAMPLES)) for word in words]
    pending = [file for path in spec.files for file in list_files(path)]
    for previous_word, word in zip(["", *words], words, strict=False):
        pending += [
            Path(word),
            *_list_candidate_paths(f"import {word}" if previous_word == "-m" else word, Path()),
        ]
        # System programs are left out, since they may differ between the nodes of a cluster.
        if (program := shutil.which(word)) and program != shutil.which(word, path=defpath):
            pending.append(Path(program))
    files: set[Path] = set()
    while pending:
        # Path.is_file would raise for a word that is too long to be a name, such as inline code.
        if (file := Path(normpath(pending.pop()))) not in files and isfile(file):  # noqa: PTH113
            files.add(file)
            if file.stat().st_size < MAX_SCRIPT_BYTES:
                pending += _list_candidate_paths(
                    file.read_text("utf-8-sig", "replace"), file.parent
                )
    return files


def _list_candidate_paths(code: str, directory: Path) -> Iterator[Path]:
    """Yield the paths that `code` may load, relative to `directory` or the working directory."""
    for quoted, bare in _SCRIPT_PATH.findall(code):
        parts = Path(quoted or bare).parts  # The first may be a variable, such as $HERE.
        for start in range(len(parts)):
            yield from (base.joinpath(*parts[start:]) for base in (directory, Path()))
    for level, module in _parse_imports(code):
        # A module of a package imports by names relative to the package's parent directory.
        bases = (
            [directory.joinpath(*[".."] * (level - 1))]
            if level
            else [directory, directory.parent, Path()]
        )
        for path in bases:
            for part in module.split("."):
                path /= part
                yield from (
                    path.with_name(f"{part}.py"),
                    path / "__init__.py",
                    path / "__main__.py",
                )


def _parse_imports(code: str) -> Iterator[tuple[int, str]]:
    """Yield the relative level and the name of each import, or nothing if `code` is not Python."""
    try:
        tree = ast.parse(code)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield node.level, ".".join(filter(None, (node.module, alias.name)))
