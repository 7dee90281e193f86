"""The figures of docs/anchored.md on real spike-in data. Run with `-s` to print them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from spikebench import analyze
from tests.helpers import read


def load_collignon(data):
    directory = data / "collignon2023_paused_esc"
    tables = [
        read(directory / name, index_col=0)
        for name in ("RNAseq_raw_counts.txt.gz", "RNAseq_ERCC_counts.txt")
    ]
    counts = pd.concat(tables)
    samples = read(directory / "samples.tsv", index_col=0)
    return (
        counts[~counts.index.duplicated()],
        samples,
        ("group", "KO_paused", "KO_control"),
        "^ERCC-",
    )


def load_glauninger(data):
    directory = data / "glauninger2024_polysome_pombe"
    samples = read(directory / "samples.tsv", index_col=0).query("fraction == 'Total'")
    return (
        read(directory / "est_counts.tsv.gz", index_col=0).round(),
        samples,
        ("temperature", "46C", "30C"),
        "^SP",
    )


def load_tian(data):
    counts, wells = (
        pd.read_csv(data / f"rnamix_tian2019/RNAmix_sortseq.{name}.csv.gz")
        for name in ("count", "metadata")
    )
    wells = wells.query("mRNA_amount in (15, 30)")[["mRNA_amount"]].astype(int).astype(str)
    return counts, wells, ("mRNA_amount", "30", "15"), "^ERCC-"


def load_zebrafish(data):
    counts = read(data / "zebrafish_risso2014/counts.tsv.gz", index_col=0)
    samples = pd.DataFrame({"condition": counts.columns.str[:3]}, counts.columns)
    return counts, samples, ("condition", "Trt", "Ctl"), "^ERCC-"


def estimate_shift(counts, samples, contrast, spike_ins, method=(), design=None):
    design = design or f"~{contrast[0]}"
    analysis = analyze(
        counts, samples, method, design=design, contrast=contrast, spike_ins=spike_ins
    )
    return analysis.shift["log2_shift"].item()


@pytest.mark.parametrize("method", ["deseq2", "voom", "edger_ql"])
@pytest.mark.parametrize("load", [load_collignon, load_glauninger, load_tian, load_zebrafish])
def test_thinning_one_group_moves_shift(shared, load, method):
    counts, samples, contrast, spike_ins = load(shared / "data")
    rows = ~counts.index.str.contains(spike_ins)
    columns = samples.index[samples[contrast[0]] == contrast[1]]
    thinned = counts.copy()
    thinned.loc[rows, columns] = np.random.default_rng(1).binomial(
        counts.loc[rows, columns].astype(int), 2 / 3
    )
    before, after = (
        estimate_shift(table, samples, contrast, spike_ins, method) for table in (counts, thinned)
    )
    print(f"{load.__name__}, {method}: {before:.3f}, moved by {after - before:.3f}")
    assert after - before == pytest.approx(np.log2(2 / 3), abs=0.05)


@pytest.mark.parametrize("batch", ["", "batch + "])
@pytest.mark.parametrize("genotypes", [["KO"], ["KO", "WT"]])
def test_collignon_knockout_estimate_is_stable_across_designs(shared, genotypes, batch):
    counts, samples, contrast, _ = load_collignon(shared / "data")
    log2_shift = estimate_shift(
        counts,
        samples[samples["genotype"].isin(genotypes)],
        contrast,
        None,
        design=f"~{batch}group",
    )
    print(f"{log2_shift:.3f}")
    assert -0.9 < log2_shift < -0.6


def get_shift_row(counts, samples, contrast, **settings):
    settings = {"design": f"~{contrast[0]}"} | settings
    row = analyze(counts, samples, contrast=contrast, **settings).shift.iloc[0]
    folds = np.exp2(row[["log2_shift", "low", "high"]].to_numpy(float)).round(3)
    print(contrast, folds, row["status"], f"{row['control_heterogeneity']:.2f}")
    return row


@pytest.mark.parametrize("library_count", [4, 5])
@pytest.mark.parametrize("rna", ["A", "B"])
def test_seqc_sites_show_no_shift(shared, rna, library_count):
    """One RNA with one dose went to six sites. Three have a fifth library, prepared elsewhere."""
    directory = shared / "data/seqc_six_sites"
    counts = read(directory / "counts.tsv.gz", index_col=0, dtype={"gene_id": str})
    samples = read(directory / "samples.tsv", index_col=0)
    samples = samples[(samples["group"] == rna) & (samples["library"] <= library_count)]
    rows = pd.DataFrame(
        get_shift_row(counts, samples[samples["site"].isin(pair)], ("site", *pair))
        for pair in combinations(samples["site"].unique(), 2)
    )
    assert len(rows) == 15
    assert ((rows["low"] > 0) | (rows["high"] < 0)).sum() <= 2


@pytest.mark.parametrize("batch", ["", "batch + "])
@pytest.mark.parametrize("genotypes", [["WT"], ["KO", "WT"]])
def test_collignon_wild_type_decreases(shared, genotypes, batch):
    counts, samples, _, _ = load_collignon(shared / "data")
    samples = samples[samples["genotype"].isin(genotypes)]
    contrast = "group", "WT_paused", "WT_control"
    assert get_shift_row(counts, samples, contrast, design=f"~{batch}group")["status"] == "decrease"


@pytest.mark.parametrize("minutes", [3, 6, 12, 24])
def test_jenniches_decreases_after_rifampicin(shared, minutes):
    directory = shared / "data/jenniches2023_salmonella_rifampicin"
    counts = read(directory / "proQ_RIF-seq_1-100.csv", index_col=0)
    samples = read(directory / "samples.tsv", index_col=0).query("strain == 'WT'")
    row = get_shift_row(counts, samples, ("group", f"WT_{minutes}min", "WT_0min"))
    assert row["status"] == "decrease"


@pytest.mark.parametrize(("second", "first"), [(15, 3.75), (30, 7.5), (30, 3.75)])
def test_tian_designed_increases_are_detected(shared, second, first):
    counts, wells = (
        pd.read_csv(shared / f"data/rnamix_tian2019/RNAmix_sortseq.{name}.csv.gz")
        for name in ("count", "metadata")
    )
    wells = wells[wells["mRNA_amount"].isin([first, second])][["mRNA_amount"]]
    row = get_shift_row(counts, wells, ("mRNA_amount", str(second), str(first)))
    assert row["status"] == "increase"


def test_real_sirv_mixes_show_no_shift(shared):
    counts, samples = (
        read(shared / f"data/baltica_sirv/null_host_{name}.tsv", index_col=0)
        for name in ("counts", "samples")
    )
    analysis = analyze(counts, samples)
    print(analysis.verdict)
    assert analysis.shift["low"].item() < 0 < analysis.shift["high"].item()
    assert not (analysis.results["voom+anchored"]["qvalue"] < 0.05).any()
