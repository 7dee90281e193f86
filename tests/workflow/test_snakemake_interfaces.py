"""The workflow through Snakemake's own interfaces: a bare environment, and modules."""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, distribution

import pytest
import yaml
from packaging.requirements import Requirement

from tests.helpers import ROOT, TINY_CONFIG, read
from tests.workflow.project import DATASET, write_inputs

SNAKEFILE = ROOT / "workflow/Snakefile"
MODULE = f"""
module bench:
    snakefile: "{SNAKEFILE}"
    config: config
    prefix: "nested"

use rule * from bench as bench_*

rule downstream:
    input: "nested/results/differences.tsv", "nested/results/datasets/d/size_factors.tsv"
    output: "differences.tsv", "size_factors.tsv"
    shell: "cp {{input}} ."
"""


@pytest.fixture(scope="module")
def bare_packages(tmp_path_factory):
    """Return a directory of links to Snakemake and its dependencies, and to no other package."""
    directory, pending, visited = tmp_path_factory.mktemp("bare"), ["snakemake"], set()
    while pending:
        try:
            package = distribution(pending.pop())
        except PackageNotFoundError:
            continue
        if package.name not in visited:
            visited.add(package.name)
            for name in {path.parts[0] for path in package.files} - {"..", "__pycache__"}:
                if not (directory / name).exists():
                    (directory / name).symlink_to(package.locate_file(name))
            requirements = map(Requirement, package.requires or ())
            pending += [r.name for r in requirements if not r.marker or r.marker.evaluate()]
    assert visited.isdisjoint({"numpy", "pandas", "tqdm", "pyarrow", "filelock"})
    return directory


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [(["--lint"], "in a good condition"), (["--dry-run"], "rule differential:")],
    ids=["lint", "dry run"],
)
def test_snakefile_needs_only_snakemake(tmp_path, bare_packages, arguments, expected):
    shutil.copytree(ROOT / ".test/config", tmp_path / "config")
    result = subprocess.run(
        [sys.executable, "-S", "-m", "snakemake", "-s", SNAKEFILE, *arguments],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(bare_packages)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert expected in result.stdout + result.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
def test_downstream_rule_of_module_with_prefix_builds_and_follows_an_edit(tmp_path):
    write_inputs(tmp_path)
    (tmp_path / "Snakefile").write_text(MODULE)
    command = [sys.executable, "-m", "snakemake", "-c2", "downstream", "--configfile", "c.yaml"]
    for normalization in ("alr", "tmm"):
        methods = ["voom+total", f"voom+{normalization}"]
        config = TINY_CONFIG | {"datasets": {"d": DATASET}, "methods": methods}
        (tmp_path / "c.yaml").write_text(yaml.safe_dump(config))
        shutil.rmtree(tmp_path / ".snakemake", ignore_errors=True)
        subprocess.run(command, cwd=tmp_path, check=True)
        assert list(read(tmp_path / "differences.tsv")["other"]) == [f"voom+{normalization}"]
        assert list(read(tmp_path / "size_factors.tsv")) == ["sample", "total", normalization]
    assert not (tmp_path / "results").exists()


def test_package_uses_no_private_name_of_snakemake():
    paths = [*(ROOT / "workflow").rglob("*.py"), *(ROOT / "workflow").rglob("*.smk"), SNAKEFILE]
    pattern = r"from snakemake\S* import .*\b_|\b_?(workflow|rules|snakemake)\.(\w+\.)*(_|\w+ = )"
    assert [path for path in paths if re.search(pattern, path.read_text())] == []
