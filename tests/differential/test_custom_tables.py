"""Experiments exported for another tool, and that tool's results scored as a `table`."""

import re
import subprocess
import sys

import pandas as pd
import pytest
import yaml

from spikebench import InputError, analyze, benchmark
from spikebench.pipelines.export import FILE_NAMES
from tests.helpers import ROOT, create_toy_data, read

PAGE = (ROOT / "docs" / "other-tools.md").read_text()
SMALL = {
    "progress": False,
    "reference": {"transcripts": 600},
    "defaults": {"engine": "counts", "experiments": 2},
    "studies": {"a/b": {"sweep": {"replicates": [3, 4]}}},
}


def find_block(language):
    return re.search(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)[1]


def assert_same_scores(table, method, other):
    actual, expected = (
        table[table["method"] == name].drop(columns="method").reset_index(drop=True)
        for name in (method, other)
    )
    assert len(expected)
    pd.testing.assert_frame_equal(actual, expected, atol=1e-6)


@pytest.mark.slow
def test_round_trip_with_r_equals_built_in_voom(rscript, tmp_path, monkeypatch):
    rscript("1", packages=["limma"])
    monkeypatch.chdir(tmp_path)
    config = yaml.safe_load(find_block("yaml")) | {"reference": {"transcripts": 1000}}
    config["defaults"]["experiments"] = 2
    command = "Rscript {examples}/voom.R {counts} {design} {size_factors} {out}"
    config["custom"]["tests"]["command"] = {"command": command, "uses_controls": False}
    config["methods"] += ["command+tmm", "command+anchored"]
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(config))
    start = [sys.executable, "-m", "spikebench"]
    options = ["--configfile", "mine.yaml", "--cores", "1"]
    subprocess.run([*start, "export", *options, "--out", "exported"], check=True)
    (tmp_path / "limma.R").write_text(find_block("r"))
    rscript("source('limma.R')")
    subprocess.run([*start, "run", "results/external/scores.tsv", *options], check=True)
    for name in ("scores", "accuracy"):
        table = read(f"results/external/{name}.tsv")
        for method in ("limma+tmm", "limma+anchored", "command+tmm", "command+anchored"):
            assert_same_scores(table, method, f"voom+{method.partition('+')[2]}")

    result = benchmark(**config | {"methods": ["voom+tmm", "voom+anchored"]}, progress=False)
    result.get_experiment("up", 2).write("single")
    for name in FILE_NAMES:
        pd.testing.assert_frame_equal(read(f"single/{name}"), read(f"exported/up/2/{name}"))


def test_experiment_is_the_one_that_was_scored():
    result = benchmark(**SMALL, methods=["voom+tmm"])
    experiment = result.get_experiment("a/b", 3)
    assert experiment.design.matrix.shape == (8, 2)
    assert experiment.seed == result.experiments["seed"][2]
    assert experiment.truth["scored"].sum() == result.experiments["tested"][2]
    calls = (experiment.results["voom+tmm"]["qvalue"] < 0.1).sum()
    assert calls == result.scores.query("experiment == 3 and level == 0.1")["calls"].item() > 0
    with pytest.raises(InputError, match="has experiments 1 to 4, not 0"):
        result.get_experiment("a/b", 0)


def test_table_may_hold_filtered_features_and_a_missing_table_fails_alone(tmp_path):
    experiment = benchmark(**SMALL, methods=["voom+tmm"]).get_experiment("a/b", 1)
    table = experiment.results["voom+tmm"].reindex(experiment.truth.index).fillna(0.5)
    assert len(table) > len(experiment.data.features)
    table.to_csv(tmp_path / "1.csv", sep=";", decimal=",")
    custom = {"tests": {"mine": {"table": f"{tmp_path}/{{experiment}}.csv"}}}
    result = benchmark(**SMALL, custom=custom, methods=["mine+tmm", "voom+tmm"])
    assert_same_scores(result.scores.query("experiment == 1"), "mine+tmm", "voom+tmm")
    assert result.runs.query("error != ''")["experiment"].tolist() == [2, 3, 4]
    assert "2.csv" in result.failures["mine+tmm"]


@pytest.mark.parametrize(
    ("custom", "message"),
    [
        ({"tests": {"mine": {"table": "{study}.tsv"}}}, r"needs \{experiment\}"),
        ({"tests": {"mine": {"table": "{experiments}.tsv"}}}, "did you mean 'experiment'"),
        ({"normalizations": {"mine": {"table": "a.tsv"}}}, "only a test can be a `table`"),
    ],
)
def test_invalid_table_is_refused(custom, message):
    with pytest.raises(InputError, match=message):
        benchmark(**SMALL, custom=custom, methods=["mine"])


def test_table_is_refused_for_real_data():
    data = create_toy_data()
    counts = pd.DataFrame(data.counts, data.features, data.samples.index)
    with pytest.raises(InputError, match="only a simulated study can score"):
        analyze(counts, data.samples, "mine", custom={"tests": {"mine": {"table": "a.tsv"}}})
