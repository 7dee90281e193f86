"""Reading config files."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, override

import yaml

from spikebench.config.relative_paths import CONFIG_DIRECTORY, expand_paths
from spikebench.config.root import Config, parse_config
from spikebench.config.sweeps import merge_settings
from spikebench.core.errors import InputError
from spikebench.core.installation import ROOT

DEFAULT_FILE = Path("config/config.yaml")
MAX_BYTES = 2**22
MAX_DEPTH = 50
_MERGE_TAG, _STRING_TAG = "tag:yaml.org,2002:merge", "tag:yaml.org,2002:str"
_NON_ASCII_SPACE = re.compile(r"""(?:[ -]*|[^#"']*?[:,] *|[^#"']*?(?=\s*(?:#|$)))([^\S \t])""")
"""Matches such a space before or after a key or a value, but not inside one."""
_MERGED_SECTIONS = "defaults", "programs", "fetching"


class _Loader(yaml.SafeLoader):
    """A safe loader that applies `MAX_BYTES` and `MAX_DEPTH` to the alias-expanded document.

    It computes the size and the depth without expanding the aliases.
    """

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._open_node_count = 0
        self._size_and_depth: dict[yaml.Node, tuple[int, int]] = {}

    @override
    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event, is_alias = self.peek_event(), self.check_event(yaml.AliasEvent)
        _check_limits(0, self._open_node_count, event.start_mark)
        self._open_node_count += 1
        node = super().compose_node(parent, index)
        self._open_node_count -= 1
        assert node is not None
        if not is_alias:
            self._size_and_depth[node] = self._measure_node(node)
            _check_limits(*self._size_and_depth[node], event.start_mark)
        elif node not in self._size_and_depth:
            raise yaml.MarkedYAMLError(
                problem=f"the alias *{event.anchor} is inside its own anchor &{event.anchor}",
                problem_mark=event.start_mark,
            )
        return node

    def _measure_node(self, node: yaml.Node) -> tuple[int, int]:
        """Return the expanded size in characters and the nesting depth of a composed node."""
        if isinstance(node, yaml.ScalarNode):
            return len(node.value) + 1, 0
        children = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
        sizes, depths = zip((2, 0), *map(self._size_and_depth.__getitem__, children), strict=True)
        return sum(sizes), max(depths) + 1

    @override
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Read keys as strings, and reject duplicates, of which PyYAML silently keeps the last."""
        seen_keys = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen_keys:
                    raise yaml.MarkedYAMLError(
                        problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                    )
                seen_keys.add(key.value)
                if key.tag != _MERGE_TAG:
                    key.tag = _STRING_TAG  # A study may be called null, no or 010.
        return super().construct_mapping(node, deep)


def _check_limits(size: int, depth: int, mark: yaml.Mark) -> None:
    if size > MAX_BYTES:
        problem = f"its aliases expand to more than the limit of {MAX_BYTES >> 20} MB for a config"
    elif depth > MAX_DEPTH:
        problem = f"the nesting is deeper than the limit of {MAX_DEPTH} levels"
    else:
        return
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def read_yaml(path: Path) -> dict[str, Any]:
    """Return the mapping in the config file `path`. Raise `InputError` if it is malformed."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB for a config")
        raw_config = yaml.load(_read_and_check_spaces(path), _Loader)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise InputError(f"{path}: line {line}: {_describe_yaml_error(error)}") from None
    except yaml.reader.ReaderError as error:
        if error.encoding == "unicode":
            raise InputError(
                f"{path}: holds the control character {chr(error.character)!r}"
            ) from None
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    if not isinstance(raw_config, dict | None):
        raise InputError(f"{path}: a config is a mapping of keys, such as `studies:`")
    return expand_paths(raw_config or {}, path)


def _read_and_check_spaces(path: Path) -> bytes:
    """Return the bytes of `path`, rejecting non-ASCII spaces around keys and values.

    Text pasted from a web page or a word processor has them, and YAML parses them as letters.
    """
    content = path.read_bytes()
    for line_number, line in enumerate(content.decode(errors="replace").splitlines(), 1):
        if match := _NON_ASCII_SPACE.match(line):
            character_name = unicodedata.name(match[1]).lower()
            raise InputError(
                f"{path}: line {line_number}: has a {character_name}; type a plain space instead"
            )
    return content


def _describe_yaml_error(error: yaml.MarkedYAMLError) -> str:
    """Describe `error`, with the line on which the construct starts if that is an earlier one."""
    if "'\\t'" in str(error.problem):
        return "has a tab; type spaces instead"
    start, end = error.context_mark, error.problem_mark
    if start and end and start.line != end.line:
        return f"{error.problem}, {error.context} that starts on line {start.line + 1}"
    return str(error.problem)


def resolve_workflow_config(raw_config: Mapping[str, Any], files: Sequence[Path | str]) -> Config:
    """Parse `raw_config`, which Snakemake merged from `files` and `--config`.

    Without `files`, `--config` overrides config/config.yaml, or else the shipped default. Its
    studies and methods replace those of that file, whereas Snakemake would merge them.
    """
    for path in map(Path, files):
        if path.suffix != ".json":
            raw_config = _restore_names(raw_config, read_yaml(path))
            if CONFIG_DIRECTORY.encode() in path.read_bytes():
                raw_config = expand_paths(raw_config, path)
    if not files and "scenarios" not in raw_config:
        files = [default := DEFAULT_FILE if DEFAULT_FILE.exists() else ROOT / DEFAULT_FILE]
        base = read_yaml(default)
        if "datasets" in raw_config:
            base.pop("studies", None)
        sections = {
            key: merge_settings(base[key], raw_config[key])
            for key in _MERGED_SECTIONS
            if base.get(key) and isinstance(raw_config.get(key), dict)
        }
        raw_config = {**base, **raw_config, **sections}
    return parse_config(raw_config, ", ".join(dict.fromkeys(map(str, files))) or "the config")


def _restore_names(raw_config: Mapping[str, Any], file_config: dict[str, Any]) -> dict[str, Any]:
    """Restore study and dataset names, such as null and 010, that Snakemake parsed as values."""
    restored = dict(raw_config)
    for section in ("studies", "datasets"):
        if isinstance(entries := raw_config.get(section), dict) and isinstance(
            file_config.get(section), dict
        ):
            original_names = {
                yaml.safe_load(name): name for name in file_config[section] if name not in entries
            }
            restored[section] = {
                original_names.get(name, name): entry for name, entry in entries.items()
            }
    return restored
