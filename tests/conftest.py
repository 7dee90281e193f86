"""Fixtures and settings for all tests."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]
SHARED_DIRECTORY = Path(os.environ.get("SPIKEBENCH_SHARED", ROOT.parent / "shared"))

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory):
    """Use a temporary cache directory, to keep test entries out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPIKEBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """Return the directory of real data and R outputs that tests/verification uses."""
    if not (SHARED_DIRECTORY / "data").is_dir():
        pytest.skip("needs the public data in ../shared, or in $SPIKEBENCH_SHARED")
    return SHARED_DIRECTORY


@pytest.fixture(scope="session")
def rscript():
    """Return a function that runs R code, and skips the test if R or a package is missing."""

    def run(code, *arguments, packages=()):
        if not shutil.which("Rscript"):
            pytest.skip("needs R")
        for package in packages:
            check = f"quit(status = !nzchar(system.file(package = '{package}')))"
            if subprocess.run(["Rscript", "-e", check]).returncode:
                pytest.skip(f"needs the R package {package}")
        command = ["Rscript", "-e", code, *map(str, arguments)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    return run
