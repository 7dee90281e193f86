"""A small user's project, and the check that edits between runs never leave a stale result."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

from spikebench import simulate_counts
from tests.helpers import TINY_CONFIG, read, run_workflow

TEST_SCRIPT = """
import sys
from helper import P
ids = [line.split()[0] for line in open(sys.argv[1])][1:]
rows = "".join(f"{target_id}\\t1\\t{P}\\n" for target_id in ids)
open(sys.argv[2], "w").write("target_id\\tlog2fc\\tpvalue\\n" + rows)
"""
FACTORS_SCRIPT = """#!/bin/sh
awk 'NR == 1 {print "sample\\tsize_factor"} NR > 1 {print $1 "\\t" NR + 5}' "$1" > "$2"
"""
DOWNSTREAM_RULE = """
rule downstream:
    input: f"{config['results']}/accuracy.tsv"
    output: "downstream.tsv"
    shell: "cp {input} {output}"
"""
CUSTOM = {
    "tests": {"mine": {"command": "{python} -B mine.py {counts} {out}"}},
    "normalizations": {"on_path": {"command": "my-factors {samples} {out}"}},
}
DATASET = {"samples": "samples.csv", "counts": "counts.csv"}
INPUT_NAMES = "samples.csv", "counts.csv", "mine.py", "helper.py", "my-factors", "downstream.smk"
EDITS_PER_RUN = 4


def write_inputs(directory):
    experiment = simulate_counts(1, {"transcripts": 600}, replicates=3, global_shift=2)
    experiment.transcripts[experiment.samples.index].to_csv(directory / "counts.csv")
    experiment.samples[["condition"]].to_csv(directory / "samples.csv")
    (directory / "mine.py").write_text(TEST_SCRIPT)
    (directory / "helper.py").write_text("P = 0.5\n")
    (directory / "downstream.smk").write_text(DOWNSTREAM_RULE)
    (directory / "my-factors").write_text(FACTORS_SCRIPT)
    (directory / "my-factors").chmod(0o755)


def read_contents(directory):
    """Return the content of each file by name, without run times and hidden files."""
    paths = directory.rglob("*", recurse_symlinks=True)
    names = (str(path.relative_to(directory)) for path in paths if path.is_file())
    return {
        name: _read_without_times(directory / name)
        for name in names
        if not re.search(r"(^|/)\.s", name)
    }


def _read_without_times(path):
    if path.suffix == ".log" or path.name == "report.html":
        return b""
    if path.name.endswith("runs.json"):
        return {name: run["error"] for name, run in json.loads(path.read_bytes()).items()}
    if path.stem == "runs":
        table = pd.read_parquet(path) if path.suffix == ".parquet" else read(path)
        return table.drop(columns="seconds").to_csv()
    return path.read_bytes()


def run_clean(directory, *arguments):
    """Return the paths that `spikebench clean` lists for the config of the last run."""
    command = [sys.executable, "-m", "spikebench", "clean", "--configfile", "test.yaml", *arguments]
    return subprocess.check_output(command, cwd=directory, text=True).splitlines()


class EditedProject:
    """Each method whose name starts with `edit_` is something that a user does between runs."""

    def __init__(self, directory, rng):
        directory.mkdir()
        write_inputs(directory)
        self.directory, self.rng, self.user_files = directory, rng, set()
        self.config = TINY_CONFIG | {
            "results": "out",
            "custom": CUSTOM,
            "custom_rules": ["downstream.smk"],
            "datasets": {"d": DATASET},
            "methods": ["voom+alr", "mine+on_path"],
        }

    @property
    def results(self):
        return self.directory / self.config["results"]

    def run(self, *targets, directory=None):
        """Run the workflow. If it refuses because of a user's file, move that file away first."""
        directory = directory or self.directory
        environment = os.environ | {"PATH": f"{directory}:{os.environ['PATH']}"}
        while True:
            try:
                return run_workflow(directory, self.config, *targets, env=environment)
            except AssertionError as error:
                match = re.search(r"error: (\S+): (is not an earlier|was changed)", str(error))
                if not match:
                    raise
                name = str(Path(match[1]).relative_to(self.config["results"]))
                self.assert_user_files_exist()
                self.user_files.remove(name)
                (self.results / name).unlink()

    def assert_user_files_exist(self):
        for name in self.user_files:
            assert (self.results / name).read_text() == "mine"

    def replace_by_older_file(self, name, transform):
        path = self.directory / name
        path.write_text(transform(path.read_text()))
        os.utime(path, (1e9, 1e9))

    def write_user_file(self, path):
        path.write_text("mine")
        self.user_files.add(str(path.relative_to(self.results)))

    def edit_move_results(self):
        self.results.rename(f"{self.results}x")
        self.config["results"] += "x"

    def edit_copy_results(self):
        subprocess.run(["cp", "-r", self.results, f"{self.results}c"], check=True)
        self.config["results"] += "c"

    def edit_link_subdirectory(self):
        (self.results / "quantify").rename(self.directory / "scratch")
        (self.results / "quantify").symlink_to(self.directory / "scratch")

    def edit_add_user_files(self):
        directories = [path for path in sorted(self.results.glob("[!.]*/**/")) if path.is_dir()]
        for directory in (self.results, self.rng.choice(directories)):
            self.write_user_file(directory / "mine.txt")

    def edit_overwrite_table(self):
        self.write_user_file(self.results / "summary.tsv")

    def edit_delete_table(self):
        (self.results / "scores.tsv").unlink()

    def edit_delete_stage(self):
        shutil.rmtree(self.results / "reference")
        self.user_files -= {"reference/mine.txt"}

    def edit_delete_snakemake_directory(self):
        shutil.rmtree(self.directory / ".snakemake", ignore_errors=True)

    def edit_swap_groups(self):
        self.replace_by_older_file(
            "samples.csv", lambda text: re.sub(",([AB])", lambda m: "," + "AB"[m[1] == "A"], text)
        )

    def edit_change_helper(self):
        self.replace_by_older_file("helper.py", lambda text: text.replace("5", "4"))

    def edit_change_script_on_path(self):
        self.replace_by_older_file("my-factors", lambda text: text.replace("+ 5", "+ 1"))

    def edit_change_seed_and_request_one_stage(self):
        self.config["seed"] = self.rng.randrange(99)
        self.run(f"{self.config['results']}/reference/transcripts.parquet")

    def edit_change_methods(self):
        self.config["methods"] = ["voom+total", "mine+on_path"]

    def edit_replace_study_by_sweep(self):
        self.config["studies"] = {"other": {"sweep": {"replicates": [2, 3]}}}

    def edit_change_study(self):
        self.config["studies"] = {"up": {}}

    def edit_rename_dataset(self):
        self.config["datasets"] = {"e": DATASET}


