"""The text and figures of `benchmark`, on studies whose correct reading is known."""

import pytest

from spikebench import InputError, benchmark
from spikebench.report.text.findings import Findings
from spikebench.report.text.terminal import format_summary
from tests.helpers import read

METHODS = ["voom+tmm", "voom+anchored", "voom+oracle"]
STEADY = {"tested_changed_fraction": 0.1, "total_rna_change": [0.9, 1.1]}


def run_studies(studies, methods=METHODS, **config):
    defaults = {"engine": "counts", "experiments": 4, "dispersion_scale": 0.3}
    config |= {"reference": {"transcripts": 1500}, "defaults": defaults, "methods": methods}
    return benchmark(progress=False, studies=studies, **config)


def get_findings(result):
    return Findings.from_tables(result._tables)


def get_summary(result):
    return " ".join(format_summary(get_findings(result)).split())


@pytest.fixture(scope="module")
def result():
    return run_studies(
        {
            "rise": {"tested_changed_fraction": 0.7, "up_fraction": 0.9},
            "unequal": STEADY | {"spike_ins": {"dosing_bias": 2}},
            "once": {"experiments": 1},
            "other": STEADY | {"methods": ["voom+alr", "voom+anchored"], "experiments": 2},
        }
    )


def test_answer_separates_cases_and_sets_of_methods(result):
    answer = get_findings(result).answer
    assert answer.headline.startswith("Over rise: voom+anchored has the highest sensitivity")
    assert [case.rpartition(" ")[2] for case in answer.cases] == ["(other)", "(rise)", "(unequal)"]
    _, shifted, unequal = answer.cases.values()
    assert shifted[0].startswith("Without spike-ins: No method is shown to control the FDR")
    assert shifted[1].startswith("With spike-ins: voom+anchored has the highest sensitivity")
    assert unequal[1].startswith("With spike-ins: No method is shown to control the FDR")
    assert "no verdicts in once" in get_summary(result)
    assert answer.by_study.set_index("study").loc["once", "methods that fail"] == "no verdicts"


def test_plot_figure_draws_chosen_methods_with_real_text(result, tmp_path):
    figure = result.plot_figure("size_factor_error", methods=["voom+tmm", "voom+alr"])
    assert figure.get_figwidth() == 7.2
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["tmm", "alr"]
    biases = result.scale_errors.query("study == 'rise' and normalization == 'tmm'")["bias"]
    assert figure.axes[0].lines[1].get_xdata() == pytest.approx([biases.mean()])
    figure.savefig(tmp_path / "figure.svg")
    assert ">95% interval</text>" in (tmp_path / "figure.svg").read_text()
    figure.savefig(tmp_path / "figure.pdf")
    assert b"/CIDFontType2" in (tmp_path / "figure.pdf").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["overveiw"], "choose overview, "), (["overview", ["voom+tm"]], r"'voom\+tm' was not run")],
)
def test_plot_figure_rejects_unknown_names(result, arguments, message):
    with pytest.raises(InputError, match=message):
        result.plot_figure(*arguments)


def test_depth_sweep_has_one_sensitivity_in_report_table_and_figure(tmp_path):
    result = run_studies({"deep": {"sweep": {"depth": [10_000, 1_000_000]}}}, ["voom+anchored"])
    expected = result.planning["sensitivity"].tolist()
    assert expected[0] < expected[1]
    assert result.plot_figure("sweep_deep").axes[1].lines[0].get_ydata().tolist() == expected
    assert get_findings(result).scores["signed_sensitivity"].tolist() == expected
    result.write_report(tmp_path)
    assert "a filtered change as missed" in (tmp_path / "report.html").read_text()
    assert len(read(tmp_path / "scores.tsv")) == len(result.scores)
    names = {path.name for path in tmp_path.glob("figures/sweep_deep.*")}
    assert names == {f"sweep_deep.{extension}" for extension in ("png", "pdf", "svg", "tsv")}


def test_undeclared_custom_method_has_no_stated_requirement():
    def sum_controls(data, design):
        return data.control_counts.sum(axis=0)

    specs = {"plain": sum_controls, "declared": {"function": sum_controls, "uses_controls": True}}
    methods = ["voom+plain", "voom+declared"]
    result = run_studies({"rise": {"global_shift": 2}}, methods, custom={"normalizations": specs})
    ((declared, plain),) = get_findings(result).answer.cases.values()
    assert declared.startswith("With spike-ins: voom+declared")
    assert plain.startswith("Custom methods: voom+plain")
    assert "spike-in" not in plain


def test_single_experiment_gives_no_recommendation():
    text = get_summary(run_studies({"once": {"experiments": 1}}))
    assert text.startswith("One experiment gives no verdict")
    assert "highest sensitivity" not in text


@pytest.mark.parametrize(
    ("methods", "expected"),
    [
        (["voom+alr"], "No method gave a result at spike-in fraction = 1e-09"),
        (["voom+alr", "voom+tmm"], "The means of voom+alr cover only the experiments that gave"),
    ],
)
def test_sweep_text_names_settings_without_results(methods, expected):
    study = {"experiments": 2, "sweep": {"spike_ins.fraction": [1e-9, 0.01]}}
    text = get_summary(run_studies({"swept": study}, methods))
    assert "The sweep has 2 settings of spike-in fraction" in text
    assert expected in text
