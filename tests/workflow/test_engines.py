"""Complete runs of the workflow that quantify reads, or simulate their quantification."""

import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from spikebench.config.library import Library
from spikebench.datasets.quantifications import read_estimates
from spikebench.io.fasta import Sequences
from spikebench.reads.output import write_fastq
from spikebench.reads.synthesis import synthesize_reads
from spikebench.reference.splicing import draw_random_bases
from tests.helpers import TINY_CONFIG, read, run_workflow

SCORES = "results/scores.tsv"
FLOORS = {"voom+alr": 0.4, "voom+oracle": 0.4, "sleuth+alr": 0.25}
"""Of sensitivity. At 2 v 3, sleuth finds less than voom."""


def test_engines_write_public_tables(tmp_path):
    engines = ["kallisto", "classes", *["salmon"] * bool(shutil.which("salmon"))]
    config = {
        "reference": {"transcripts": 300},
        "defaults": {
            "replicates": [2, 3],
            "bootstraps": 3,
            "changed_fraction": 0.1,
            "dispersion_scale": 0.1,
        },
        "studies": {
            "engines": {"sweep": {"engine": engines}},
            "genes": {
                "engine": "classes",
                "feature_level": "gene",
                "global_shift": 3,
                "methods": ["voom+alr", "voom+oracle"],
            },
        },
        "methods": ["voom+alr", "sleuth+alr"],
    }
    printed = run_workflow(tmp_path, config)
    scores = read(tmp_path / SCORES)
    measures = ["calls", "fdr", "sensitivity", "signed_fdr", "signed_sensitivity"]
    assert list(scores) == ["study", "experiment", "method", "level", *measures, "engine"]
    assert len(scores) == (len(engines) + 1) * 2 * 3
    usual = scores.query("level == 0.05")
    lowest = usual.groupby("method")["signed_sensitivity"].min().to_dict()
    assert {name: lowest[name] > floor for name, floor in FLOORS.items()} == dict.fromkeys(
        lowest, True
    )
    assert usual["signed_fdr"].mean() < 0.15
    assert list(read(tmp_path / "results/experiments.tsv"))[:6] == [
        "study",
        "experiment",
        "seed",
        "changed",
        "changed_up",
        "total_rna_change",
    ]
    assert {"feature", "status", "voom+alr:P", "voom+alr:adjP"} <= set(
        read(tmp_path / "results/icobra/genes/1.tsv")
    )
    assert "results/figures" in printed
    assert not list(tmp_path.rglob("*.fastq*"))
    assert "Nothing to be done" in run_workflow(tmp_path, config, "-n")
    run_workflow(tmp_path, config, "--report", "snakemake.html")
    assert "sensitivity_fdr" in (tmp_path / "snakemake.html").read_text()


@pytest.mark.slow
def test_core_count_does_not_change_outputs(tmp_path):
    config = TINY_CONFIG | {
        "defaults": {"engine": "classes", "replicates": 3, "experiments": 2},
        "methods": ["aldex2+alr", "sleuth+alr"],
    }
    files = []
    for cores in (1, 2):
        (directory := tmp_path / str(cores)).mkdir()
        environment = os.environ | {"SPIKEBENCH_CACHE": str(directory / "cache")}
        run_workflow(directory, config, SCORES, cores=cores, env=environment)
        paths = [path for path in (directory / "results").rglob("*") if path.is_file()]
        timed = ("runs.", ".spikebench", "logs", "kallisto", "snakemake_timestamp")
        files.append(
            {
                name: path.read_bytes()
                for path in paths
                if not any(word in (name := str(path.relative_to(directory))) for word in timed)
            }
        )
    assert len(files[0]) > 25
    assert [name for name in files[0] if files[0][name] != files[1][name]] == []


@pytest.mark.slow
def test_fastq_files_are_quantified_again_only_when_their_content_changes(tmp_path):
    rng, names = np.random.default_rng(0), pd.Index([f"t{n}" for n in range(60)])
    sequences = Sequences(names, draw_random_bases(60_000, 0.5, rng), np.full(60, 1000))
    with (tmp_path / "t.fa").open("wb") as file:
        sequences.write(file)
    counts = rng.poisson(rng.uniform(20, 200, 60), (5, 60))
    for number, column in enumerate(counts):
        reads = synthesize_reads(sequences, column, Library(paired=False, strand="reverse"), number)
        write_fastq(reads, [tmp_path / f"s{number}.fq.gz"])
    rows = "".join(f"s{n},{'AABB'[n]},s{n}.fq.gz,reverse\n" for n in range(4))
    (tmp_path / "s.csv").write_text(f"sample,condition,fastq_1,strandedness\n{rows}")
    library = {"trim_end": 33, "fragment_length": {"mean": 250}}
    dataset = {"samples": "s.csv", "fasta": "t.fa", "bootstraps": 3, "library": library}
    config = {"datasets": {"d": dataset}, "methods": ["voom+total"]}

    def run(**changes):
        printed = run_workflow(tmp_path, config | changes, "results/summary")
        return re.findall(r"rule (quantify_fastq|load):", printed)

    run()
    sample = tmp_path / "results/quantify/d/samples/s3"
    assert "--rf-stranded" in (sample / "run_info.json").read_text()
    aligned = read_estimates(sample).counts
    assert 0.98 < aligned.sum() / counts[3].sum() <= 1  # Two errors can spoil a read of 67 bases.
    assert np.corrcoef(aligned, counts[3])[0, 1] > 0.998
    shutil.rmtree(tmp_path / ".snakemake")
    assert run(datasets={"d": dataset | {"filter": {"min_count": 9}}}) == ["load"]
    os.utime(tmp_path / "s4.fq.gz", (1e9, 1e9))
    (tmp_path / "s4.fq.gz").rename(tmp_path / "s3.fq.gz")
    assert run() == ["quantify_fastq", "load"]
    assert np.corrcoef(read_estimates(sample).counts, counts[4])[0, 1] > 0.998
