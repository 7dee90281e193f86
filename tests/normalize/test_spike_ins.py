"""Spike-ins are detected, and never treated as the host's RNA."""

import numpy as np
import pandas as pd
import pytest

from spikebench import InputError, analyze, benchmark, simulate_counts, size_factors
from spikebench.cli import main
from spikebench.core.spike_in_sets import ERCC, match_kit_members
from tests.helpers import read

METHOD = "voom+anchored"
LOW_NOISE = {"depth": 3_000_000, "dispersion_scale": 0.1, "changed_fraction": 0}


def simulate_experiment(kit="ercc", **settings):
    result = simulate_counts(
        3, {"spike_ins": kit, "foreign_transcripts": 600}, **LOW_NOISE | settings
    )
    return (
        result.transcripts[result.samples.index],
        result.samples[["condition"]],
        result.transcripts["spike_in"],
    )


def test_kit_ids_match_published_spellings():
    spelled = ["ERCC_00002", "gERCC-00002", "gSpikein_ERCC-00002", "DQ459430", "DQ459430.1"]
    assert set(ERCC.parse_ids(pd.Index(spelled))) == {"ERCC-00002"}
    assert match_kit_members(pd.Index(["SIRV101", "SIRV3", "SIRV4001", "R1_101", "R2_24_1"])).all()
    assert not match_kit_members(
        pd.Index(["ERCC1", "Ercc6l2", "SIRT1", "R1_999", "DQ000001"])
    ).any()


@pytest.mark.parametrize("kit", ["ercc", "sirv", "sequins"])
def test_kit_is_detected_by_name(kit):
    counts, samples, is_spike_in = simulate_experiment(kit, global_shift=2)
    analysis = analyze(counts, samples, "voom")
    table = analysis.results[METHOD]
    assert ((table["role"] == "spike_in") == is_spike_in[table.index]).all()
    assert table.query("role == 'spike_in'")["pvalue"].isna().all()
    assert analysis.shift["log2_shift"][METHOD] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("kit", "mixes"), [("sirv", ["E0", "E1"]), ("sequins", ["Mix A", "b"])])
def test_undeclared_mixes_are_rejected(kit, mixes):
    counts, samples, _ = simulate_experiment(kit, spike_ins={"mix": [1, 2]})
    with pytest.raises(InputError, match=r"look like .* Mix"):
        analyze(counts, samples, METHOD)
    declared = analyze(counts, samples.assign(mix=np.repeat(mixes, 5)), METHOD)
    assert declared.shift["log2_shift"][METHOD] == pytest.approx(0, abs=0.1)


def test_foreign_spike_in_options_give_equal_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counts, samples, is_spike_in = simulate_experiment("foreign", global_shift=0.5)
    for name, table in {
        "all": counts,
        "host": counts[~is_spike_in],
        "added": counts[is_spike_in],
        "s": samples,
    }.items():
        table.to_csv(f"{name}.csv")
    (tmp_path / "ids.txt").write_text("\n".join(counts.index[is_spike_in]))
    option_sets = [
        "--counts all.csv --spike-ins ^FOREIGN",
        "--counts all.csv --controls ids.txt",
        "--counts host.csv --spike-in-counts added.csv",
    ]
    tables = []
    for number, options in enumerate(option_sets):
        assert main(f"analyze --samples s.csv --method voom {options} --out {number}".split()) == 0
        tables.append(read(f"{number}/{METHOD}.tsv").query("role == 'endogenous'"))
        pd.testing.assert_frame_equal(tables[-1], tables[0])
    assert tables[0]["log2fc"].median() == pytest.approx(-1, abs=0.1)


def test_spike_in_table_replaces_empty_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counts, samples, is_spike_in = simulate_experiment(global_shift=3)
    counts.mul(~is_spike_in, axis=0).to_csv("c.csv")
    counts[is_spike_in].to_csv("added.csv")
    samples.to_csv("s.csv")
    line = (
        "analyze --samples s.csv --counts c.csv --spike-in-counts added.csv --method voom --out o"
    )
    assert main(line.split()) == 0
    assert read("o/shift.tsv")["log2_shift"][0] == pytest.approx(np.log2(3), abs=0.1)


@pytest.mark.parametrize("name", ["total", "tmm", "clr", "quantile", "median_ratio"])
def test_endogenous_normalizations_exclude_spike_ins(name):
    counts, samples, is_spike_in = simulate_experiment(
        spike_ins={"fraction": 0.4, "dosing_bias": 3}
    )
    with_spike_ins, without = (
        analyze(table, samples, f"voom+{name}").results[f"voom+{name}"]
        for table in (counts, counts[~is_spike_in])
    )
    pd.testing.assert_frame_equal(with_spike_ins.loc[without.index], without)


def test_spike_ins_none_includes_all_rows():
    counts, samples, _ = simulate_experiment(spike_ins={"fraction": 0.4, "dosing_bias": 3})
    factors = size_factors(counts, samples, "total", spike_ins="none", min_count=0)["total"]
    assert (factors / counts.sum()).std() < 1e-15


def test_spike_in_amount_does_not_scale_reference_genes():
    counts, samples, is_spike_in = simulate_experiment()
    genes = counts[~is_spike_in].sum(axis=1).nlargest(30).index
    doses = samples.assign(spike_in_amount=[1] * 5 + [3] * 5)
    table = analyze(counts, doses, METHOD, controls=genes).results[METHOD]
    assert set(table["role"][genes]) == {"reference"}
    assert abs(table.query("role == 'endogenous'")["log2fc"].median()) < 0.1


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("^FBgn", "matches no ID"), ("(", "not a regular expression"), (".", "no endogenous feature")],
)
def test_invalid_pattern_is_rejected(pattern, message):
    with pytest.raises(InputError, match=message):
        analyze(*simulate_experiment()[:2], METHOD, spike_ins=pattern)


def test_filter_keeps_gene_expressed_only_in_smaller_group():
    counts, samples, _ = simulate_experiment(replicates=[5, 3])
    counts = pd.concat(
        [counts, pd.DataFrame([[0, 1, 0, 0, 2, 900, 1100, 1000]], ["on"], counts.columns)]
    )
    assert analyze(counts, samples, METHOD).results[METHOD]["qvalue"]["on"] < 1e-3
    assert "on" not in analyze(counts, samples, METHOD, min_share=0.5).results[METHOD].index


def test_benchmark_supports_foreign_and_retained_spike_ins(tmp_path):
    counts, *_ = simulate_experiment(spike_ins={"dosing_error": 0.3})
    counts.to_csv(tmp_path / "real.csv")
    result = benchmark(
        progress=False,
        defaults={"engine": "counts", "global_shift": 0.5, "experiments": 10},
        studies={
            "foreign": {"reference": {"spike_ins": "foreign"}},
            "own": {"thinning": {"counts": tmp_path / "real.csv", "keep_spike_ins": True}},
        },
        methods=[METHOD],
    )
    errors = result.scale_errors.groupby("study")[["shift", "shift_se"]].mean()
    assert errors["shift"].tolist() == pytest.approx([-1, -1], abs=0.2)
    assert errors["shift_se"]["own"] > 0.15 > errors["shift_se"]["foreign"]
    assert result.experiments["controls"].max() > 200
