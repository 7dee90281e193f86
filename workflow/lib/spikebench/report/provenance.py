"""Record what is needed to repeat a run: its settings, its inputs and its tools' versions."""

import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from spikebench import __version__
from spikebench.config.base import validate_section
from spikebench.config.datasets import Dataset
from spikebench.config.relative_paths import expand_paths, map_strings, relativize_paths

CONFIG_FILE = "resolved_config.yaml"
LIBRARIES = "numpy", "scipy", "pandas", "numba", "pydeseq2", "edgepython", "matplotlib"
_CHECKSUM = re.compile(r"^# sha256 ([0-9a-f]{64})  (.*)$", re.MULTILINE)
_ABSOLUTE_DIRECTORY = re.compile(r"^/.*/|(?<=')/[^']*/|(?<=[\s=])/\S*/")


@dataclass(frozen=True)
class Provenance:
    """The content of resolved_config.yaml."""

    settings: dict[str, Any]
    versions: dict[str, str]
    command: str = "spikebench run --configfile"
    """The command that takes the config."""
    remarks: Sequence[str] = ()
    checksums: dict[Path, str] = field(default_factory=dict)
    directory: Path | None = None
    """Paths are written relative to this location of the config, or else to the working one."""

    def format_config(self, hide_directories: bool = False) -> str:
        """Format the settings as a config that runs, with all else as comments.

        `hide_directories` shortens each path that stays absolute to its file name.
        """
        checksums = [[checksum, str(path)] for path, checksum in self.checksums.items()]
        remarks = [
            re.sub(rf"(?<=[ '=]){re.escape(str(Path.cwd()))}/", "./", remark)
            for remark in self.remarks
        ]
        content = relativize_paths([self.settings, checksums], self.directory)
        content.append(remarks)
        if hide_directories:
            content = map_strings(content, lambda text: _ABSOLUTE_DIRECTORY.sub(".../", text))
        settings, checksums, remarks = content
        comments = [
            *remarks,
            *(f"sha256 {checksum}  {path}" for checksum, path in checksums),
            *(f"{name} {number}" for name, number in self.versions.items()),
        ]
        config = yaml.safe_dump(
            settings, sort_keys=False, default_flow_style=None, allow_unicode=True
        )
        return "".join(f"# {_escape_control_characters(line)}\n" for line in comments) + config

    def get_dataset(self, name: str) -> Dataset:
        """Return the settings of the dataset `name`, or of the only one if `name` is empty."""
        datasets = self.settings["datasets"]
        return validate_section(Dataset, datasets[name or next(iter(datasets))])


def describe_run(
    settings: dict[str, Any], program_versions: dict[str, str] | None = None, **fields: Any
) -> Provenance:
    """Create a `Provenance` with these `fields` and the installed versions."""
    versions = {"spikebench": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in LIBRARIES}
    return Provenance(settings, versions | (program_versions or {}), **fields)


def read_checksums(config_path: Path) -> dict[Path, str]:
    """Read the inputs' checksums from the comments of a resolved config."""
    matches = _CHECKSUM.findall(config_path.read_text(encoding="utf-8", errors="replace"))
    return {Path(expand_paths(path, config_path)).resolve(): checksum for checksum, path in matches}


def _escape_control_characters(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
