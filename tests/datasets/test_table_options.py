"""Every table has one number parser, and each inference of the reader has an override."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

from spikebench import size_factors
from spikebench.cli import main
from spikebench.config.datasets import Dataset
from spikebench.core.errors import InputError
from spikebench.datasets.count_tables import read_count_frame
from spikebench.datasets.covariates import parse_measurements, sort_levels
from spikebench.datasets.load import load_counts
from spikebench.datasets.samples import read_samples
from spikebench.datasets.sources import read_sources
from spikebench.datasets.table_options import TableOptions

COUNTS = "gene,a,b\ng1,10,20\ng2,30,40\nERCC-00002,50,60\n"
SAMPLES = "sample,condition\na,A\nb,B\n"
PER_MILLION = "gene,a,b\ng1,400000.5,300000.25\ng2,599999.5,699999.75\n"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load_data(counts=COUNTS, samples=SAMPLES, **settings):
    Path("counts.csv").write_text(counts)
    Path("samples.csv").write_text(samples)
    dataset = Dataset(samples="samples.csv", counts="counts.csv", **settings)
    table = read_samples(dataset)
    return load_counts(read_sources(dataset, table), table.covariates, dataset, 1).data


def format_doses(dose, rin="7"):
    return f"sample;condition;spike_in_amount;rin\na;A;500;{rin}\nb;B;{dose};8\n"


@pytest.mark.parametrize(
    ("dose", "rin", "settings", "expected"),
    [
        ("1,000", "7.5", {}, 1000),
        ("1.000", "7,5", {}, 1000),
        ("1,125", "7,5", {}, 1.125),
        ("1 000", "7", {}, 1000),
        ("1,000,000", "7", {}, 1e6),
        ("1.000,5", "7", {}, 1000.5),
        ("1,000", "7", {"decimal": "."}, 1000),
        ("1.000", "7", {"decimal": ",", "sum_by": "condition"}, 1000),
        ("2.5", "7", {"decimal": ","}, 2.5),
    ],
)
def test_sample_table_numbers_follow_decimal_separator(dose, rin, settings, expected):
    data = load_data(samples=format_doses(dose, rin), **settings)
    first, second = data.controls.iloc[0]
    assert second / first == pytest.approx(expected / 500)
    assert list(parse_measurements(data.samples["spike_in_amount"])) == [500, expected]


@pytest.mark.parametrize("dose", ["1,000", "1.000"])
def test_ambiguous_dose_is_rejected(dose):
    message = f"samples.csv: row 'b', column 'spike_in_amount': '{dose}' could .*--decimal"
    with pytest.raises(InputError, match=message):
        load_data(samples=format_doses(dose))


def test_ambiguous_covariate_is_rejected():
    with pytest.raises(InputError, match="'1,000' could have a decimal comma"):
        parse_measurements(pd.Series(["500", "1,000"], name="cells"))


def test_sorted_levels_orders_grouped_numbers_by_value():
    assert sort_levels(pd.Series(["1,000", "none", "500"])) == ["500", "1,000", "none"]


@pytest.mark.parametrize(("decimal", "expected"), [(".", 1234), (",", 1.234)])
def test_decimal_resolves_ambiguous_count(decimal, expected):
    assert load_data(COUNTS.replace("10", '"1,234"'), decimal=decimal).counts[0, 0] == expected


def test_decimal_rejects_count_with_other_separator():
    with pytest.raises(InputError, match=r"'1.5' is not a number in a table with a decimal comma"):
        load_data(COUNTS.replace("10", "1.5"), decimal=",")


@pytest.mark.parametrize(
    ("counts", "delimiter"),
    [("gene,chr,a,b\ng1,1;1,10,20\ng2,2;2,30,40\n", ","), (COUNTS.replace(",", ":"), ":")],
)
def test_delimiter_overrides_inference(counts, delimiter):
    assert list(load_data(counts, delimiter=delimiter).counts[0]) == [10, 20]


def test_delimiter_accepts_name_and_rejects_longer_text():
    assert list(load_data(COUNTS.replace(",", "\t"), delimiter="tab").counts[0]) == [10, 20]
    with pytest.raises(ValueError, match="expected one character"):
        load_data(delimiter=";;")


def test_id_column_overrides_inference():
    counts = "gene_id,entrez,a,b\ng1,11,10,20\ng2,12,30,40\n"
    assert list(load_data(counts, id_column="Entrez").features) == ["11", "12"]
    with pytest.raises(InputError, match="no column 'symbol'; the header has 'gene_id'"):
        load_data(counts, id_column="symbol")
    with pytest.raises(InputError, match="id_column 'a' holds a sample's counts"):
        load_data(counts, id_column="a")


def test_id_column_selects_column_of_h5ad():
    data = anndata.AnnData(np.array([[1.0, 2.0]]), var={"symbol": ["Sox2", "Myc"]})
    data.write_h5ad("counts.h5ad")
    counts = read_count_frame(Path("counts.h5ad"), None, TableOptions(id_column="symbol"))
    assert counts["0"].to_dict() == {"Sox2": 1, "Myc": 2}


def test_spike_in_table_need_not_match_overrides():
    Path("spikes.tsv").write_text("id\ta\tb\nspike\t1.5\t2\n")
    overrides = {"delimiter": ";", "decimal": ",", "id_column": "gene"}
    data = load_data("gene;a;b\ng1;1.000;20\n", spike_in_counts="spikes.tsv", **overrides)
    assert data.counts.tolist() == [[1000, 20], [1.5, 2]]


def test_assume_counts_skips_normalization_check_only():
    with pytest.raises(InputError, match=r"per million.*--assume-counts"):
        load_data(PER_MILLION)
    assert "without a check" in load_data(PER_MILLION, assume_counts=True).notes[0]
    with pytest.raises(InputError, match="is negative"):
        load_data(PER_MILLION.replace(",3", ",-3"), assume_counts=True)


def test_python_interface_accepts_assume_counts():
    values = np.random.default_rng(1).lognormal(5, 1, (50, 4))
    counts = pd.DataFrame(1e6 * values / values.sum(axis=0), columns=list("abcd"))
    samples = pd.DataFrame({"condition": list("AABB")}, counts.columns)
    assert len(size_factors(counts, samples, assume_counts=True)) == 4


def test_notes_state_inferred_format():
    (note,) = load_data("symbol;gene_id;a;b\nx;g1;10,5;20\ny;g2;30;40\nTotal;;40,5;60\n").notes
    assert note.startswith(
        "counts.csv was read with semicolons as delimiters, a decimal comma and feature IDs from "
        "'gene_id', without the summary rows 'Total'."
    )


def test_command_line_passes_overrides_to_reader():
    rows = np.random.default_rng(1).integers(500, 1500, (30, 4))
    lines = [f"g{n}:s{n}:" + ":".join(f"{count:,}" for count in row) for n, row in enumerate(rows)]
    Path("normalized.txt").write_text("\n".join(["id:symbol:a:b:c:d", *lines]))
    Path("samples.csv").write_text("sample\na\nb\nc\nd\n")
    overrides = "--delimiter : --decimal . --id-column symbol --assume-counts"
    command = f"baseline --samples samples.csv --counts normalized.txt --out b.tsv {overrides}"
    assert main(command.split()) == 0
    tpm = pd.read_csv("b.tsv", sep="\t", index_col=0)["tpm"]
    assert tpm["s0"] == pytest.approx(1e6 * (rows[0] / rows.sum(axis=0)).mean())
