"""Format the summary that a run prints last."""

from collections.abc import Iterator

import pandas as pd

from spikebench.report.text import formatting
from spikebench.report.text.findings import Findings
from spikebench.report.text.formatting import format_percent, join_names, wrap_text
from spikebench.report.text.studies import StudyFindings
from spikebench.score.calls import FDR_THRESHOLD

MAX_STUDY_COUNT = 5
"""More studies are summarized in one table."""


def format_summary(findings: Findings) -> str:
    """Format the answer, each dataset's verdict and each method's error."""
    blocks = list(_format_benchmark(findings))
    for dataset in findings.datasets:
        for contrast in dataset.contrasts:
            title = ", ".join(filter(None, (dataset.name, contrast.description)))
            calls = contrast.calls if len(contrast.calls) > 1 else None
            blocks.append(f"{title}\n{_format_block(' '.join(contrast.verdict), calls)}")
        blocks += [wrap_text(f"Warning: {warning}") for warning in dataset.warnings]
        blocks += map(wrap_text, dataset.remarks)
    blocks += map(_format_study, findings.resampled)
    failures = findings.failures.itertuples()
    blocks += [f"FAILED: {row.method} on {row.input}: {row.cause}" for row in failures]
    return "\n\n".join(blocks)


def _format_benchmark(findings: Findings) -> Iterator[str]:
    if answer := findings.answer:
        yield wrap_text(answer.headline)
        for case, paragraphs in answer.cases.items():
            yield "\n".join(map(wrap_text, [f"{case}:", *(f"- {text}" for text in paragraphs)]))
        if len(findings.studies) > MAX_STUDY_COUNT:
            yield _format_block(
                "Each study's best methods, and their sensitivity:", answer.by_study
            )
            return
        if len(scores := findings.scores.query("setting == ''")):
            yield _format_score_matrix(scores)
        counts = scores.groupby("study", sort=False)["experiments"].max()
        if answer.cases and len(names := counts.index[counts == 1]):
            yield wrap_text(f"With one experiment, there are no verdicts in {join_names(names)}.")
    for study in findings.studies:
        if study.is_swept or study.table.empty:
            yield _format_study(study)


def _format_study(study: StudyFindings) -> str:
    table = study.table.drop(columns="highest FDR at", errors="ignore")
    return _format_block(" ".join([f"{study.name}:", *study.sentences]), table)


def _format_score_matrix(scores: pd.DataFrame) -> str:
    marks = scores["verdict"].map({"holds": " ", "undecided": "?", "fails": "!"})
    sensitivities = scores["signed_sensitivity"].map(format_percent).str.rjust(4)
    cells = "  " + scores["signed_fdr"].map(format_percent) + marks + "/" + sensitivities
    table = scores.assign(cell=cells).pivot_table("cell", "method", "study", "first", sort=False)
    return (
        f"FDR / sensitivity at q < {FDR_THRESHOLD}. The FDR fails at '!', is undecided at '?', and "
        f"otherwise holds.\n{table.fillna('').rename_axis(index=None, columns=None).to_string()}"
    )


def _format_block(text: str, table: pd.DataFrame | None) -> str:
    if table is None or table.empty:
        return wrap_text(text)
    cells = table.map(formatting.format_cell).rename(columns=formatting.format_heading)
    return f"{wrap_text(text)}\n{cells.to_string(index=False)}"