def check_random_edits(tmp_path, seed, includes_report=False):
    """Apply all edits in random order. After every few, compare with a run from scratch."""
    rng = random.Random(seed)
    project = EditedProject(tmp_path / "work", rng)
    edits = [getattr(project, name) for name in dir(project) if name.startswith("edit_")]
    rng.shuffle(edits)
    project.run("downstream.tsv")
    for start in range(0, len(edits), EDITS_PER_RUN):
        for edit in edits[start : start + EDITS_PER_RUN]:
            edit()
        is_last = start + EDITS_PER_RUN >= len(edits)
        targets = ["downstream.tsv", *["all"] * (includes_report and is_last)]
        project.run(*targets)
        (fresh := tmp_path / f"fresh{start}").mkdir()
        for name in INPUT_NAMES:
            shutil.copy(project.directory / name, fresh)
        project.run(*targets, directory=fresh)
        assert read(project.directory / "downstream.tsv").equals(read(fresh / "downstream.tsv"))
        if is_last:
            run_clean(project.directory, "--force")
        expected = read_contents(fresh / project.config["results"])
        actual = read_contents(project.results)
        assert [name for name in expected if actual.get(name) != expected[name]] == []
        project.assert_user_files_exist()
    assert actual.keys() - expected.keys() == project.user_files
    assert "Nothing to be done" in project.run(*targets, "--dry-run")
