"""Which jobs an edit reruns, as dry runs in a copy of the workflow show."""

import os
import re
import shutil

import pytest

from spikebench.config.sweeps import merge_settings
from tests.helpers import ROOT, TINY_CONFIG, run_workflow

PACKAGE = "workflow/lib/spikebench"
CONFIG = TINY_CONFIG | {
    "custom": {"normalizations": {"mine": {"function": "mine.py:get_factors"}}},
    "methods": ["voom+total", "voom+mine"],
}
FROM_SCORE = {"score", "icobra", "summarize", "report", "all"}
FROM_DIFFERENTIAL = {"differential"} | FROM_SCORE
FROM_QUANTIFY = {"quantify", "normalize"} | FROM_DIFFERENTIAL


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("reruns")
    for name in ("workflow", "scripts", "resources", "envs"):
        shutil.copytree(ROOT / name, directory / "copy" / name)
    (directory / "mine.py").write_text("def get_factors(data, design): return data.counts.sum(0)\n")
    run_workflow(directory, CONFIG, root=directory / "copy")
    shutil.rmtree(directory / ".snakemake")  # The manifest alone must decide.
    return directory


def plan_jobs(directory, changes=None, *arguments, env=None):
    """Return the rules that would run, and the outputs that they would write."""
    config = merge_settings(CONFIG, changes or {})
    printed = run_workflow(directory, config, *arguments, "-n", root=directory / "copy", env=env)
    rules = set(re.findall(r"^(?:local)?rule (\w+):", printed, re.M))
    return rules, " ".join(re.findall(r"output: (.*)", printed))


def plan_jobs_after_edit(directory, name, transform):
    path = directory / name
    original = path.read_text()
    assert transform(original) != original
    try:
        path.write_text(transform(original))
        return plan_jobs(directory)
    finally:
        path.write_text(original)


def test_new_study_reruns_no_other_study_and_dry_run_changes_nothing(project):
    def get_times():
        return {path: path.stat().st_mtime_ns for path in (project / "results").rglob("*")}

    expected = get_times()
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    rules, outputs = plan_jobs(project, {"studies": {"another": {}}}, env=ascii_only)
    assert rules == {"simulate"} | FROM_QUANTIFY
    assert "/up/" not in outputs
    assert get_times() == expected


def test_new_method_reruns_no_other_tool(project):
    rules, outputs = plan_jobs(project, {"methods": [*CONFIG["methods"], "aldex2+clr"]})
    assert rules == FROM_DIFFERENTIAL | {"compile"}
    assert "/voom" not in outputs


def test_setting_reruns_its_stage_unless_that_trigger_is_off(project):
    changes = {"studies": {"up": {"filter": {"min_count": 9}}}}
    assert plan_jobs(project, changes)[0] == FROM_QUANTIFY
    assert plan_jobs(project, changes, "--rerun-triggers=mtime")[0] == set()


def test_custom_normalization_edit_reruns_no_builtin_method(project):
    rules, outputs = plan_jobs_after_edit(project, "mine.py", lambda text: text + "x = 1\n")
    assert rules == {"normalize"} | FROM_DIFFERENTIAL
    assert re.findall(r"differential/up/001/(\S+)", outputs) == ["voom+mine"]


def test_library_upgrade_reruns_the_jobs_that_import_it(project, tmp_path):
    (metadata := tmp_path / "matplotlib-99.dist-info/METADATA").parent.mkdir()
    metadata.write_text("Name: matplotlib\nVersion: 99\n")
    rules, _ = plan_jobs(project, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert rules == {"report", "all"}


def test_forcerun_normalize_reruns_custom_methods(project):
    _, outputs = plan_jobs(project, {}, "--forcerun=normalize")
    assert re.findall(r"differential/up/001/(\S+)", outputs) == ["voom+mine"]


@pytest.mark.parametrize(
    ("name", "appended", "expected"),
    [
        (f"{PACKAGE}/report/templates/page.css", " ", {"report", "all"}),
        (f"{PACKAGE}/differential/voom.py", "x = 1\n", FROM_DIFFERENTIAL),
        (f"{PACKAGE}/differential/swish.py", "x = 1\n", set()),
        (f"{PACKAGE}/simulate/changes.py", "# A comment.\n", set()),
        ("scripts/simulate.py", "# A comment.\n", set()),
    ],
    ids=["template", "method", "unused method", "comment in a module", "comment in a script"],
)
def test_code_edit_reruns_the_jobs_that_import_it(project, name, appended, expected):
    rules, _ = plan_jobs_after_edit(project, f"copy/{name}", lambda text: text + appended)
    assert rules == expected
