"""Write the figures, the page and the text files of a report."""

from pathlib import Path

from spikebench.io.files import write_text
from spikebench.io.output_directory import OutputDirectory
from spikebench.report.figures.catalog import list_figures, render_figures
from spikebench.report.figures.plan import list_plan_figures
from spikebench.report.page import render_page, render_report, write_page
from spikebench.report.provenance import Provenance
from spikebench.report.text.findings import Findings
from spikebench.report.text.plan import format_advice, tabulate_plan
from spikebench.report.text.terminal import format_summary
from spikebench.score.plan_recommendation import Plan
from spikebench.score.tables import Tables


def write_report(tables: Tables, provenance: Provenance, output: OutputDirectory) -> None:
    """Stage a benchmark's page, figures, resolved config and terminal summary."""
    findings = Findings.from_tables(tables)
    figures = render_figures(list_figures(findings.tables), for_publication=True)
    write_page(render_report(findings, figures, provenance), figures, provenance, output.staging)
    locations = f"Report:  {output.path / 'report.html'}\nFigures: {output.path / 'figures'}"
    write_text(f"{format_summary(findings)}\n\n{locations}\n", output.staging / "summary.txt")


def write_plan(plan: Plan, assumptions: list[str], provenance: Provenance, directory: Path) -> None:
    """Write a plan's page, resolved config and figures."""
    figures = render_figures(list_plan_figures(plan))
    page = render_page(
        "plan.html",
        f"Plan for {plan.goals.fold_change:g}-fold changes and a {plan.goals.shift:g}-fold shift",
        provenance,
        advice=format_advice(plan),
        assumptions=assumptions,
        designs=tabulate_plan(plan),
        figures=figures,
    )
    write_page(page, figures, provenance, directory)
