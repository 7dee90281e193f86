"""Describe each study of a benchmark in a few sentences and a table."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from spikebench.report.grouping import split_table
from spikebench.report.text import formatting, recommendation
from spikebench.report.text.formatting import format_setting, join_names, pluralize_noun
from spikebench.report.text.recommendation import describe_best, describe_failures
from spikebench.score.ranking import get_sensitivity_difference, rank_methods
from spikebench.score.recommendation import recommend_method
from spikebench.score.summary import SIGNED_MEASURES
from spikebench.score.sweep_labels import expand_setting_column, parse_swept_keys
from spikebench.score.tables import Tables

FILTERED_NOTE = (
    "The settings test different features, so the sensitivity counts a filtered change as missed, "
    "as planning.tsv does."
)


@dataclass(frozen=True)
class StudyFindings:
    """The text of a simulated study, or of the resampling of a dataset."""

    name: str
    is_swept: bool
    sentences: list[str]
    table: pd.DataFrame


def describe_studies(tables: Tables, scores: pd.DataFrame) -> Iterator[StudyFindings]:
    """Describe each study in `tables`. `scores` is from `build_score_table`, or empty."""
    for study, experiments in split_table(tables.get("experiments"), "study").items():
        rows = scores[scores["study"] == study]
        is_swept = bool(experiments["setting"].iloc[0])
        sentences, table = list(_describe_scenario(experiments)), pd.DataFrame()
        if rows.empty:
            sentences.append("No method gave a result.")
        else:
            sentences += _describe_missing(rows, experiments, tables["runs"])
            sentences += _describe_scores(rows, tables)
            table = _tabulate_sweep(rows) if is_swept else _tabulate_setting(rows)
        yield StudyFindings(study, is_swept, sentences, table.dropna(axis=1, how="all"))


def _describe_scenario(experiments: pd.DataFrame) -> Iterator[str]:
    aggregations = {"unchanged_share": "mean", "total_rna_change": "median"}
    means = experiments.groupby("setting", sort=False).agg(aggregations)
    changed = formatting.format_range(1 - means["unchanged_share"], "{:.0%}".format)
    yield (
        f"In {pluralize_noun(len(experiments), 'experiment')}, {changed} of the tested features "
        f"change, and total RNA per cell changes {formatting.format_total_change(means)}-fold."
    )
    if change_count := experiments["changed"].sum():
        yield f"Of the changes, {experiments['changed_up'].sum() / change_count:.0%} are increases."
    if keys := parse_swept_keys(means.index[0]):
        values = expand_setting_column(means.index.to_frame(index=False)).map(
            formatting.format_setting_value
        )
        axes = (f"{formatting.format_setting_name(k)} ({join_names(values[k], 6)})" for k in keys)
        yield f"The sweep has {pluralize_noun(len(means), 'setting')} of {join_names(axes, 8)}."


def _describe_missing(
    scores: pd.DataFrame, experiments: pd.DataFrame, runs: pd.DataFrame
) -> Iterator[str]:
    if len(missing := experiments["setting"][~experiments["setting"].isin(scores["setting"])]):
        yield f"No method gave a result at {join_names(missing.map(format_setting), 6, '; ')}."
    errors = runs[runs["study"].isin(scores["study"]) & (runs["error"] != "")]
    if len(partial := scores["method"][scores["method"].isin(errors["method"])]):
        yield f"The means of {join_names(partial)} cover only the experiments that gave a result."
    if scores["counts_filtered"].any():
        yield FILTERED_NOTE


def _describe_scores(scores: pd.DataFrame, tables: Tables) -> Iterator[str]:
    study, selection = scores["study"].iloc[0], recommend_method(scores)
    if scores["experiments"].max() < 2:
        yield "One experiment gives no interval and no verdict."
    elif len(selection.ranking):
        yield from describe_best(selection)
        if len(selection.candidates) > 1 and scores["setting"].nunique() == 1:
            first, second = selection.candidates.index[:2]
            low, high = get_sensitivity_difference(tables["differences"], study, first, second)
            if high >= low:
                yield (
                    f"The paired difference in sensitivity between {first} and {second} is "
                    f"{100 * low:+.1f} to {100 * high:+.1f} percentage points (95% interval)."
                )
        yield from describe_failures(selection)
    if (planning := split_table(tables.get("planning"), "study").get(study)) is not None:
        is_usable = planning["method"].isin(selection.ranking.index)
        reaching = planning[planning["reaches_target"] & is_usable]
        if 0 < (count := reaching["setting"].nunique()) < scores["setting"].nunique():
            row = reaching.iloc[0]
            yield (
                f"A sensitivity of {row['target']:.0%} for all changes is reached at "
                f"{pluralize_noun(count, 'setting')}, first at {format_setting(row['setting'])}, "
                f"by {row['method']} with an FDR of {formatting.format_percent(row['signed_fdr'])}."
            )


def _tabulate_setting(scores: pd.DataFrame) -> pd.DataFrame:
    scores = scores.set_index("method").loc[rank_methods(scores).index].reset_index()
    return scores[["method", "verdict"]].assign(
        **{measure: formatting.format_intervals(scores, measure) for measure in SIGNED_MEASURES},
        **{"size-factor bias (log2)": scores["scale_bias"].round(3)},
        requires=scores["kind"].map(recommendation.REQUIREMENTS.get),
    )


def _tabulate_sweep(scores: pd.DataFrame) -> pd.DataFrame:
    table = recommendation.tabulate_ranking(rank_methods(scores))
    settings = scores.sort_values("signed_fdr").groupby("method")["setting"].last()
    return table.assign(**{"highest FDR at": table["method"].map(settings).map(format_setting)})
