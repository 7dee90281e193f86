"""The package's subpackages form layers."""

import re
import subprocess
import sys

import pytest

from spikebench.core.installation import PACKAGE

ORDER = [
    *("core", "runtime", "io", "config", "stats", "normalize", "differential", "methods"),
    *("storage", "datasets", "reference", "simulate", "reads", "quantify", "score", "report"),
    *("pipelines", "dag", "cli"),
]


def test_package_root_holds_only_entry_points():
    assert {path.stem for path in PACKAGE.glob("*.py")} == {"__init__", "__main__", "api"}
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(ORDER)


@pytest.mark.parametrize("name", ORDER)
def test_subpackage_imports_only_earlier_layers(name):
    text = "".join(path.read_text() for path in (PACKAGE / name).rglob("*.py"))
    imported = set(re.findall(r"from spikebench\.(\w+)", text))
    assert imported <= set(ORDER[: ORDER.index(name) + 1])


def test_package_has_no_relative_imports():
    """Source digests follow only absolute imports."""
    sources = PACKAGE.rglob("*.py")
    assert [path for path in sources if re.search(r"(?m)^ *from \.", path.read_text())] == []


def test_snakefile_imports_no_numerical_library():
    code = "import sys, spikebench.dag.run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "pandas", "numba"}.isdisjoint(loaded)
