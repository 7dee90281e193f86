"""Render a report as one HTML file that needs no other file and no network."""

import gzip
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from spikebench.io.files import write_text
from spikebench.report import page_data
from spikebench.report.figures.specs import RenderedFigure, save_figures
from spikebench.report.provenance import CONFIG_FILE, Provenance
from spikebench.report.text import formatting, methods_paragraph
from spikebench.report.text.checks import describe_controls
from spikebench.report.text.citations import list_references
from spikebench.report.text.findings import Findings
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.summary import METHOD_COLUMNS, SIGNED_MEASURES
from spikebench.score.sweep_labels import parse_swept_keys

MAX_TABLE_ROWS = 5000
MAX_UNCOMPRESSED_BYTES = 300_000
"""A larger download is embedded with gzip."""
MEDIA_TYPES = {"png": "image/png", "pdf": "application/pdf", "gz": "application/gzip"}
ACCURACY_COLUMNS = ["null_p_below_0.05", "bias", "rmse", "coverage", "partial_auc"]


def write_page(
    page: str, figures: Sequence[RenderedFigure], provenance: Provenance, directory: Path
) -> None:
    """Write `page` as report.html, with its `figures` and the resolved config, to `directory`."""
    save_figures(figures, directory)
    write_text(page, directory / "report.html")
    write_text(provenance.format_config(), directory / CONFIG_FILE)


def render_page(template: str, title: str, provenance: Provenance, **context: Any) -> str:
    """Render a `template` that extends base.html."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": formatting.format_cell, "heading": formatting.format_heading}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {
        "level": FDR_THRESHOLD,
        "max_rows": MAX_TABLE_ROWS,
        "encode_download": _encode_download,
    }
    config = provenance.format_config(hide_directories=True)
    return environment.get_template(template).render(
        title=title, provenance=provenance, config=config, today=date.today(), **context
    )


def _encode_download(name: str, content: bytes) -> tuple[str, str]:
    """Return a download's file name and its data URL."""
    if len(content) > MAX_UNCOMPRESSED_BYTES and name.endswith(".tsv"):
        name, content = f"{name}.gz", gzip.compress(content, 3)
    media_type = MEDIA_TYPES.get(name.rpartition(".")[2], "text/plain")
    return name, f"data:{media_type};base64,{b64encode(content).decode()}"


def render_report(
    findings: Findings, figures: Sequence[RenderedFigure], provenance: Provenance
) -> str:
    """Render the page of a benchmark or an analysis."""
    figures_by_section = defaultdict(list)
    for figure in figures:
        figures_by_section[figure.spec.section].append(figure)
    max_rows = page_data.MAX_FEATURE_ROWS // max(len(findings.tables.get("calls", ())), 1)
    return render_page(
        "page.html",
        findings.title,
        provenance,
        findings=findings,
        figures=figures_by_section,
        describe_controls=describe_controls,
        format_methods_paragraph=methods_paragraph.format_methods_paragraph,
        list_references=list_references,
        encode_features=partial(page_data.encode_features, max_rows=max_rows),
        **(_build_benchmark_context(findings) if findings.studies else {}),
    )


def _build_benchmark_context(findings: Findings) -> dict[str, Any]:
    tables, runs = findings.tables, findings.tables["runs"]
    times = runs.groupby("method", sort=False)["seconds"]
    seeds = tables["experiments"].drop_duplicates(["study", "seed"])
    glossary = {}
    for row in runs.drop_duplicates("method").itertuples():
        test = methods_paragraph.describe_test(row.test, row.test_description)
        source = methods_paragraph.describe_normalization(
            row.normalization, row.normalization_description, "spike-ins"
        )
        glossary[0, row.test] = f"Changes are tested with {test}."
        glossary[1, row.normalization] = f"Size factors come from {source}."
    keys = chain(*map(parse_swept_keys, tables["experiments"]["setting"].unique()))
    context = {
        "glossary": [(name, text) for (_, name), text in sorted(glossary.items())],
        "setting_names": {key: formatting.format_setting_name(key) for key in sorted(keys)},
        "times": times.agg(runs="size", mean_seconds="mean", total_seconds="sum").reset_index(),
        "seeds": seeds[["study", "experiment", "seed"]].astype(str),
        "differences": "differences" in tables
        and page_data.encode_differences(tables["differences"]),
    }
    return context | (_tabulate_scores(findings) if findings.answer else {})


def _tabulate_scores(findings: Findings) -> dict[str, Any]:
    scores = findings.scores.merge(findings.tables["accuracy"][METHOD_COLUMNS + ACCURACY_COLUMNS])
    scores["setting"] = scores["setting"].map(formatting.format_setting)
    for measure in SIGNED_MEASURES:
        scores[measure] = formatting.format_intervals(scores, measure)
    scores = scores.drop(columns=[name for name in ("setting", "failed") if not scores[name].any()])
    labels = ["method", "study", "setting"]
    columns = [*labels, *SIGNED_MEASURES, "verdict", "calls", "experiments", "failed"]
    return {"scores": scores.filter(columns), "accuracy": scores.filter(labels + ACCURACY_COLUMNS)}
