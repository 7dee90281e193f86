"""Format a benchmark's recommendations as its answer."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from spikebench.report.text import formatting
from spikebench.report.text.formatting import format_percent, join_names, pluralize_noun
from spikebench.score.ranking import VERDICTS, MethodKind, order_methods, rank_methods
from spikebench.score.recommendation import (
    MIN_SENSITIVITY,
    MIN_SHIFT_FOLD,
    Case,
    Recommendation,
    recommend_by_case,
    recommend_method,
    recommend_overall,
)
from spikebench.score.summary import SETTING_COLUMNS

CASE_DESCRIPTIONS = {
    Case.NO_SHIFT: f"total RNA per cell changes by at most {MIN_SHIFT_FOLD}-fold",
    Case.SHIFT: f"total RNA per cell changes by over {MIN_SHIFT_FOLD}-fold",
    Case.UNEQUAL_DOSE: "one group gets more spike-in per cell than the other",
}
KIND_LABELS: dict[str, str] = {
    MethodKind.WITHOUT_SPIKE_INS: "Without spike-ins",
    MethodKind.WITH_SPIKE_INS: "With spike-ins",
    MethodKind.UNDECLARED: "Custom methods",
}
REQUIREMENTS = {MethodKind.WITH_SPIKE_INS: "spike-ins", MethodKind.ORACLE: "the true scale"}


@dataclass(frozen=True)
class Answer:
    """The opening section of a benchmark's report."""

    headline: str
    cases: dict[str, list[str]]
    """A paragraph for each kind of method, by the description of the case."""
    by_study: pd.DataFrame
    by_method: pd.DataFrame


def format_answer(scores: pd.DataFrame) -> Answer:
    """Format the answer for `scores`, a table from `build_score_table`."""
    cases = {}
    for case, by_kind in recommend_by_case(scores):
        scope = _describe_scope(pd.concat(item.scores for item in by_kind.values()), scores)
        cases[f"When {CASE_DESCRIPTIONS[case]} ({scope})"] = [
            " ".join([f"{KIND_LABELS[kind]}:", *describe_best(item), *describe_failures(item)])
            for kind, item in by_kind.items()
        ]
    return Answer(_format_headline(scores), cases, _tabulate_studies(scores), _tabulate(scores))


def _format_headline(scores: pd.DataFrame) -> str:
    overall = recommend_overall(scores)
    if overall is None:
        if scores["experiments"].max() > 1:
            return "No method that can run on real data has a verdict."
        return "One experiment gives no verdict: set `experiments` to 10 or more."
    first, *rest = describe_best(overall)
    if overall.best is not None and overall.best["kind"] == MethodKind.WITH_SPIKE_INS:
        first += " It requires spike-ins."
    return " ".join([f"Over {_describe_scope(overall.scores, scores)}: {first}", *rest])


def _describe_scope(selected: pd.DataFrame, scores: pd.DataFrame) -> str:
    """Name the studies in `selected`, with the number of settings if it lacks some of theirs."""
    studies = join_names(selected["study"])
    available = scores[scores["study"].isin(selected["study"])]
    count, total = (len(rows[SETTING_COLUMNS].drop_duplicates()) for rows in (selected, available))
    return studies if count == total else f"{count} of the {total} settings of {studies}"


def describe_best(recommendation: Recommendation) -> Iterator[str]:
    """State the recommended method, and any that was passed over despite its scores."""
    best, ranking = recommendation.best, recommendation.ranking
    if best is not None:
        yield (
            f"{best.name} has the highest sensitivity ({format_percent(best['sensitivity'])}) "
            f"among the methods that control the FDR; {_describe_fdr(best)}."
        )
    elif ranking["sensitivity"].isna().all():
        yield "No feature changes, so the methods are not ranked."
    elif ranking["controls_fdr"].drop(recommendation.failing_elsewhere).any():
        yield f"No method controls the FDR with a sensitivity of at least {MIN_SENSITIVITY:.0%}."
    else:
        yield "No method is shown to control the FDR."
    if (leader := recommendation.undecided_leader) is not None:
        yield (
            f"{leader.name} has a sensitivity of {format_percent(leader['sensitivity'])} and does "
            f"not fail, but {_describe_fdr(leader)}."
        )
    if excluded := recommendation.failing_elsewhere:
        yield f"Failures in other studies exclude {join_names(excluded)}."


def _describe_fdr(method: pd.Series) -> str:
    text = f"its FDR is {format_percent(method['mean_fdr'])}"
    if method["setting_count"] > 1:
        text += f" on average and {format_percent(method['max_fdr'])} at most"
    return text


def describe_failures(recommendation: Recommendation) -> Iterator[str]:
    """State how many methods fail, and the failure with the highest FDR."""
    if (worst := recommendation.worst_failure) is not None:
        counts = recommendation.ranking["fails"]
        setting = f" at {formatting.format_setting(worst['setting'])}" if worst["setting"] else ""
        yield (
            f"The FDR fails for {(counts > 0).sum()} of {pluralize_noun(len(counts), 'method')}. "
            f"It is highest for {worst['method']} in {worst['study']}{setting}: "
            f"{format_percent(worst['signed_fdr'])}, with size factors that are "
            f"{2 ** abs(worst['scale_bias']):.2f}-fold off between the groups on average."
        )


def _tabulate_studies(scores: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for study, study_scores in scores.groupby("study", sort=False):
        settings = study_scores.drop_duplicates(SETTING_COLUMNS)
        row = {
            "study": study,
            "total RNA (fold)": formatting.format_total_change(settings),
            "features changed": formatting.format_range(
                1 - settings["unchanged_share"], "{:.0%}".format
            ),
            "methods that fail": "no verdicts",
        }
        if study_scores["experiments"].max() > 1:
            counts = recommend_method(study_scores).ranking["fails"]
            row["methods that fail"] = f"{(counts > 0).sum()} of {len(counts)}"
            kinds = set(study_scores.dropna(subset="signed_sensitivity")["kind"])
            for kind in (kind for kind in KIND_LABELS if kind in kinds):
                best = recommend_method(study_scores, kind=kind).best
                row[f"best {kind}"] = (
                    "none"
                    if best is None
                    else f"{best.name} ({format_percent(best['sensitivity'])})"
                )
        rows.append(row)
    return pd.DataFrame(rows)


def _tabulate(scores: pd.DataFrame) -> pd.DataFrame:
    failing = scores[scores["verdict"] == "fails"].groupby("method")["study"].agg(join_names)
    table = tabulate_ranking(rank_methods(scores).loc[order_methods(scores).index])
    return table.assign(fails_in=table["method"].map(failing))


def tabulate_ranking(ranking: pd.DataFrame) -> pd.DataFrame:
    """Format the rows of `rank_methods`."""
    names = {"mean_fdr": "mean FDR", "max_fdr": "highest FDR", "sensitivity": "mean sensitivity"}
    percentages = ranking[list(names)].map(format_percent).rename(columns=names)
    requirements = ranking["kind"].map(REQUIREMENTS.get)
    return ranking[VERDICTS].join(percentages).assign(requires=requirements).reset_index()
