"""Analyze real data, from estimates to tables and a report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from spikebench.config.base import validate_section
from spikebench.config.datasets import Dataset
from spikebench.config.methods import Custom
from spikebench.core.estimates import Estimates
from spikebench.datasets.comparisons import build_comparisons
from spikebench.io.digests import hash_path
from spikebench.io.files import write_text
from spikebench.io.output_directory import open_output_directory
from spikebench.methods.runner import Run, run_methods
from spikebench.methods.selection import MethodList
from spikebench.pipelines import resolved_config
from spikebench.report.figures.renderer import render_tables
from spikebench.report.figures.specs import RenderedFigure
from spikebench.report.provenance import CONFIG_FILE, Provenance, describe_run
from spikebench.report.text.citations import list_references
from spikebench.report.text.datasets import UNNAMED
from spikebench.report.text.findings import Findings
from spikebench.report.text.formatting import format_figure_name
from spikebench.report.text.methods_paragraph import format_methods_paragraph
from spikebench.report.text.terminal import format_summary
from spikebench.score import result_tables
from spikebench.score.datasets import describe_contrasts
from spikebench.score.shift import tabulate_shift
from spikebench.score.tables import Tables, concatenate_parts, label_parts

DEFAULT_TEST = "voom"
COMMAND = "analyze"
REPORT_FILE, METHODS_FILE = "report.html", "methods.txt"


@dataclass(frozen=True, repr=False)
class Analysis:
    """The results of every method on every contrast of one dataset."""

    runs: list[Run]
    """The run of each contrast."""
    dataset: Dataset
    custom: Custom
    estimates: Sequence[Estimates]
    """The unfiltered input."""
    read_qc: pd.DataFrame | None = None
    """The table read_qc.tsv, for FASTQ input."""

    @property
    def contrasts(self) -> dict[str, Analysis]:
        """The analysis of each contrast alone, by its name, such as `B_vs_A`."""
        return {run.comparison.design.name: replace(self, runs=[run]) for run in self.runs}

    @cached_property
    def results(self) -> dict[str, pd.DataFrame]:
        """Each method's table, indexed by `target_id`."""
        tables = {
            self._format_key(run, method.name): result_tables.tabulate_method_result(
                run.comparison, scale, result
            )
            for run in self.runs
            for method, scale, result in run.iterate_successes()
        }
        return {key: table.set_index("target_id") for key, table in tables.items()}

    @property
    def failures(self) -> dict[str, str]:
        """The error message of each method that failed."""
        return {
            self._format_key(run, name): outcome.error
            for run in self.runs
            for name, outcome in run.results.items()
            if outcome.error
        }

    @property
    def shift(self) -> pd.DataFrame:
        """The typical feature's change per cell, indexed by method."""
        tables = ((run, tabulate_shift(run).set_index("method")) for run in self.runs)
        return pd.concat(
            table.rename(index=partial(self._format_key, run)) for run, table in tables
        )

    @property
    def size_factors(self) -> pd.DataFrame:
        """Samples x normalizations, at geometric mean 1."""
        return result_tables.tabulate_size_factors(self.runs[0])

    @cached_property
    def diagnostics(self) -> Tables:
        """The tables behind the report: `overview`, `samples`, `controls`, `flips` and others."""
        tables = self.findings.tables.items()
        return Tables(
            {name: table.assign(dataset=resolved_config.DATASET_NAME) for name, table in tables}
        )

    @property
    def verdict(self) -> str:
        """The summary that `spikebench analyze` prints."""
        return format_summary(self.findings)

    def write(self, folder: Path | str) -> str:
        """Write the files of `spikebench analyze` and a copy of the input. Return the verdict."""
        folder = Path(folder).expanduser()
        copies = [resolved_config.COPIED_COUNTS, resolved_config.COPIED_SAMPLES]
        planned_names = list_output_names(list(self.contrasts), self.runs[0].results)
        with open_output_directory(folder, COMMAND, [*planned_names, *copies]) as output:
            result_tables.write_results(self.runs, output.staging)
            samples = self.runs[0].comparison.data.samples
            dataset = resolved_config.copy_inputs(self.estimates, samples, self.dataset, output)
            remarks = ["Written by spikebench.analyze, in Python."]
            if callable_names := resolved_config.list_callable_methods(self.runs[0].methods):
                remarks.append(
                    f"To run it, name the files of {', '.join(callable_names)} under `custom`."
                )
            staged = {folder.resolve() / name: output.staging / name for name in copies}
            checksums = {
                path.absolute(): hash_path(staged.get(path, path)) for path in dataset.files
            }
            provenance = replace(self, dataset=dataset).build_provenance(folder, remarks, checksums)
            self.write_report(output.staging, provenance, render_tables(self.findings.tables))
        return self.verdict

    def build_provenance(
        self,
        output_directory: Path,
        remarks: list[str],
        checksums: dict[Path, str],
        versions: dict[str, str] | None = None,
        **settings: Any,
    ) -> Provenance:
        """Describe how to repeat the analysis. `settings` are further top-level config keys."""
        run = self.runs[0]
        config = resolved_config.build_analysis_config(
            self.dataset, run.methods, self.custom, run.comparison.seed, output_directory
        )
        command = f"spikebench {COMMAND} --config"
        remarks = [f"To repeat this analysis: {command} {CONFIG_FILE}", *remarks]
        return describe_run(
            config | settings,
            versions,
            command=command,
            remarks=remarks,
            checksums=checksums,
            directory=output_directory,
        )

    def write_report(
        self, directory: Path, provenance: Provenance, figures: Sequence[RenderedFigure]
    ) -> None:
        """Write the report, `figures`, resolved config and methods text to `directory`."""
        from spikebench.report.page import render_report, write_page  # Slow to import.

        paragraph = format_methods_paragraph(self.findings.tables, provenance, UNNAMED)
        lines = [paragraph, "", *list_references(paragraph), ""]
        write_text("\n".join(lines), directory / METHODS_FILE)
        page = render_report(self.findings, figures, provenance)
        write_page(page, figures, provenance, directory)

    @cached_property
    def findings(self) -> Findings:
        """What the report and the verdict are made from."""
        parts = list(describe_contrasts(self.runs, self.dataset.truth))
        if self.read_qc is not None:
            parts.append(("read_qc", self.read_qc.copy()))
        return Findings.from_tables(concatenate_parts(label_parts(parts, dataset=UNNAMED)))

    def _format_key(self, run: Run, method: str) -> str:
        """Return the name of `method`, as `B_vs_A/method` if there are several contrasts."""
        return f"{run.comparison.design.name}/{method}" if len(self.runs) > 1 else method


