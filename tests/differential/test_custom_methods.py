"""Custom methods, registered in each way, against their built-in equivalents."""

import logging

import numpy as np
import pandas as pd
import pytest

import spikebench
from spikebench import InputError, Scale, Shift, analyze, benchmark
from spikebench.differential.voom import run_voom
from spikebench.methods import loading
from tests.helpers import compute_outcomes, compute_result_table, create_toy_data

TWINS = """
import sys
import numpy as np, pandas as pd
from spikebench import Bootstraps, CountData, Design, Scale
from spikebench.differential.sleuth import run_sleuth

def poisson(data, design):
    return data.rounded_counts[data.control_rows].sum(axis=0) / data.controls.sum()

def wald(data, design, scale):
    return run_sleuth(data, design, scale)["wald"].to_frame(data.features)

if __name__ == "__main__":
    *paths, out = sys.argv[2:]
    tables = [pd.read_csv(path, sep="\\t", index_col=0) for path in paths]
    if sys.argv[1] == "poisson":
        counts, amounts = tables
        factors = counts.loc[amounts.index].sum() / amounts.sum()
        factors.rename("size_factor").to_csv(out, index_label="sample")
    else:
        counts, lengths, replicates, matrix, factors = tables
        each = [replicates.filter(regex=f"^{name}:").to_numpy("float32") for name in counts]
        bootstraps = tuple(Bootstraps(one, None) for one in each)
        data = CountData(
            counts.index, matrix, counts.to_numpy(), None, lengths.to_numpy(), None, bootstraps
        )
        second = matrix["tested"].to_numpy() == 1
        design = Design(matrix.to_numpy(), ~second, second)
        wald(data, design, Scale(factors["size_factor"].to_numpy())).to_csv(out, index=False)
"""
SMALL = {
    "progress": False,
    "reference": {"transcripts": 600},
    "defaults": {"engine": "counts"},
    "studies": {"one": {}},
}


@pytest.fixture(params=["callable", "file", "command", "plug-in"])
def custom(request, tmp_path, monkeypatch):
    (path := tmp_path / "tiny_twins.py").write_text(TWINS)
    if request.param == "plug-in":
        (metadata_directory := tmp_path / "tiny_twins-1.dist-info").mkdir()
        (metadata_directory / "METADATA").write_text(
            "Metadata-Version: 2.1\nName: tiny-twins\nVersion: 1\n"
        )
        (metadata_directory / "entry_points.txt").write_text(
            "[spikebench.methods]\nwald = tiny_twins:wald\npoisson = tiny_twins:poisson\n"
        )
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(loading, "_find_plug_ins", loading._find_plug_ins.__wrapped__)
        return {}
    exec(TWINS, names := {"__name__": "twins"})
    inputs = {
        "poisson": "{counts} {controls}",
        "wald": "{estimates} {lengths} {bootstraps} {design} {size_factors}",
    }
    entered = {
        name: {
            "callable": names[name],
            "file": {"function": f"{path}:{name}"},
            "command": {"command": f"{{python}} {path} {name} {files} {{out}}"},
        }[request.param]
        for name, files in inputs.items()
    }
    return {"tests": {"wald": entered["wald"]}, "normalizations": {"poisson": entered["poisson"]}}


def test_custom_sleuth_matches_built_in_method(custom):
    expected, actual = (
        compute_result_table(create_toy_data(), name, custom=custom)
        for name in ("sleuth+spike_poisson", "wald+poisson")
    )
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-5)


def test_normalization_can_return_shift_error_and_covariates():
    def add_shift_error(data, design, se=0.5):
        return Scale(data.counts.sum(axis=0), shift=Shift(se, 6))

    def add_covariate(data, design):
        return pd.DataFrame(
            {"size_factor": data.counts.sum(axis=0), "covariate_1": data.samples["batch"] == "x"}
        )

    def sum_counts(data, design):
        return data.counts.sum(axis=0)

    data = create_toy_data()
    plain, widened, adjusted = (
        compute_result_table(data, {"test": "voom", "normalization": function})
        for function in (sum_counts, add_shift_error, add_covariate)
    )
    assert widened["se"].to_numpy() == pytest.approx(np.hypot(plain["se"], 0.5))
    with_batch = compute_result_table(
        data, {"test": "voom", "normalization": sum_counts}, formula="~batch + condition"
    )
    pd.testing.assert_frame_equal(adjusted, with_batch)


