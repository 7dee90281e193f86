"""The `programs` section: the executables of the quantifiers."""

import platform
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from os.path import expanduser
from pathlib import Path

from spikebench.config.base import Section
from spikebench.core.errors import ToolError

VERSION_ARGUMENTS = {"kallisto": "version", "salmon": "--version"}


class Programs(Section):
    """The executables of the quantifiers."""

    kallisto: str | None = None
    """A path, or a name on PATH.

    The default is the official build in kb-python or, if that does not start, `kallisto` on PATH.
    """
    salmon: str = "salmon"
    """A path, or a name on PATH."""
    kallisto_bootstraps: bool = False
    """Let kallisto estimate and bootstrap real reads itself, which is many times slower. By default
    it aligns them, and spikebench runs the same algorithm on its equivalence classes."""

    def locate(self, name: str) -> Path:
        """Return the absolute path of the first executable for quantifier `name` that starts."""
        configured = getattr(self, name)
        errors = []
        for candidate in [configured] if configured else [*_find_bundled_kallisto(), "kallisto"]:
            if executable := shutil.which(expanduser(candidate)):  # noqa: PTH111 (Path drops a leading ./)
                try:
                    query_version(name, Path(executable).absolute())
                    return Path(executable).absolute()
                except ToolError as error:
                    errors.append(str(error))
            else:
                errors.append(f"cannot find '{candidate}'")
        raise ToolError(f"programs.{name}: {', and '.join(errors)}; install it, or give its path")


def query_version(name: str, program: Path) -> str:
    """Run `program`, the executable of quantifier `name`, and return its version string."""
    try:
        process = subprocess.run(
            [program, VERSION_ARGUMENTS[name]],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
    except OSError as error:
        raise ToolError(f"'{program}' does not start ({error.strerror})") from None
    if match := re.search(rf"{name}\D*(\d+\.\d+\S*)", process.stdout):
        return match[1]
    cause = "".join(process.stderr.strip().splitlines()[:1]) or "it gives no version"
    raise ToolError(f"'{program}' does not start ({cause})")


def _find_bundled_kallisto() -> list[str]:
    """Return the path of kb-python's kallisto in a list, which is empty without kb-python.

    kb_python is not imported, since its dependencies may not be installed.
    """
    package = find_spec("kb_python")
    if package is None or package.origin is None:
        return []
    architecture = "m1" if (sys.platform, platform.machine()) == ("darwin", "arm64") else ""
    return [
        str(
            Path(package.origin).parent / "bins" / sys.platform / architecture / "kallisto/kallisto"
        )
    ]
