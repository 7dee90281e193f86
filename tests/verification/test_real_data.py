"""The readers and the shipped configs on public data."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

from spikebench import InputError, analyze, size_factors
from spikebench.config.reader import read_yaml
from spikebench.config.sweeps import merge_settings
from spikebench.datasets.count_tables import read_count_frame
from spikebench.datasets.quantifications import read_estimates
from tests.helpers import ROOT, read, run_workflow
from tests.verification.shipped_configs import read_documented_table, run_shipped_config

TABLES = {
    "geuvadis_ceu_chr19/TrQuantCount_CEU_chr19.tsv.gz": (5408, 91),
    "hapmap_lcl/pickrell.counts.tsv.gz": (52_580, 69),
    "hapmap_lcl/montgomery.counts.tsv.gz": (52_580, 60),
    "hapmap_lcl/cheung.counts.tsv.gz": (52_580, 41),
    "bottomly2011/bottomly_count_table.tsv.gz": (36_536, 21),
    "zebrafish_risso2014/counts.tsv.gz": (32_561, 6),
    "seqc_ercc/UHRR_HBRR.counts.tsv.gz": (43_919, 8),
    "seqc_ercc/rat_MET_CTL.counts.tsv.gz": (16_590, 6),
    "seqc_ercc/ILM_COH_ABCD.counts.tsv.gz": (25_794, 16),
    "rnamix_tian2019/RNAmix_sortseq.count.csv.gz": (15_571, 296),
    "tool_outputs/featurecounts/featureCounts.txt.gz": (1378, 6),
    "tool_outputs/nfcore_rnaseq/SRP254919.salmon.merged.gene_counts.top1000cov.tsv": (1000, 6),
}
OUTPUTS = {
    "marguerat2012/kallisto/ERR135906": (7269, 100),
    "geuvadis6/kallisto/ERR188021": (178_136, 0),
    "geuvadis6/salmon_gibbs/ERR188021": (178_136, 5),
    "airway_reads/salmon_eq/SRR1039508": (1373, 0),
    "tool_outputs/rsem": (200_401, 0),
    "tool_outputs/htseq/232902658.htseq.txt.gz": (57_773, 0),
    "tool_outputs/htseq/counts.tsv.gz": (49_768, 0),
    "tool_outputs/star": (57_773, 0),
    "tool_outputs/kallisto_small": (15, 30),
}


@pytest.mark.parametrize("name", TABLES)
def test_public_count_table_loads_unmodified(shared, name):
    assert read_count_frame(shared / "data" / name, None).shape == TABLES[name]


@pytest.mark.parametrize("name", OUTPUTS)
def test_public_quantification_loads_unmodified(shared, name):
    result = read_estimates(shared / "data" / name)
    assert (
        len(result.features),
        result.bootstraps().shape[1] if result.bootstraps else 0,
    ) == OUTPUTS[name]


def test_yeast_calls_match_r(shared, tmp_path):
    results = run_shipped_config("yeast", tmp_path, shared)
    calls = read(results / "calls.tsv", index_col=["dataset", "method"])
    assert "SPAC1142.01.1" in (results / "logs/quantify/most_stable/real.log").read_text()
    in_r = {
        ("opt3", "deseq2+median_ratio"): [2424, 2415],
        ("opt3", "deseq2+spike_ratio"): [630, 4346],
        ("most_stable", "deseq2+spike_ratio"): [2630, 2156],
    }
    for key, expected in in_r.items():
        assert calls.loc[key, ["up", "down"]].tolist() == pytest.approx(expected, rel=0.02)
    anchored = calls.loc["opt3"].filter(regex="spike_ratio|alr", axis=0).query("up + down > 100")
    assert len(anchored) >= 5
    assert (anchored["down"] > 3 * anchored["up"]).all()
    assert (
        anchored["median_error"].abs().max()
        < calls["median_error"]["opt3", "deseq2+median_ratio"] / 2
    )


def test_bottomly_overlap_statistic_is_least_consistent(shared, tmp_path):
    scores = read(run_shipped_config("bottomly", tmp_path, shared) / "consistency.tsv").query(
        "level == 0.1"
    )
    assert scores["draw"].nunique() == 20
    assert scores.groupby("method")["fdr"].median().idxmax() == "aldex2_overlap+iqlr"


def test_null_medians_match_the_manual(shared, tmp_path):
    calls = read(run_shipped_config("null", tmp_path, shared) / "null_calls.tsv").query(
        "level == 0.1"
    )
    draws = calls.groupby(["method", "dataset"], sort=False)["calls"]
    assert (draws.size() == 20).all()
    for method, (_, *expected) in read_documented_table(
        "reproduction", "| Method | The paper"
    ).items():
        assert draws.median()[method].tolist() == pytest.approx(expected, abs=0.5)


def test_designed_shift_is_detected_only_by_spike_ins(shared):
    """The wells' depths follow their RNA, so an endogenous factor takes the shift for depth."""
    directory = shared / "data" / "rnamix_tian2019"
    counts, wells = (
        pd.read_csv(directory / f"RNAmix_sortseq.{name}.csv.gz") for name in ("count", "metadata")
    )
    wells = wells.query("mRNA_amount in (3.75, 30)")
    names = ["spike_poisson", "alr", "anchored", "poscounts", "deconvolution", "total"]
    factors = size_factors(counts, wells, names, design="~mRNA_amount", min_count=1)
    totals = counts.loc[~counts.index.str.startswith("ERCC"), wells.index].sum()
    logs = np.log(factors.rdiv(totals, axis=0)).groupby(wells["mRNA_amount"]).mean()
    seen = np.exp(logs.loc[30] - logs.loc[3.75])
    print(seen.round(2).to_dict())
    assert (seen[:3] > 4).all()
    assert seen[3:].between(0.5, 2).all()


