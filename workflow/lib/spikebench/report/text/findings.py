"""Collect all the text of a run, for its page and its terminal summary."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from spikebench.report.text.datasets import DatasetFindings, describe_datasets, describe_resampling
from spikebench.report.text.formatting import join_names, pluralize_noun
from spikebench.report.text.recommendation import Answer, format_answer
from spikebench.report.text.studies import StudyFindings, describe_studies
from spikebench.score.ranking import build_score_table
from spikebench.score.tables import Tables


@dataclass(frozen=True)
class Findings:
    """The sections of a report. `scores` is from `build_score_table`, or empty."""

    tables: Tables
    scores: pd.DataFrame
    answer: Answer | None
    studies: list[StudyFindings]
    datasets: list[DatasetFindings]
    resampled: list[StudyFindings]

    @classmethod
    def from_tables(cls, tables: Tables) -> Self:
        """Describe every study and dataset in `tables`."""
        scores = build_score_table(tables) if "summary" in tables else pd.DataFrame({"study": []})
        return cls(
            tables,
            scores,
            format_answer(scores) if len(scores) else None,
            list(describe_studies(tables, scores)),
            list(describe_datasets(tables)),
            list(describe_resampling(tables)),
        )

    @property
    def title(self) -> str:
        """The title of the page."""
        if self.studies:
            return f"Benchmark of {join_names(study.name for study in self.studies)}"
        names = [item.name for item in self.datasets] + [item.name for item in self.resampled]
        if any(names) or not self.datasets:
            return f"Analysis of {join_names(names) or 'real data'}"
        first, *others = self.datasets[0].contrasts
        suffix = f", and {pluralize_noun(len(others), 'more comparison')}" if others else ""
        return f"Analysis of {first.description}{suffix}"

    @property
    def failures(self) -> pd.DataFrame:
        """The number of errors and the first cause, by method and input."""
        failed = self.tables["runs"].query("error != ''")
        names = failed.filter(["study", "dataset", "contrast"]).fillna("").to_numpy()
        failed = failed.assign(input=[" ".join(filter(None, row)) for row in names])
        causes = failed.groupby(["method", "input"], sort=False)["error"]
        return causes.agg(errors="size", cause="first").reset_index()