def test_options_can_be_swept_and_a_seed_is_supplied():
    calls = []

    def compute_power(data, design, seed, power=1):
        calls.append((seed, power))
        return data.counts.sum(axis=0) ** power

    actual = benchmark(
        **SMALL,
        methods=[{"test": "voom", "normalization": compute_power, "sweep": {"power": [0, 2]}}],
    )
    assert list(actual.summary["method"].unique()) == [
        "voom+compute_power[power=0]",
        "voom+compute_power[power=2]",
    ]
    assert calls == [(actual.experiments["seed"][0], power) for power in (0, 2)]
    with pytest.raises(InputError, match="unknown option 'powr'; did you mean 'power'"):
        benchmark(
            **SMALL,
            methods=[{"test": "voom", "normalization": compute_power, "options": {"powr": 2}}],
        )


def test_custom_error_is_logged_and_counted(caplog):
    def fail_on_odd_seed(data, design, seed):
        return {}["no such key"] if seed % 2 else data.counts.sum(axis=0)

    config = SMALL | {
        "studies": {"one": {"experiments": 8}},
        "custom": {"normalizations": {"fussy": fail_on_odd_seed}},
    }
    with caplog.at_level(logging.WARNING):
        actual = benchmark(**config, methods=["voom+fussy"])
    assert "KeyError: 'no such key' (test_" in actual.failures["voom+fussy"]
    assert "Traceback" in caplog.text
    odd = (actual.experiments["seed"] % 2).sum()
    assert actual.summary[["experiments", "failed"]].iloc[0].tolist() == [8 - odd, odd]


def test_internal_error_is_raised(monkeypatch):
    monkeypatch.setattr("spikebench.normalize.library_size.center_factors", None)
    with pytest.raises(TypeError):
        compute_outcomes(create_toy_data(), ["voom+total"])


def test_analyze_takes_a_callable():
    def subtract_log_means(data, design, scale):
        logs = np.log2(data.counts / scale.size_factors + 1)
        change = logs[:, design.second].mean(axis=1) - logs[:, design.first].mean(axis=1)
        return pd.DataFrame({"log2fc": change, "pvalue": 0.5})

    data = create_toy_data()
    (table,) = analyze(
        pd.DataFrame(data.counts, data.features, data.samples.index),
        data.samples,
        subtract_log_means,
    ).results.values()
    assert table["log2fc"][-80:].median() > 1


def test_r_example_reads_bootstraps(rscript):
    rscript("1")
    command = (
        "Rscript {examples}/bootstrap_t.R {estimates} {bootstraps} {design} {size_factors} {out}"
    )
    actual = compute_result_table(
        create_toy_data(), "mine+alr", custom={"tests": {"mine": {"command": command}}}
    )
    assert actual["log2fc"][-80:].median() == pytest.approx(np.log2(3), abs=0.2)
    assert (actual["pvalue"][12:300] < 0.05).mean() < 0.1 < (actual["pvalue"][-80:] < 0.05).mean()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: spikebench.simulate_counts(bootstraps=5), "'bootstraps' acts only after"),
        (lambda: benchmark(), "the kallisto engine needs the workflow"),
        (lambda: benchmark(**SMALL, methods=[{"test": "voom", "name": "Shift"}]), "another table"),
        (
            lambda: benchmark(**SMALL, methods=[lambda data: 1]),
            r"must take \(data, design, scale\)",
        ),
    ],
)
def test_invalid_arguments_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def sum_controls(data, design):
    return data.control_counts.sum(axis=0)


def test_declarations_reach_the_runs_table():
    declared = {"function": sum_controls, "uses_controls": True, "description": "the total"}
    custom = {"normalizations": {"declared": declared, "undeclared": sum_controls}}
    runs = benchmark(
        **SMALL, custom=custom, methods=["voom+declared", "voom+undeclared", "voom+tmm"]
    ).runs
    assert runs["uses_controls"].tolist() == [True, None, False]
    assert runs["normalization_description"].tolist() == ["the total", "", ""]


def test_method_that_uses_controls_needs_them_and_has_a_shift():
    def rescale(data, design, scale):
        return run_voom(data, design, Scale(sum_controls(data, design)))

    data = create_toy_data()
    counts = pd.DataFrame(data.counts, data.features, data.samples.index)
    custom = {
        "normalizations": {"spikes": {"function": sum_controls, "uses_controls": True}},
        "tests": {"rescale": {"function": rescale, "uses_controls": True}},
    }
    methods = ["voom+spikes", "rescale+tmm", "voom+tmm"]
    analysis = analyze(counts, data.samples, methods, custom=custom, controls=list(data.spike_ins))
    assert list(analysis.shift.index) == methods[:2]
    with pytest.raises(InputError, match=r"voom\+spikes needs controls"):
        analyze(counts, data.samples, methods, custom=custom)