def list_output_names(contrasts: Sequence[str], methods: Iterable[str]) -> list[Path]:
    """List every file that an analysis may write, relative to its output directory."""
    suffixes = contrasts if len(contrasts) > 1 else [""]
    figures = [
        format_figure_name(kind, suffix) for kind in ("ma", "pvalues") for suffix in suffixes
    ]
    figures += ["pca", "controls", "spike_ins"]
    return [
        *result_tables.list_result_paths(contrasts, methods),
        *(Path(f"figures/{name}.{kind}") for name in figures for kind in ("png", "pdf", "tsv")),
        *map(Path, (REPORT_FILE, METHODS_FILE, CONFIG_FILE)),
    ]


def select_methods(
    entries: Sequence[Any], custom: Custom | dict[str, Any] | None = None
) -> MethodList:
    """Validate the method `entries` as far as possible without the data."""
    fields = {"entries": entries or [DEFAULT_TEST], "custom": custom or Custom(), "real": True}
    methods = validate_section(MethodList, fields)
    methods.check_options()
    return methods


def run_analysis(
    estimates: Sequence[Estimates],
    samples: pd.DataFrame,
    dataset: Dataset,
    methods: MethodList,
    seed: int,
) -> Analysis:
    """Run `methods` on each contrast of `dataset`, given each sample's `estimates`."""
    comparisons = build_comparisons(estimates, samples, dataset, seed, **methods.needs)
    runs = list(run_methods(methods.resolve(comparisons.available), comparisons))
    return Analysis(runs, dataset, methods.custom, estimates)
