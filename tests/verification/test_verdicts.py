"""The verdicts of `analyze` on real experiments whose answers are known."""

import re

import numpy as np
import pandas as pd
import pytest

from spikebench import InputError, analyze
from spikebench.cli import main
from tests.helpers import ROOT, read


def get_verdict(*tables, **settings):
    return " ".join(analyze(*tables, **settings).verdict.split())


def group_by_prefix(counts, letters):
    return pd.DataFrame({"condition": counts.columns.str[:letters]}, counts.columns)


def test_collignon_gives_both_falls_and_their_interaction(shared, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shared / "data/collignon2023_paused_esc")
    line = (
        "analyze --samples samples.tsv --counts RNAseq_raw_counts.txt.gz "
        "--spike-in-counts RNAseq_ERCC_counts.txt --contrast treatment paused control "
        "--interaction treatment paused control genotype KO WT"
    )
    assert main([*line.split(), "--out", str(tmp_path)]) == 0
    wild, knockout, interaction = (
        read(tmp_path / f"paused_vs_control_in_{name}/shift.tsv")["log2_shift"][0]
        for name in ("WT", "KO", "KO_vs_WT")
    )
    assert -1.3 < wild < knockout < -0.6
    assert interaction == pytest.approx(knockout - wild, abs=0.1)
    text = " ".join(capsys.readouterr().out.split())
    # The knockout's three controls vary too much to show its decrease.
    assert text.count("Total RNA per cell fell") == 1
    assert "too noisy to tell whether there is a global shift" in text
    assert "too noisy to tell whether the global shift differs" in text


def test_jenniches_gives_a_falling_trend(shared):
    directory = shared / "data/jenniches2023_salmonella_rifampicin"
    counts, samples = (
        read(directory / name, index_col=0) for name in ("proQ_RIF-seq_1-100.csv", "samples.tsv")
    )
    analysis = analyze(counts, samples.query("strain == 'WT'"), design="~numeric(minutes)")
    assert analysis.verdict.splitlines()[1].startswith("Total RNA per cell fell")
    # The ratio of genes to spike-ins falls by 5.6 log2 in 24 minutes.
    assert analysis.shift["log2_shift"].iloc[0] == pytest.approx(-5.6 / 24, abs=0.04)


def test_zebrafish_is_too_noisy_to_tell(shared):
    counts = read(shared / "data/zebrafish_risso2014/counts.tsv.gz", index_col=0)
    text = get_verdict(counts, group_by_prefix(counts, 3))
    assert "too noisy to tell" in text
    assert "Use the relative columns" in text
    assert "Warning" not in text


def test_tian_designed_increase_is_detected(shared):
    directory = shared / "data/rnamix_tian2019"
    counts, wells = (
        pd.read_csv(directory / f"RNAmix_sortseq.{name}.csv.gz") for name in ("count", "metadata")
    )
    wells = wells.query("mRNA_amount in (7.5, 15)")[["mRNA_amount"]]
    text = get_verdict(counts, wells, contrast=["mRNA_amount", "15", "7.5"])
    fold = re.search(r"Total RNA per cell rose: the typical feature changes ([\d.]+)-fold", text)
    assert float(fold[1]) == pytest.approx(2, rel=0.15)
    assert "swapped" not in text


def test_seqcs_two_mixes_are_refused_or_allowed_for(shared):
    counts = read(shared / "data/seqc_ercc/UHRR_HBRR.counts.tsv.gz", index_col=0)
    samples = group_by_prefix(counts, 4)
    with pytest.raises(InputError, match="Mix 2"):
        analyze(counts, samples)
    assert re.search(
        "cannot be told.*spike-ins are not used.*Mix 2", get_verdict(counts, samples, "voom+tmm")
    )
    text = get_verdict(counts, samples.assign(mix=1 + (samples["condition"] == "HBRR")))
    assert "different spike-in mixes" in text
    assert "can be trusted" in text


