"""Complete runs of the workflow on small configs."""

import gzip
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import yaml

from spikebench import simulate_counts
from spikebench.dag.real_datasets import SampleFiles
from spikebench.simulate.experiment import Experiment
from tests.helpers import ROOT, TINY_CONFIG, read, run_workflow


@pytest.mark.slow
def test_datasets_give_tables_resampling_scores_and_baseline(tmp_path):
    experiment = simulate_counts(1, {"transcripts": 1500}, replicates=6, global_shift=2)
    (mirror := tmp_path / "mirror").mkdir()
    (mirror / "counts.csv.gz").write_bytes(
        gzip.compress(experiment.transcripts[experiment.samples.index].to_csv().encode())
    )
    experiment.samples[["condition", "batch"]].to_csv(tmp_path / "samples.csv")
    source = {"samples": "samples.csv", "counts": "downloads/counts.csv"}
    config = TINY_CONFIG | {
        "reference": {"dataset": "mine"},
        "downloads": {"counts.csv": {"url": "http://127.0.0.1/unused"}},
        "fetching": {"mirror": "mirror"},
        "datasets": {
            "mine": source,
            "splits": source | {"resampling": {"kind": "self_consistency", "draws": 2}},
            "none": source
            | {
                "keep": {"condition": ["A"]},
                "resampling": {"kind": "null", "draws": 3, "size": 2, "strata": "batch"},
            },
        },
    }
    run_workflow(tmp_path, config)
    results = tmp_path / "results"
    assert read(results / "datasets/mine/voom+alr.tsv")["log2fc"].median() == pytest.approx(
        1, abs=0.25
    )
    assert len(read(results / "consistency.tsv")) == 2 * 2 * 3
    assert read(results / "null_calls.tsv").query("level == 0.01")["calls"].median() <= 1
    assert read(results / "experiments.tsv")["changed"][0] == pytest.approx(0.15 * 1500, rel=0.15)


def test_nested_files_of_sample_directory_are_downloaded():
    expected = [Path("downloads/a/aux_info/bootstrap/bootstraps.gz"), Path("downloads/a/quant.sf")]
    listed = SampleFiles(files={"a": ["downloads/a"]}, lanes={}, strands={})
    pending_paths = {*expected, Path("downloads/b/quant.sf")}
    assert listed.list_quantifications(pending_paths) == list(map(str, expected))


@pytest.mark.slow
def test_module_from_url_follows_config_changes(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=ROOT)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (tmp_path / "Snakefile").write_text(
            f"module bench:\n    snakefile: 'http://127.0.0.1:{server.server_port}/workflow/Snakefile'"
            "\n    config: config['bench']\nuse rule * from bench as bench_*\n"
        )
        command = [sys.executable, "-m", "snakemake", "-c2", "bench/scores.tsv"]
        environment = os.environ | {"no_proxy": "127.0.0.1", "XDG_CACHE_HOME": str(tmp_path)}
        for methods in (["voom+alr", "voom+total"], ["voom+alr"]):
            bench = TINY_CONFIG | {"results": "bench", "methods": methods}
            (tmp_path / "c.yaml").write_text(yaml.safe_dump({"theirs": 1, "bench": bench}))
            shutil.rmtree(tmp_path / ".snakemake", ignore_errors=True)
            subprocess.run(
                [*command, "--configfile", "c.yaml"], cwd=tmp_path, env=environment, check=True
            )
            assert set(read(tmp_path / "bench/scores.tsv")["method"]) == set(methods)
        server.shutdown()


@pytest.mark.slow
def test_study_reference_overrides_top_level_reference(tmp_path):
    studies = {"usual": {}, "larger": {"reference": {"transcripts": 1200, "spike_ins": "sirv"}}}
    targets = [f"results/simulate/{name}/001" for name in studies]
    run_workflow(tmp_path, TINY_CONFIG | {"studies": studies}, *targets)
    for name, size, kit in (("usual", 600, "ERCC"), ("larger", 1200, "SIRV")):
        table = Experiment.load(tmp_path / f"results/simulate/{name}/001/1").transcripts
        assert (~table["spike_in"]).sum() == size
        assert table.index[-1].startswith(kit)


def test_run_command_shows_progress_and_summary(tmp_path):
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(TINY_CONFIG | {"results": "~/out"}))
    command = [sys.executable, "-m", "spikebench", "run", "--configfile", "c.yaml"]
    environment = os.environ | {"HOME": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stderr.splitlines()[-1] == "9 of 9 jobs done"
    assert len(done.stderr.splitlines()) < 15
    assert done.stdout.strip() == (tmp_path / "out/summary.txt").read_text().strip()
    assert "rule simulate:" in next(tmp_path.glob(".snakemake/log/*.log")).read_text()
