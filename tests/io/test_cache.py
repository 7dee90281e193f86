"""Tests of the per-user cache."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from spikebench.io import cache
from tests.helpers import TINY_CONFIG


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("SPIKEBENCH_CACHE", str(tmp_path))


def create_builder(calls):
    def build(path):
        calls.append(path)
        time.sleep(0.05)
        path.write_text("made")

    return build


def test_concurrent_callers_build_entry_once():
    build = create_builder(calls := [])
    with ThreadPoolExecutor(4) as pool:
        contents = list(
            pool.map(
                lambda n: cache.get_or_build_entry("index", n % 2, build).read_text(), range(4)
            )
        )
    assert (contents, len(calls)) == (["made"] * 4, 2)


def test_corrupt_or_incomplete_entry_is_rebuilt():
    def fail(path):
        path.write_text("half")
        raise OSError

    with pytest.raises(OSError):
        cache.get_or_build_entry("index", 1, fail)
    cache.get_or_build_entry("index", 1, create_builder([])).write_text("mace")
    assert cache.get_or_build_entry("index", 1, create_builder([])).read_text() == "made"


def test_eviction_removes_only_old_entries(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1)
    (unrelated_directory := tmp_path / "notes").mkdir()
    old, recent = (
        cache.get_or_build_entry("index", number, create_builder([])) for number in (1, 2)
    )
    for path in (old.parent, unrelated_directory):
        os.utime(path, (0, 0))
    cache.get_or_build_entry("index", 3, create_builder([]))
    assert [path.exists() for path in (old, recent, unrelated_directory)] == [False, True, True]


def run_unprivileged(code, **environment):
    """Run Python `code` subject to file permissions, which do not bind root, and return stdout."""
    prefix = []
    if os.geteuid() == 0:
        prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"]
        if not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode:
            pytest.skip("needs a non-root user or setpriv")
    command = [*prefix, sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True).strip()


@pytest.mark.parametrize(
    ("read_only_pattern", "content", "expected"),
    [
        ("index-*/**", "made", "made"),
        ("**", "made", "made"),
        ("index-*/**", "corrupt", "rebuilt"),
        ("index-*/lock", "corrupt", "rebuilt"),
    ],
)
def test_read_only_entry_is_reused_or_rebuilt(tmp_path, read_only_pattern, content, expected):
    cache.get_or_build_entry("index", 1, create_builder([])).write_text(content)
    for path in tmp_path.glob(read_only_pattern):
        path.chmod(0o555)
    code = (
        "import spikebench.io.cache\n"
        "build = lambda path: path.write_text('rebuilt')\n"
        "print(spikebench.io.cache.get_or_build_entry('index', 1, build).read_text())"
    )
    assert run_unprivileged(code) == expected


def test_run_starts_with_read_only_home(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "home").mkdir(0o555)
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(TINY_CONFIG))
    code = (
        "import sys; from spikebench.cli import main\n"
        "sys.exit(main(['run', '--list-rules', '--configfile', 'c.yaml']))"
    )
    assert "simulate" in run_unprivileged(code, HOME=str(tmp_path / "home"))
