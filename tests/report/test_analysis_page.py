"""An analysis's methods paragraph, spike-in check and resolved config."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args, get_origin

import numpy as np
import pandas as pd
import pytest

import spikebench
from spikebench.cli import main
from spikebench.core.spike_in_sets import ERCC
from spikebench.methods.catalog import NORMALIZATIONS, TESTS
from spikebench.methods.selection import Method
from spikebench.report.provenance import describe_run
from spikebench.report.text.citations import list_references
from spikebench.report.text.methods_paragraph import format_methods_paragraph
from spikebench.score.analysis_record import record_method
from spikebench.score.tables import Tables


@pytest.fixture(scope="module")
def tables():
    experiment = spikebench.simulate_counts(4, {"transcripts": 600}, depth=10**7, replicates=4)
    return experiment.transcripts[experiment.samples.index], experiment.samples[["condition"]]


def get_paragraph(counts, samples, methods="voom", **settings):
    analysis = spikebench.analyze(counts, samples, methods, **settings)
    provenance = describe_run({"datasets": {"data": analysis.dataset.model_dump(mode="json")}})
    return format_methods_paragraph(analysis.diagnostics, provenance, "")


def test_paragraph_changes_with_each_data_setting(tables):
    counts, samples = tables
    samples = samples.assign(batch=["x", "y"] * 4)
    failed = counts.assign(B2=counts["B2"].mask(counts.index.str.startswith("ERCC"), 0))
    genes = list(counts[:-92].sum(axis=1).nlargest(6).index)
    variants = [
        *({}, {"design": "~batch + condition"}, {"contrast": ["condition", "A", "B"]}),
        *({"fold_threshold": 1.5}, {"min_count": 6}, {"min_share": 0.501}, {"spike_ins": "none"}),
        *({"controls": genes[:5]}, {"controls": genes[1:]}, {"controls": "stable"}),
        {"spike_ins": "ERCC-000"},
    ]
    paragraphs = [get_paragraph(counts, samples, **settings) for settings in variants]
    for doses in ([1, 2] * 4, [1, 3] * 4):
        paragraphs.append(get_paragraph(counts, samples.assign(spike_in_amount=doses)))
    paragraphs.append(get_paragraph(failed, samples))
    assert len(set(paragraphs)) == len(paragraphs)
    assert "The controls failed in B2" in paragraphs[-1]
    assert re.search(r"The controls were 4\d ERCC spike-ins", paragraphs[0])


@pytest.mark.parametrize("spec", [*NORMALIZATIONS.values(), *TESTS.values()], ids=lambda s: s.name)
def test_method_citations_have_references(spec):
    assert len(list_references(spec.description)) == len(re.findall(r" \d{4}\)", spec.description))


def list_option_values(step):
    """List each option with a value other than its default."""
    for name in step.function.options:
        parameter = step.function.parameters[name]
        default = step.options.get(name, parameter.default)
        if get_origin(parameter.annotation) is Literal:
            yield name, next(value for value in get_args(parameter.annotation) if value != default)
        elif isinstance(default, bool):
            yield name, not default
        elif isinstance(default, int | float):
            yield name, default + 1 if type(default) is int else 0.9 * default or 0.5


def test_paragraph_changes_with_each_method_and_option(tables):
    """The record depends on a method's steps, so one real run's scale serves all of them."""
    analysis = spikebench.analyze(*tables, "voom+tmm")
    provenance = describe_run({"datasets": {"data": analysis.dataset.model_dump(mode="json")}})
    ((_, scale, _),) = analysis.runs[0].iterate_successes()

    def describe(method, seed=1):
        records = pd.DataFrame([record_method(method, scale, seed)])
        recorded = Tables(analysis.diagnostics | {"method_records": records})
        return format_methods_paragraph(recorded, provenance, "")

    methods = [Method("m", test, NORMALIZATIONS["clr"], {}) for test in TESTS.values()]
    methods += [
        Method("m", TESTS["edger"], spec, {})
        for spec in NORMALIZATIONS.values()
        if spec.name != "clr"
    ]
    paragraphs = []
    for method in methods:
        step = method.test_step if method.normalization.name == "clr" else method.normalization_step
        variants = [replace(method, options=dict([option])) for option in list_option_values(step)]
        paragraphs += map(describe, [method, *variants])
        if method.tool.name in ("aldex2", "aldex3", "swish"):
            paragraphs.append(describe(method, seed=2))
        is_adjusted = "P-values were adjusted" in describe(method)
        assert is_adjusted == (method.test.name != "aldex2_overlap")
    assert len(set(paragraphs)) == len(paragraphs) > len(methods) + 20


def test_dose_response_and_mix_ratios_recover_known_values(tables):
    counts, samples = tables
    samples = samples.assign(mix=[1] * 4 + [2] * 4)
    amounts = ERCC.table[samples["mix"].astype(str)].set_axis(samples.index, axis=1)
    diagnostics = spikebench.analyze(
        pd.concat([counts[:-92], (2000 * amounts).round()]), samples
    ).diagnostics
    expected = np.tile([1, 1, 1 / 2000], (8, 1))
    response = diagnostics["dose_response"][["slope", "r_squared", "detection_limit"]]
    assert response.to_numpy() == pytest.approx(expected, rel=0.01)
    ratios = diagnostics["mix_ratios"]
    assert set(ratios["expected_log2_ratio"].round(1)) == {-2, 0, 0.6, 1}
    assert list(ratios["observed_log2_ratio"]) == pytest.approx(
        list(ratios["expected_log2_ratio"]), abs=0.05
    )


def test_moved_project_repeats_analysis_with_other_samples(tables, tmp_path, monkeypatch):
    counts, samples = tables
    (project := tmp_path / "private project").mkdir()
    monkeypatch.chdir(project)
    counts.to_csv("counts.csv")
    samples.to_csv("samples.csv")
    assert (
        main(["analyze", "--samples=samples.csv", f"--counts={project}/counts.csv", "--out=a/b"])
        == 0
    )
    for name in ("report.html", "resolved_config.yaml"):
        assert "private" not in Path("a/b", name).read_text()
    monkeypatch.chdir(tmp_path)
    shutil.move(project, "moved")
    samples.drop("A1").to_csv("other.csv")
    line = "analyze --config moved/a/b/resolved_config.yaml --samples other.csv --out again"
    assert main(line.split()) == 0
    assert Path("again/methods.txt").read_text().startswith("Counts of 7 samples")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on PATH")
def test_analysis_pdf_keeps_negative_ticks_and_non_latin_names(tables, tmp_path, caplog):
    counts, samples = tables
    spikebench.analyze(counts.rename(columns={"A1": "ΔA"}), samples.rename({"A1": "ΔA"})).write(
        tmp_path
    )
    for name, pattern in (("ma", r"-\d"), ("pca", "[Δ∆]A")):
        text = subprocess.check_output(
            ["pdftotext", tmp_path / f"figures/{name}.pdf", "-"], text=True
        )
        assert re.search(pattern, text)
        assert "?" not in text
    assert "findfont" not in caplog.text


def test_page_config_hides_directories_outside_the_project(tmp_path):
    path = Path("/data/private study/counts.tsv")
    provenance = describe_run(
        {"counts": str(path)},
        remarks=[f"It was run as: x --counts '{path}'"],
        checksums={path: "0"},
        directory=tmp_path,
    )
    assert str(path) in provenance.format_config()
    assert "private" not in provenance.format_config(hide_directories=True)
