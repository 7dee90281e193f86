"""The TSV writer escapes formulas, and the table reader restores the text."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spikebench.io.tables import read_table
from spikebench.io.tsv import format_tsv, write_tsv

FORMULAS = ["=1+1", "@SUM(A1)", "-2+3", "-1+A1", "+1+1", "+A1", "-dox", "-1e3*2"]


@pytest.mark.parametrize("dtype", [str, object, "category"])
def test_format_tsv_escapes_formulas_in_cells_and_header(dtype):
    table = pd.DataFrame({"-x": pd.Series([*FORMULAS, None], dtype=dtype)})
    assert format_tsv(table).split() == ["'-x", *("'" + cell for cell in FORMULAS), "NA"]


def test_format_tsv_leaves_numbers_and_strand_signs_unescaped():
    cells = ["-", "+", "-1", "+2.5", "-1e-3", "HLA-A"]
    lines = format_tsv(pd.DataFrame({"text": cells, "number": -1.5})).splitlines()
    assert lines[1:] == [f"{cell}\t-1.5" for cell in cells]


@given(st.integers(0, 2**32))
def test_format_tsv_formats_numbers_as_python_does(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=500) * 10.0 ** rng.integers(-12, 12, 500)
    values = np.array([*values, *10.0 ** np.arange(-6, 10), 0, np.inf, 1e-300, 9999999.99])
    lines = format_tsv(pd.DataFrame({"x": [*values, np.nan]})).split()
    assert lines == ["x", *(f"{value:.8g}" for value in values), "NA"]


@given(st.lists(st.text('a\t\r\n" é').map("x".__add__), max_size=5))
def test_format_tsv_quotes_text_as_csv_reads_it(cells):
    text = format_tsv(pd.DataFrame({"a\tb": pd.Series(cells, dtype=str), "n": 1, "flag": True}))
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t"))
    assert rows == [["a\tb", "n", "flag"], *([cell, "1", "True"] for cell in cells)]


def test_read_table_restores_escaped_text(tmp_path):
    table = pd.DataFrame({"id": [*FORMULAS, "'quoted"], "+dox": "5'-UTR"})
    write_tsv(table, tmp_path / "table.tsv")
    actual = read_table(tmp_path / "table.tsv")
    pd.testing.assert_frame_equal(actual.to_frame(actual.columns), table)
