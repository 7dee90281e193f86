"""The output of a custom method is joined to the data by ID, and every column is accounted for."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from spikebench import MethodError, Result, Scale, Shift
from spikebench.differential.voom import run_voom
from tests.helpers import compute_outcomes, compute_result_table, create_toy_data


def run_output(output, data=None, kind="tests"):
    """Run a command that writes the text `output`, or a function that returns the object."""
    if isinstance(output, str):
        code = f"import sys; open(sys.argv[1], 'w').write({output!r})"
        method = {"command": ["{python}", "-S", "-c", code, "{out}"]}
    else:
        method = {"function": lambda data, design, scale=None: output}
    name = "mine+total" if kind == "tests" else "voom+mine"
    return compute_outcomes(data or create_toy_data(), [name], custom={kind: {"mine": method}})[
        name
    ]


def make_sorted_table(features):
    """Return results sorted by p-value, whose `log2fc` is the feature's row in the data."""
    pvalues = np.random.default_rng(0).random(len(features))
    table = pd.DataFrame({"log2fc": np.arange(len(features)), "pvalue": pvalues}, features)
    return table.sort_values("pvalue")


def make_numbered_data():
    """Return data whose feature IDs are 1 to 400, as row numbers are."""
    data = create_toy_data()
    features = pd.Index(map(str, range(1, 401)))
    return replace(data, features=features, spike_ins=features[:0], controls=data.controls[:0])


@pytest.mark.parametrize(
    "serialize",
    [
        pytest.param(lambda table: table.to_csv(sep="\t", index_label=False), id="write.table"),
        pytest.param(lambda table: table.to_csv(), id="write.csv"),
        pytest.param(lambda table: table.to_csv(index_label="gene"), id="other header"),
        pytest.param(lambda table: table.reset_index(names="ID").to_csv(), id="row numbers"),
        pytest.param(lambda table: table, id="index"),
        pytest.param(lambda table: table.reset_index(names="gene"), id="other column"),
        pytest.param(lambda table: Result(table.log2fc, table.pvalue, table.pvalue), id="Result"),
    ],
)
def test_sorted_rows_are_joined_by_id(serialize):
    outcome = run_output(serialize(make_sorted_table(create_toy_data().features)))
    assert not outcome.error
    np.testing.assert_array_equal(outcome.value.log2fc, np.arange(400))


@pytest.mark.parametrize("make_data", [create_toy_data, make_numbered_data])
@pytest.mark.parametrize(
    "serialize",
    [
        pytest.param(lambda table: table.to_csv(index=False), id="no IDs"),
        pytest.param(lambda table: table.set_axis(range(1, 401)).to_csv(), id="row numbers"),
        pytest.param(lambda table: table.reset_index(drop=True), id="reset index"),
    ],
)
def test_sorted_rows_without_ids_are_refused(serialize, make_data):
    data = make_data()
    assert (
        "column 'target_id'" in run_output(serialize(make_sorted_table(data.features)), data).error
    )


def test_size_factors_are_joined_by_sample():
    factors = pd.Series(np.arange(1.0, 9), create_toy_data().samples.index, name="size_factor")
    expected = run_output(factors, kind="normalizations").value.log2fc
    actual = run_output(factors[::-1].to_csv(), kind="normalizations")
    np.testing.assert_allclose(actual.value.log2fc, expected)
    assert "column 'sample'" in run_output(factors.to_csv(index=False), kind="normalizations").error


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"covariates": np.ones((3, 1))}, "covariates"),
        ({"counts": np.ones((5, 8))}, "counts"),
        ({"denominator": np.ones(5, bool)}, "denominator"),
        ({"shift": Shift(np.nan, 4)}, "shift"),
    ],
)
def test_invalid_scale_is_a_method_failure(fields, cause):
    assert cause in run_output(Scale(np.ones(8), **fields), kind="normalizations").error


def test_results_for_filtered_features_are_ignored():
    data = create_toy_data()
    table = make_sorted_table(data.features)
    outcome = run_output(table, data.select_features(np.arange(400) < 300))
    np.testing.assert_array_equal(outcome.value.log2fc, np.arange(300))


def test_unread_columns_are_logged(caplog):
    with caplog.at_level(logging.WARNING):
        run_output(make_sorted_table(create_toy_data().features).assign(padj=0.5, SE=1))
    assert "'padj'" in caplog.text
    assert "'SE'" not in caplog.text


@pytest.mark.parametrize("normalization", ["tmm", "anchored", "spike_ratio"])
def test_custom_test_with_df_equals_built_in_test(normalization):
    def run_equivalent(data, design, scale):
        fit = run_voom(data, design, scale)
        return fit.to_frame(data.features).assign(df=fit.df)

    custom = {"tests": {"twin": {"function": run_equivalent, "uses_controls": False}}}
    names = [f"{test}+{normalization}" for test in ("twin", "voom")]
    actual, expected = (
        outcome.value
        for outcome in compute_outcomes(create_toy_data(), names, custom=custom).values()
    )
    pd.testing.assert_frame_equal(pd.DataFrame(actual.columns), pd.DataFrame(expected.columns))
    np.testing.assert_allclose(actual.df[12:], np.broadcast_to(expected.df, 400)[12:])


def test_normalization_without_controls_equals_built_in_normalization():
    def run_equivalent(data, design):
        if len(data.controls):
            raise MethodError("received controls")
        return data.counts.sum(axis=0)

    custom = {"normalizations": {"twin": {"function": run_equivalent, "uses_controls": False}}}
    pd.testing.assert_frame_equal(
        compute_result_table(create_toy_data(), "voom+twin", custom=custom),
        compute_result_table(create_toy_data(), "voom+total"),
    )
