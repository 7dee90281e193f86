"""A custom method can change neither the results of the other methods nor the running process."""

import logging
import os
from textwrap import dedent, indent

import numpy as np
import pandas as pd
import pytest

from spikebench import InputError, analyze
from tests.helpers import compute_outcomes, compute_result_table, create_toy_data, wait_for_exit


def write_normalization(directory, body, preamble="", **settings):
    """Return a `custom` section whose normalization `mine` runs `body`."""
    path = directory / "mine.py"
    path.write_text(
        f"import ctypes, os, subprocess, sys, time\nimport numpy as np\n{preamble}\n"
        f"def mine(data, design, seed):\n{indent(dedent(body), '    ')}\n"
        "    return data.counts.sum(axis=0)\n"
    )
    return {"normalizations": {"mine": {"function": f"{path}:mine", **settings}}}


def analyze_toy_data(methods, conditions=None, **settings):
    data = create_toy_data(replicates=6)
    samples = data.samples.assign(condition=conditions or data.samples["condition"])
    counts = pd.DataFrame(data.counts, data.features, samples.index)
    return analyze(counts, samples, methods, controls=list(data.spike_ins), **settings)


def overwrite_inputs(data, design, scale=None):
    data.counts[:] = data.counts[::-1].copy()
    data.controls.iloc[:, 0] = 7.0
    data.bootstraps[0].counts[:] = 1
    data.is_endogenous[:50] = False
    design.matrix[:, -1] = design.matrix[::-1, -1].copy()
    if scale is None:
        return np.ones(len(data.samples))
    scale.size_factors[0] = 100
    return pd.DataFrame({"log2fc": 0, "pvalue": 1}, data.features)


@pytest.mark.parametrize("function", [overwrite_inputs, f"{__file__}:overwrite_inputs"])
@pytest.mark.parametrize(
    ("kind", "method"), [("normalizations", "voom+mine"), ("tests", "mine+anchored")]
)
def test_function_that_overwrites_its_inputs_does_not_affect_others(function, kind, method):
    others = ["voom+anchored", "sleuth+alr"]
    actual = compute_outcomes(
        create_toy_data(), [method, *others], custom={kind: {"mine": {"function": function}}}
    )
    assert not actual[method].error
    for name, expected in compute_outcomes(create_toy_data(), others).items():
        np.testing.assert_array_equal(actual[name].value.pvalue, expected.value.pvalue)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("ctypes.string_at(0)", "killed by signal 11"),
        ("os.abort()", "killed by signal 6"),
        ("os._exit(0)", "exited with status 0"),
        ("sys.exit(3)", "SystemExit: 3"),
        ("np.ones(2**50)", "MemoryError"),
        ("from spikebench import MethodError; raise MethodError", "MethodError"),
        ("return lambda: 1", "cannot be passed"),
        ("return 'text'", "1 rows"),
    ],
)
def test_function_failure_is_isolated(tmp_path, body, cause):
    custom = write_normalization(tmp_path, body)
    actual = compute_outcomes(create_toy_data(), ["voom+mine", "voom+total"], custom=custom)
    assert cause in actual["voom+mine"].error
    assert actual["voom+total"].value


def test_function_runs_again_after_a_crash(tmp_path):
    marker = tmp_path / "crashed"
    body = f"if not os.path.exists('{marker}'): open('{marker}', 'w'); os.abort()"
    analysis = analyze_toy_data(
        ["voom+mine"],
        list("AAAABBBBCCCC"),
        custom=write_normalization(tmp_path, body),
        contrast=[["condition", "B", "A"], ["condition", "C", "A"]],
    )
    assert list(analysis.failures) == ["B_vs_A/voom+mine"]
    assert list(analysis.results) == ["C_vs_A/voom+mine"]


def test_function_timeout_kills_its_subprocesses(tmp_path):
    body = f"""
        child = subprocess.Popen(['sleep', '20'])
        open('{tmp_path}/pid', 'w').write(str(child.pid))
        child.wait()"""
    custom = write_normalization(tmp_path, body, timeout=1)
    actual = compute_outcomes(create_toy_data(), ["voom+mine"], custom=custom)
    assert "did not finish within 1 s" in actual["voom+mine"].error
    assert wait_for_exit(int((tmp_path / "pid").read_text()))