def test_zebrafish_diagnostics_report_fraction_and_shift(shared):
    counts = read(shared / "data/zebrafish_risso2014/counts.tsv.gz", index_col=0)
    result = analyze(
        counts, pd.DataFrame({"condition": counts.columns.str[:3]}, counts.columns), "voom"
    ).diagnostics
    assert result["samples"]["spike_in_share"].agg(["min", "max"]).tolist() == pytest.approx(
        [0.022, 0.092], abs=0.002
    )
    assert result["overview"]["total_change"][0] < 0.7


def test_seqc_needs_its_mixes_declared(shared):
    counts = read(shared / "data/seqc_ercc/UHRR_HBRR.counts.tsv.gz", index_col=0)
    samples = pd.DataFrame({"condition": counts.columns.str[:4]}, counts.columns)
    with pytest.raises(InputError, match="look like ERCC Mix 2"):
        analyze(counts, samples, "voom+alr")
    overview = analyze(
        counts, samples.assign(mix=1 + (samples["condition"] == "HBRR")), "voom+alr"
    ).diagnostics["overview"]
    assert overview["dose_scatter"][0] < 0.2
    assert 0.5 < overview["total_change"][0] < 2


@pytest.mark.parametrize("quantifier", ["kallisto", "salmon"])
def test_real_reads_are_quantified_and_summed_to_genes(shared, tmp_path, quantifier):
    if quantifier == "salmon" and not shutil.which("salmon"):
        pytest.skip("needs salmon on PATH")
    directory = shared / "data/airway_reads"
    fasta = str(shared / "data/human_transcripts/gencode.v28.transcripts.1.1.10M.fa.gz")
    source = {
        "samples": str(directory / "metadata.txt"),
        "design": "~treatment",
        "filter": {"min_count": 1},
    }
    datasets = {
        "reads": source
        | {
            "fastq": [f"{directory}/{{names}}_R{mate}.fastq.gz" for mate in (1, 2)],
            "fasta": fasta,
            "bootstraps": 5,
            "quantifier": quantifier,
        },
        "genes": source | {"path": "results/quantify/reads/samples/{names}", "genes": fasta},
    }
    run_workflow(tmp_path, {"datasets": datasets, "methods": ["edger_divided"]})
    transcripts, genes = (
        read(tmp_path / f"results/datasets/{name}/edger_divided+tmm.tsv") for name in datasets
    )
    assert len(transcripts) > len(genes) > 50
    assert genes["target_id"].str.startswith("ENSG").all()


def test_paper_inputs_config_passes_a_dry_run(tmp_path):
    shutil.copytree(ROOT / "config", tmp_path / "config")
    config = merge_settings(
        *(read_yaml(ROOT / "config" / name) for name in ("paper.yaml", "paper_inputs.yaml"))
    )
    assert re.search(r"^download +140$", run_workflow(tmp_path, config, "fetch", "-n"), re.M)
    assert "baseline" in run_workflow(tmp_path, config, "-n")


def test_counts_simulated_from_a_baseline_vary_like_the_real_ones(shared, tmp_path):
    rows = read(run_shipped_config("questions/realism", tmp_path, shared) / "figures/realism.tsv")
    means = rows.groupby("is_real")[["first_component_share", "depth_variation"]].mean()
    assert means.loc[True].tolist() == pytest.approx([0.37, 0.33], abs=0.005)
    assert means.loc[False].tolist() == pytest.approx(means.loc[True].tolist(), abs=0.05)
