"""Tests that the manual's commands, configs and code run. Workflows are only dry-run."""

import os
import re
import subprocess
import sys

import pytest
import yaml

from spikebench.config.root import parse_config
from tests.helpers import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "config/README.md"])
PRELUDE = f"""
set -e
make() {{ command make --dry-run -C {ROOT} "$@"; }}
spikebench() {{
    if [ "$1" = run ]; then set -- "$@" --dry-run --quiet all; fi
    {sys.executable} -m spikebench "$@"
}}
spikebench init
"""


def extract_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def select_pages(language, quick_pages=None):
    """Parametrize by page. If `quick_pages` is given, any other page is marked as slow."""
    pages = {str(page.relative_to(ROOT)): page for page in PAGES}
    return pytest.mark.parametrize(
        "page",
        [
            pytest.param(
                page, id=name, marks=() if name in (quick_pages or pages) else pytest.mark.slow
            )
            for name, page in pages.items()
            if extract_code_blocks(page, language)
        ],
    )


@select_pages("sh", quick_pages=["README.md"])
def test_shell_blocks_succeed(page, tmp_path):
    files = {
        "transcripts.fa": ">a\nACGT\n",
        "wanted.tsv": "target_id\tcount\na\t2\n",
        "mine.yaml": "".join(extract_code_blocks(page, "yaml")[:1]),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    process = subprocess.run(
        ["bash", "-c", PRELUDE + "".join(extract_code_blocks(page, "sh"))],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        env=os.environ | {"MAKEFLAGS": ""},
    )
    assert process.returncode == 0, process.stderr


@select_pages("yaml")
def test_yaml_blocks_are_valid_configs(page):
    for block in extract_code_blocks(page, "yaml"):
        assert parse_config(yaml.safe_load(block)).resolved_studies


@select_pages("python", quick_pages=["README.md", "docs/python.md"])
def test_python_blocks_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("".join(extract_code_blocks(page, "python")), {})
    assert "voom+anchored" in capsys.readouterr().out


def test_relative_links_resolve():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                    for heading in headings
                ], (page.name, anchor)