def test_callable_timeout_is_applied():
    def run_long_loop(data, design):
        return sum(range(10**9))

    custom = {"normalizations": {"spin": {"function": run_long_loop, "timeout": 0.2}}}
    actual = compute_outcomes(create_toy_data(), ["voom+spin"], custom=custom)
    assert "did not finish within 0.2 s" in actual["voom+spin"].error


def test_function_file_does_not_change_process_state(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)
    custom = write_normalization(tmp_path, "pass", preamble=f"os.chdir('{tmp_path}')")
    compute_result_table(create_toy_data(), "voom+mine", custom=custom)
    assert os.path.samefile(".", tmp_path.parent)  # noqa: PTH121


@pytest.mark.parametrize("preamble", ["sys.exit(1)", "os.abort()"])
def test_file_that_exits_on_import_is_refused(tmp_path, preamble):
    with pytest.raises(InputError, match=r"mine\.py:mine: cannot be loaded"):
        analyze_toy_data(["voom+mine"], custom=write_normalization(tmp_path, "pass", preamble))


def test_function_file_logs_its_traceback(tmp_path, caplog):
    with caplog.at_level(logging.WARNING):
        actual = compute_outcomes(
            create_toy_data(), ["voom+mine"], custom=write_normalization(tmp_path, "1 / 0")
        )
    assert "ZeroDivisionError: division by zero (mine.py, line 5)" in actual["voom+mine"].error
    assert 'mine.py", line 5' in caplog.text


def test_normalization_named_relative_is_cached_separately():
    def scale_second_group(data, design):
        return data.counts.sum(axis=0) * np.where(design.second, 0.25, 1)

    custom = {"normalizations": {"relative": scale_second_group, "other": scale_second_group}}
    results = analyze_toy_data(["voom+other", "voom+relative"], custom=custom).results
    pd.testing.assert_frame_equal(results["voom+relative"], results["voom+other"])


def test_functions_with_equal_names_are_cached_separately():
    def compute_factors(data, design):
        return np.where(design.second, 0.5, 1)

    compute_factors.__name__ = "tmm"
    entries = [
        {"test": "voom", "normalization": normalization, "name": f"method{index}"}
        for index, normalization in enumerate(
            [
                compute_factors,
                "tmm",
                lambda data, design: design.second + 1,
                lambda data, design: [1] * 8,
            ]
        )
    ]
    together = compute_outcomes(create_toy_data(), entries)
    for entry in entries:
        expected = compute_result_table(create_toy_data(), entry)["log2fc"]
        np.testing.assert_array_equal(together[entry["name"]].value.log2fc, expected)


@pytest.mark.parametrize("normalization", ["ideges", "mode", "iqlr", "mine"])
def test_contrast_results_equal_separate_analyses(normalization):
    def scale_second_group(data, design):
        return data.counts.sum(axis=0) * np.where(design.second, 2, 1)

    contrasts = [["condition", "B", "A"], ["condition", "C", "A"]]
    together, alone = (
        analyze_toy_data(
            [f"voom+{normalization}"],
            list("AAABBBCCCCCC"),
            custom={"normalizations": {"mine": scale_second_group}},
            contrast=selected,
        ).contrasts["C_vs_A"]
        for selected in (contrasts, contrasts[1:])
    )
    pd.testing.assert_frame_equal(together.size_factors, alone.size_factors)
    pd.testing.assert_frame_equal(
        *(analysis.results[f"voom+{normalization}"] for analysis in (together, alone))
    )


def test_options_with_equal_reprs_are_cached_separately():
    def sum_features(data, design, features):
        return data.counts[data.features.isin(features)].sum(axis=0)

    features = create_toy_data().features
    entries = [
        {"test": "voom", "normalization": sum_features, "name": name, "options": options}
        for name, middle in {"first": features[100:200], "second": features[200:300]}.items()
        for options in [{"features": features[:20].append([middle, features[-20:]])}]
    ]
    actual = compute_outcomes(create_toy_data(), entries)["second"].value.log2fc
    np.testing.assert_array_equal(
        actual, compute_result_table(create_toy_data(), entries[1])["log2fc"]
    )


def test_callable_does_not_change_numpy_error_state():
    def raise_on_float_errors(data, design):
        np.seterr(all="raise")
        return data.counts.sum(axis=0)

    with np.errstate():
        expected = np.geterr()
        compute_result_table(
            create_toy_data(), {"test": "voom", "normalization": raise_on_float_errors}
        )
        assert np.geterr() == expected
