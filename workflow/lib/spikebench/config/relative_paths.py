"""Paths relative to a config file, which stay valid when its project is moved."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

CONFIG_DIRECTORY = "{config_directory}"
"""At the start of a value, it stands for the directory of the config file."""


def map_strings(value: Any, convert: Callable[[str], str]) -> Any:
    """Apply `convert` to each string in nested lists and dictionary values."""
    if isinstance(value, dict):
        return {key: map_strings(item, convert) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, convert) for item in value]
    return convert(value) if isinstance(value, str) else value


def expand_paths(settings: Any, config_path: Path) -> Any:
    """Replace a leading `CONFIG_DIRECTORY` in `settings` by the directory of `config_path`."""
    directory = str(config_path.resolve().parent)

    def expand(text: str) -> str:
        if not text.startswith(CONFIG_DIRECTORY):
            return text
        return os.path.normpath(directory + text.removeprefix(CONFIG_DIRECTORY))

    return map_strings(settings, expand)


def relativize_paths(settings: Any, config_directory: Path | None) -> Any:
    """Rewrite the absolute paths in `settings` that share a top-level directory with the config.

    Without `config_directory`, rewrite those under the working directory, relative to it.
    """
    base = (config_directory or Path()).resolve()

    def relativize(text: str) -> str:
        path = Path(text)
        if not path.is_absolute() or "\n" in text:
            return text
        path = path.resolve() if ".." in path.parts else path
        if config_directory is None:
            return f"./{path.relative_to(base)}" if path.is_relative_to(base) else text
        if path.parts[:2] != base.parts[:2]:
            return text
        return f"{CONFIG_DIRECTORY}/{path.relative_to(base, walk_up=True)}".removesuffix("/.")

    return map_strings(settings, relativize)
