"""Digests of the package's source files, for deciding whether a stored result is still valid."""

import ast
import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from sys import stdlib_module_names

from spikebench.core.installation import PACKAGE, RESOURCES

_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
"""Relative imports are banned in the package, and a test enforces that."""


def get_module_path(module_name: str) -> Path:
    """Return the path that the package's module `module_name` has, if it exists."""
    path = PACKAGE.parent.joinpath(*module_name.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def find_sources(roots: Iterable[Path]) -> set[Path]:
    """Return `roots` and the package's modules that they import, directly or indirectly."""
    sources, pending = set(), list(roots)
    while pending:
        if (path := pending.pop()) not in sources and path.is_file():
            sources.add(path)
            names = (name for name in _list_imports(path) if name.startswith("spikebench."))
            pending += map(get_module_path, names)
    return sources


def hash_sources(roots: Iterable[Path]) -> str:
    """Digest the code that `roots` import, without its comments, and the data files it reads."""
    digests = sorted(map(_hash_source, find_sources(roots)))
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]


def get_library_versions(roots: Iterable[Path]) -> dict[str, str]:
    """Return the version of each installed library that the code of `roots` imports."""
    names = {name.partition(".")[0] for path in find_sources(roots) for name in _list_imports(path)}
    libraries = sorted(names - stdlib_module_names - {"spikebench"})
    return {name: number for name in libraries if (number := _get_version(name))}


@cache
def _list_imports(path: Path) -> list[str]:
    """List the imported modules. `from a import b` gives `a` and `a.b`, since b may be either."""
    names = []
    for parent, members, module in _IMPORT.findall(path.read_text(encoding="utf-8")):
        names += [parent or module, *(f"{parent}.{name}" for name in re.findall(r"\w+", members))]
    return names


@cache
def _hash_source(path: Path) -> str:
    source = path.read_bytes()
    data_directories = [path.parent / "templates", *[RESOURCES] * (b"RESOURCES" in source)]
    code = ast.dump(ast.parse(source)) + "".join(map(_hash_data, data_directories))
    return hashlib.sha256(code.encode()).hexdigest()


@cache
def _hash_data(directory: Path) -> str:
    paths = sorted(path for path in directory.rglob("[!.]*") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


@cache
def _get_version(name: str) -> str | None:
    try:
        return version(name)
    except PackageNotFoundError:
        return None