@pytest.fixture(scope="module")
def yeast(shared):
    directory = shared / "data/gierlinski2015_yeast48"
    samples = read(directory / "samples.tsv", index_col=0).rename(columns={"group": "condition"})
    good = samples[~samples["bad_replicate"]].groupby("condition").head(6)
    return read(directory / "counts.tsv.gz", index_col=0), samples, good


def test_yeast_without_controls_claims_no_shift(yeast):
    counts, _, good = yeast
    text = get_verdict(counts, good)
    assert "cannot be told without spike-ins" in text
    assert "Use voom+tmm.tsv, whose changes are relative" in text
    assert "Warning" not in text


def test_two_swapped_labels_are_named(yeast):
    counts, _, good = yeast
    first, last = good.index[[0, -1]]
    text = get_verdict(counts.rename(columns={first: last, last: first}), good)
    assert re.findall(r"(\w+) is labelled", text) == [first, last]
    assert "outlier" not in text


@pytest.mark.parametrize(
    "name", ["WT_rep21", "WT_rep25", "WT_rep28", "WT_rep34", "Snf2_rep06", "Snf2_rep13"]
)
def test_replicate_flagged_by_authors_is_an_outlier(yeast, name):
    """Their other four are milder, and pass."""
    counts, samples, good = yeast
    assert f"Warning: {name} is an outlier" in get_verdict(
        counts, pd.concat([good, samples.loc[[name]]])
    )


def test_outliers_are_all_flagged_by_authors(yeast):
    counts, samples, _ = yeast
    similarity = analyze(counts, samples).diagnostics["resemblance"].set_index("sample")
    assert similarity["is_outlier"].sum() >= 4
    assert samples["bad_replicate"][similarity["is_outlier"]].all()


def test_r_recipes_reproduce_fold_changes(shared, rscript, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    directory = shared / "data/collignon2023_paused_esc"
    tables = (
        read(directory / f"RNAseq_{name}", index_col=0)
        for name in ("raw_counts.txt.gz", "ERCC_counts.txt")
    )
    genes, spikes = tables
    pd.concat([genes[~genes.index.duplicated(keep=False)][::8], spikes]).to_csv("counts.csv")
    samples = read(directory / "samples.tsv", index_col=0).query("genotype == 'KO'")
    samples.assign(condition=samples["treatment"].map({"control": "A", "paused": "B"})).to_csv(
        "samples.csv"
    )
    page = (ROOT / "docs/to-r.md").read_text()
    command = re.search(r"```sh\nspikebench (.*)\n", page)[1]
    legacy = rscript("cat(tolower(packageVersion('edgeR') < '4'))", packages=["edgeR"])
    edger_ql = f"{{test: edger_ql, options: {{legacy: {legacy}}}}}"
    (tmp_path / "tests.yaml").write_text(f"methods: [voom, deseq2, {edger_ql}]")
    assert main([*command.split(), "--config", "tests.yaml"]) == 0
    code = "".join(re.findall(r"(?s)```r\n(.*?)```", page))
    save = "write.table(data.frame(res, edger = tab$logFC, total_se), 'r.tsv', sep = '\\t')"
    (tmp_path / "recipe.R").write_text(code + save)
    rscript("suppressMessages(source('recipe.R'))", packages=["DESeq2", "edgeR"])

    in_r = read("r.tsv")
    deseq2, edger = (
        read(f"analysis/{test}+anchored.tsv", index_col=0).loc[in_r.index]
        for test in ("deseq2", "edger_ql")
    )
    assert np.abs(in_r["log2FoldChange"] - deseq2["log2fc"]).quantile(0.99) < 0.01
    assert np.abs(in_r["edger"] - edger["log2fc"]).quantile(0.99) < 0.01
    assert np.abs(in_r["total_se"] / deseq2["se"] - 1).quantile(0.99) < 0.01
    calls = (in_r["padj"] < 0.05).sum(), (deseq2["qvalue"] < 0.05).sum()
    print(len(in_r), calls)
    assert calls[0] > 1.5 * calls[1]
