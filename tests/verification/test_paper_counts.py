"""The paper's resampling studies on transcript counts, with stand-ins for their downloads."""

import gzip
import shutil

import pytest

from spikebench.config.reader import read_yaml
from tests.helpers import ROOT, read, run_workflow
from tests.verification.local_inputs import (
    write_bottomly_quantifications,
    write_finnish_rdata,
    write_human_fasta,
)
from tests.verification.shipped_configs import read_documented_table


def run_without_downloads(name, directory):
    """Run the datasets of config/`name`.yaml on the files in `directory`/downloads."""
    shutil.copytree(ROOT / "config", directory / "config")
    config = read_yaml(ROOT / "config" / f"{name}.yaml")
    run_workflow(directory, config | {"downloads": {}, "reference": {}})
    return directory / config["results"]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs Rscript on PATH")
def test_finnish_null_medians_match_the_manual(shared, tmp_path):
    (downloads := tmp_path / "downloads").mkdir()
    write_finnish_rdata(shared, downloads / "fin_females.RData")
    fasta = write_human_fasta(shared, tmp_path / "human.fa")
    with (
        fasta.open("rb") as source,
        gzip.open(downloads / "Homo_sapiens.GRCh38.80.cdna.all.fa.gz", "wb", 1) as target,
    ):
        shutil.copyfileobj(source, target)
    calls = read(run_without_downloads("paper_finnish", tmp_path) / "null_calls.tsv")
    medians = calls.query("level == 0.1").groupby(["method", "dataset"])["calls"].median()
    for method, (_, *expected) in read_documented_table(
        "reproduction", "| Method | Published"
    ).items():
        actual = medians[method][["finnish_transcripts", "finnish_genes"]]
        assert actual.tolist() == pytest.approx(expected, abs=0.5)


def test_bottomly_transcript_consistency_matches_the_manual(shared, tmp_path):
    write_bottomly_quantifications(shared, tmp_path / "downloads/bottomly_transcripts")
    scores = read(run_without_downloads("bottomly_transcripts", tmp_path) / "consistency.tsv")
    medians = 100 * scores.query("level == 0.1").groupby("method")[["fdr", "sensitivity"]].median()
    for method, expected in read_documented_table(
        "reproduction", "| Method, on transcripts"
    ).items():
        assert medians.loc[method].tolist() == pytest.approx(expected, abs=0.501)
