"""Select the method that a benchmark's scores support, overall and in each case."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from spikebench.score.ranking import MethodKind, rank_methods

MIN_SHIFT_FOLD = 1.15
"""Total RNA per cell counts as changed beyond this fold, up or down."""
MIN_SENSITIVITY = 0.01
"""A method with a lower sensitivity controls the FDR only by calling almost nothing."""


class Case(IntEnum):
    """The classes of settings that are judged separately."""

    NO_SHIFT = 0
    SHIFT = 1
    UNEQUAL_DOSE = 2


@dataclass(frozen=True)
class Recommendation:
    """A comparison of methods that ran at the same settings."""

    scores: pd.DataFrame
    """The rows of `build_score_table` that were compared."""
    ranking: pd.DataFrame
    """Their rows of `rank_methods`."""
    failing_elsewhere: list[str]
    """The methods that control the FDR here, but fail in another study of the same case."""

    @property
    def candidates(self) -> pd.DataFrame:
        """The methods that can be recommended, the most sensitive first."""
        ranking = self.ranking.drop(self.failing_elsewhere)
        return ranking[ranking["controls_fdr"] & (ranking["sensitivity"] >= MIN_SENSITIVITY)]

    @property
    def best(self) -> pd.Series | None:
        """The recommended method's row of `ranking`."""
        return self.candidates.iloc[0] if len(self.candidates) else None

    @property
    def undecided_leader(self) -> pd.Series | None:
        """The most sensitive method above `best` that never fails, but has too high a mean FDR."""
        ranking = self.ranking
        minimum = MIN_SENSITIVITY if self.best is None else self.best["sensitivity"]
        is_undecided = ranking["is_complete"] & (ranking["fails"] == 0) & ~ranking["controls_fdr"]
        rows = ranking[is_undecided & (ranking["sensitivity"] > minimum)]
        return rows.iloc[rows["sensitivity"].argmax()] if len(rows) else None

    @property
    def worst_failure(self) -> pd.Series | None:
        """The failing row of `scores` with the highest FDR."""
        failing = self.scores[self.scores["verdict"] == "fails"]
        return failing.iloc[failing["signed_fdr"].argmax()] if len(failing) else None


def recommend_method(
    scores: pd.DataFrame, case_scores: pd.DataFrame | None = None, kind: str | None = None
) -> Recommendation:
    """Compare the methods of `kind` in `scores`; by default all that can run on real data.

    A method that fails anywhere in `case_scores` is not recommended.
    """
    ranking = rank_methods(scores)
    ranking = ranking[ranking["kind"] == kind if kind else ranking["kind"] != MethodKind.ORACLE]
    case_scores = scores if case_scores is None else case_scores
    failing = case_scores["method"][case_scores["verdict"] == "fails"]
    failing_elsewhere = ranking.index[ranking["controls_fdr"] & ranking.index.isin(failing)]
    return Recommendation(
        scores[scores["method"].isin(ranking.index)], ranking, list(failing_elsewhere)
    )


def recommend_overall(scores: pd.DataFrame) -> Recommendation | None:
    """Compare the methods in the largest group of studies that share them, at equal doses.

    Return None if no study has a verdict for a method that can run on real data.
    """
    scores = _select_judged(scores)
    if not scores["unequal_dose"].all():
        scores = scores[~scores["unequal_dose"]]
    groups = list(_group_by_method_set(scores))
    return recommend_method(max(groups, key=len), scores) if groups else None


def recommend_by_case(scores: pd.DataFrame) -> Iterator[tuple[Case, dict[str, Recommendation]]]:
    """Yield a recommendation for each kind of method, by case and set of methods."""
    scores = _select_judged(scores)
    is_shifted = np.abs(np.log(scores["total_rna_change"])) > np.log(MIN_SHIFT_FOLD)
    cases = np.where(scores["unequal_dose"], Case.UNEQUAL_DOSE, is_shifted)
    for case, case_scores in scores.groupby(cases):
        for group in _group_by_method_set(case_scores):
            kinds = [kind.value for kind in MethodKind if (group["kind"] == kind).any()]
            yield Case(case), {kind: recommend_method(group, case_scores, kind) for kind in kinds}


def _select_judged(scores: pd.DataFrame) -> pd.DataFrame:
    """Drop the true scale, and the studies with one experiment, which have no intervals."""
    scores = scores[scores["kind"] != MethodKind.ORACLE]
    return scores[scores.groupby("study")["experiments"].transform("max") > 1]


def _group_by_method_set(scores: pd.DataFrame) -> Iterator[pd.DataFrame]:
    method_sets = {study: frozenset(names) for study, names in scores.groupby("study")["method"]}
    for _, group in scores.groupby(pd.factorize(scores["study"].map(method_sets))[0]):
        yield group
