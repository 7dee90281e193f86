"""Gene-level changes, isoform switches, tables of fold changes, and the truth table."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from spikebench import InputError, benchmark, simulate_counts

REFERENCE = {"transcripts": 20_000}


def get_expressed(table):
    return table.query("not spike_in and copies_A > 0")


def test_gene_level_changes_have_the_stated_fraction_and_sizes():
    experiment = simulate_counts(1, REFERENCE, feature_level="gene", tested_changed_fraction=0.1)
    copies = (
        get_expressed(experiment.transcripts).groupby("gene_id")[["copies_A", "copies_B"]].sum()
    )
    log2fc = np.log2(copies["copies_B"] / copies["copies_A"])
    sizes = 2 ** log2fc[log2fc != 0].abs()
    assert stats.binomtest(len(sizes), len(log2fc), 0.1).pvalue > 0.01
    assert stats.kstest(sizes, stats.truncnorm(-0.25, np.inf, 2, 2).cdf).pvalue > 0.01
    assert np.allclose(experiment.truth["log2fc"][log2fc.index], log2fc)


def test_changed_fraction_counts_genes_at_gene_level():
    truth = simulate_counts(1, REFERENCE, feature_level="gene", changed_fraction=0.2).truth
    genes = truth.query("not spike_in")
    assert (genes["log2fc"] != 0).mean() == pytest.approx(0.2, abs=0.015)
    assert genes.query("log2fc != 0")["copies_A"].min() >= 1


@pytest.mark.parametrize("feature_level", ["transcript", "gene"])
def test_isoform_switch_keeps_the_gene_total(feature_level):
    experiment = simulate_counts(
        feature_level=feature_level, changed_fraction=0.02, isoform_switch_fraction=0.3
    )
    genes = get_expressed(experiment.transcripts).groupby("gene_id")
    switched = genes["isoform_switch"].any()
    assert switched.sum() == round(0.3 * (genes.size() > 1).sum())
    assert np.allclose(genes["copies_A"].sum()[switched], genes["copies_B"].sum()[switched])
    assert (genes["copies_A"].idxmax() != genes["copies_B"].idxmax())[switched].all()
    is_changed = experiment.truth.query("isoform_switch")["log2fc"] != 0
    assert set(is_changed) == {feature_level == "transcript"}


def test_isoform_switch_extends_to_changed_genes_without_altering_them():
    settings = {"feature_level": "gene", "tested_changed_fraction": 0.5}
    expected = simulate_counts(**settings).truth
    actual = simulate_counts(**settings, isoform_switch_fraction=1).truth
    assert actual.query("log2fc != 0")["isoform_switch"].any()
    assert np.allclose(actual["log2fc"], expected["log2fc"])


def test_gene_of_a_reference_transcript_stays_constant():
    transcripts = simulate_counts(
        feature_level="gene", reference_genes=5, global_shift=2, isoform_switch_fraction=1
    ).transcripts
    control_genes = transcripts.query("control")["gene_id"]
    assert not transcripts["log2fc"][transcripts["gene_id"].isin(control_genes)].any()


def test_benchmark_counts_and_scores_genes_at_gene_level():
    study = {"feature_level": "gene", "changed_fraction": 0, "isoform_switch_fraction": 0.5}
    result = benchmark(
        defaults={"engine": "counts"}, studies={"a": study}, methods=["voom+tmm"], progress=False
    )
    assert result.experiments[["changed", "tested_changed"]].to_numpy().tolist() == [[0, 0]]


@pytest.mark.parametrize("feature_level", ["transcript", "gene"])
def test_fold_change_table_replaces_the_drawn_changes(tmp_path, feature_level):
    ids = get_expressed(simulate_counts(feature_level=feature_level).truth).index[:3]
    expected = pd.Series([1.5, -2, 0.25], ids, name="log2FoldChange")
    pd.concat([expected, pd.Series({"ERCC-00002": 3}, name=expected.name)]).to_csv(
        tmp_path / "changes.csv"
    )
    truth = simulate_counts(
        feature_level=feature_level, fold_change={"table": tmp_path / "changes.csv"}
    ).truth
    assert truth.query("log2fc != 0")["log2fc"].to_dict() == pytest.approx(expected.to_dict())


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("G00001,1", "no transcript of the reference has the ID 'G00001'"),
        ("G00001-T1,1\nG00001-T1,2", "duplicate"),
        ("G00001-T1,NA", "missing"),
        ("G00001-T1,2000", "is not between -30 and 30"),
    ],
)
def test_invalid_fold_change_table_is_rejected(tmp_path, rows, message):
    (tmp_path / "changes.csv").write_text(f"target_id,log2fc\n{rows}\n")
    with pytest.raises(InputError, match=f"changes.csv.*{message}"):
        simulate_counts(fold_change={"table": tmp_path / "changes.csv"})
