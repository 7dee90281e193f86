"""A user's baseline is read as carefully as a count table, and its config keeps the spike-ins."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from spikebench import simulate_counts
from spikebench.cli import main
from spikebench.config.reference import Reference
from spikebench.core.errors import InputError
from spikebench.core.spike_in_sets import KITS
from spikebench.io.fasta import read_fasta
from spikebench.reference.build import build_reference_table, write_sequences

HEADER = "target_id,length,tpm,dispersion\n"
ROWS = "a,3492,1414.5,0.05\nb,800,20,0.1\n"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build_reference(text, sequences=None, **settings):
    Path("baseline.csv").write_text(text)
    if sequences:
        settings["fasta"] = Path("transcripts.fa")
        settings["fasta"].write_text("".join(f">{name}\n{sequences[name]}\n" for name in sequences))
    return build_reference_table(Reference(baseline="baseline.csv", **settings), 1)


def get_endogenous(table):
    return table[~table["spike_in"]]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS + "Total,4292,1434.5,0.15\n",
        HEADER + "Grand Total,,1434.5,\n" + ROWS + "Average,2146,717.25,0.075\n",
        "gene_id," + HEADER + "g,a,3492,1414.5,0.05\ng,b,800,20,0.1\nSUM,,4292,1434.5,0.15\n",
        "target_id;length;tpm;dispersion\na;3.492;1.414,5;0,05\nb;800;20;0,1\n",
        HEADER + 'a,"3,492",1414.5,0.05\nb,800,20,0.1\n',
    ],
    ids=["total", "partial total", "total in first column", "grouping points", "grouping commas"],
)
def test_reference_table_reads_spreadsheet_exports(text):
    table = get_endogenous(build_reference(text))
    assert table[["length", "tpm"]].T.to_dict("list") == {"a": [3492, 1414.5], "b": [800, 20]}


def test_reference_table_parses_loadings_with_decimal_commas():
    text = "id;length;tpm;dispersion;loading_1\na;900;1;0,1;-0,25\nb;900;1;0,1;NA\n"
    np.testing.assert_equal(build_reference(text)["loading_1"][:2].to_numpy(), [-0.25, np.nan])


def test_reference_table_does_not_merge_transcripts_with_missing_gene():
    text = "id,gene_id,length,tpm,dispersion\na,NA,900,1,0.1\nb,NA,900,1,0.1\n"
    assert list(build_reference(text)["gene_id"][:2]) == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + ROWS.replace("800", "0"), "row 'b', column 'length': '0' is not between 1"),
        ("id,length,tpm,dispersion,gc\na,900,1,0.1,45\n", "'45' is not between 0 and 1"),
        ("id,length,tpm,dispersion,loading_1\na,900,1,0.1,x\n", "'x' is not a number"),
        ("id;length;tpm;dispersion\na;3.492;1;1\nb;800;1;1\n", "or a thousands separator"),
        (HEADER + "a,900,0,0.1\nERCC-00002,900,5,0.1\n", "no endogenous transcript"),
    ],
)
def test_reference_table_rejects_invalid_baseline(text, message):
    with pytest.raises(InputError, match=f"baseline.csv: .*{message}"):
        build_reference(text)


def test_reference_table_warns_of_rows_without_sequence(caplog):
    text = HEADER + "a,4,15,0.1\nb,4,85,0.1\nERCC-00002,4,900,0.25\n"
    table = build_reference(text, {"a": "ACGT"})
    assert "1 of 2 rows, with 85% of the TPM, have no sequence" in caplog.text
    assert table.loc["ERCC-00002", "dispersion"] == 0.25


def test_reference_table_warns_of_omitted_kit(caplog):
    build_reference(HEADER + ROWS + "SIRV101,900,5,0.1\nERCC-00002,900,5,0.1\n")
    (message,) = caplog.messages
    assert "1 SIRV spike-ins ('SIRV101') are left out" in message
    assert "set it to 'sirv'" in message


def test_spike_ins_use_sequences_of_user_fasta():
    table = build_reference(HEADER + ROWS, {"a": "ACGT", "SIRV101": "GGGCCA"}, spike_ins="sirv")
    settings = Reference(baseline="baseline.csv", fasta="transcripts.fa", spike_ins="sirv")
    write_sequences(table, settings, 1, Path("out.fa"))
    sequences, _ = read_fasta("out.fa")
    assert sequences[sequences.names.get_loc("SIRV101")].tobytes() == b"GGGCCA"
    assert list(sequences.lengths) == list(table["length"])


@pytest.mark.parametrize("kind", ["foreign", "sequins", "sirv", "ercc"])
def test_baseline_command_keeps_kind_and_read_fraction_of_spike_ins(kind):
    names = list(KITS[kind].table.index) if kind in KITS else [f"FBgn{n}" for n in range(150)]
    means = np.r_[np.full(200, 430.0), np.full(len(names), 14_000 / len(names))]
    counts = np.random.default_rng(1).negative_binomial(
        50, 50 / (50 + means[:, None]), (len(means), 4)
    )
    pd.DataFrame(counts, [*map("g{}".format, range(200)), *names], list("abcd")).to_csv(
        "counts.csv"
    )
    Path("samples.csv").write_text("sample\na\nb\nc\nd\n")
    arguments = [
        "baseline",
        "--samples",
        "samples.csv",
        "--counts",
        "counts.csv",
        "--out",
        "pilot.tsv",
    ]
    assert main(arguments + ["--spike-ins", "^FBgn"] * (kind == "foreign")) == 0

    config = yaml.safe_load(Path("pilot.yaml").read_text())
    assert config["reference"]["spike_ins"] == kind
    simulated = simulate_counts(reference=config["reference"], **config["defaults"]).transcripts
    expected_counts = simulated["expected_A"]
    assert expected_counts[simulated["spike_in"]].sum() / expected_counts.sum() == pytest.approx(
        0.14, abs=0.01
    )
