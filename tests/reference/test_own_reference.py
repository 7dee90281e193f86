"""A user's baseline: made from counts and sequences, intersected, and subsampled."""

import numpy as np
import pandas as pd
import pytest

from spikebench.config.datasets import Dataset
from spikebench.config.reference import Reference
from spikebench.datasets.baseline import build_baseline
from spikebench.reference.build import build_reference_table


def build_endogenous_table(**settings):
    return build_reference_table(Reference(**settings), 1).query("not spike_in")


def test_transcripts_subsamples_whole_genes_across_expression(tmp_path):
    full = build_endogenous_table(transcripts=20_000)
    full.to_csv(tmp_path / "baseline.csv")
    sample = build_endogenous_table(baseline=tmp_path / "baseline.csv", transcripts=3000)
    assert len(sample) == 3000
    assert np.allclose(sample["tpm"], full["tpm"][sample.index])
    isoform_counts = sample["gene_id"].value_counts()
    assert (isoform_counts != full["gene_id"].value_counts()[isoform_counts.index]).sum() <= 1
    actual, expected = (table.groupby("gene_id")["tpm"].sum() >= 1 for table in (sample, full))
    assert actual.mean() == pytest.approx(expected.mean(), abs=0.005)
    assert len(build_endogenous_table(baseline=tmp_path / "baseline.csv")) == 20_000


def test_intersect_keeps_the_transcripts_that_both_files_have(tmp_path):
    (tmp_path / "t.fa").write_text(">a\nACGT\n>unlisted\nAA\n>b\nGGCC\n")
    (tmp_path / "b.csv").write_text("target_id,tpm,dispersion\na,10,0.1\nb,0,0.2\nc,1,0.2\n")
    files = {"baseline": tmp_path / "b.csv", "fasta": tmp_path / "t.fa"}
    assert list(build_endogenous_table(**files, intersect=True).index) == ["a", "b"]


def fit_poisson_baseline(tmp_path, means, **settings):
    counts = np.random.default_rng(0).poisson(means[:, None], (len(means), 6))
    pd.DataFrame(counts).add_prefix("s").add_prefix("t", axis=0).to_csv(tmp_path / "counts.csv")
    (tmp_path / "samples.csv").write_text("sample\n" + "".join(f"s{n}\n" for n in range(6)))
    files = {"counts": tmp_path / "counts.csv", "samples": tmp_path / "samples.csv"}
    return build_baseline(Dataset(**files, **settings)).table


def test_baseline_takes_lengths_from_the_fasta_of_a_count_table(tmp_path):
    lengths = np.tile([349, 1249], 50)
    (tmp_path / "t.fa").write_text("".join(f">t{i}\n{'A' * n}\n" for i, n in enumerate(lengths)))
    table = fit_poisson_baseline(tmp_path, np.full(100, 1e4), fasta=tmp_path / "t.fa")
    assert table["effective_length"][:2].tolist() == [100, 1000]
    assert table["tpm"]["t0"] / table["tpm"]["t1"] == pytest.approx(10, rel=0.02)
