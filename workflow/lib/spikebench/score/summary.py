"""Means and confidence intervals over the experiments of each setting."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.tables import Tables, concatenate_parts

SETTING_COLUMNS = ["study", "setting"]
METHOD_COLUMNS = [*SETTING_COLUMNS, "method"]
SIGNED_MEASURES = ["signed_fdr", "signed_sensitivity"]
MEASURES = ["fdr", "sensitivity", *SIGNED_MEASURES]


def summarize_tables(tables: Tables, target_sensitivity: float) -> Tables:
    """Add `summary`, `differences` and `planning`, and average the other tables of methods."""
    if "scores" not in tables:
        return tables
    runs = tables["runs"].assign(failed=tables["runs"]["error"] != "")
    method_metadata = runs.groupby(METHOD_COLUMNS, sort=False).agg(
        normalization=("normalization", "first"), failed=("failed", "sum")
    )
    unchanged_fractions = tables["experiments"].groupby(SETTING_COLUMNS)["unchanged_share"].mean()
    summary = (
        summarize_scores(tables["scores"])
        .join(method_metadata, on=METHOD_COLUMNS)
        .join(unchanged_fractions, on=SETTING_COLUMNS)
    )
    averaged = {
        name: tables[name]
        .groupby([*METHOD_COLUMNS, key], sort=False)[MEASURES]
        .mean()
        .reset_index()
        for name, key in (("curves", "called_share"), ("by_expression", "mean_count_from"))
    }
    accuracy = tables["accuracy"].groupby(METHOD_COLUMNS, sort=False)
    averaged["accuracy"] = (
        accuracy.mean()
        .assign(experiment=accuracy.size())
        .rename(columns={"experiment": "experiments"})
        .reset_index()
    )
    summaries = {
        "summary": summary,
        "differences": compute_paired_differences(tables["scores"]),
        "planning": _build_planning_table(tables, summary, target_sensitivity),
    }
    return concatenate_parts((tables | averaged | summaries).items())


def summarize_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the mean scores, their 95% intervals and the verdict for each method and level.

    A method `holds` if the FDR's whole interval is at or below the level, and `fails` if it is
    above. A method with less than one call on average is `undecided`.
    """
    # A few experiments can agree by chance, so the FDR's variance is at least the binomial one.
    binomial_variance = (
        scores["level"] * (1 - scores["level"]) / scores["calls"].where(scores["calls"] > 0)
    )
    groups = scores.assign(least=binomial_variance.fillna(0)).groupby(
        [*METHOD_COLUMNS, "level"], sort=False
    )
    summary = groups[["calls", *MEASURES]].mean()
    summary.insert(0, "experiments", experiment_counts := groups.size())
    variances = groups[SIGNED_MEASURES].var()
    variances["signed_fdr"] = variances["signed_fdr"].clip(lower=groups["least"].mean())
    for measure in SIGNED_MEASURES:
        summary = summary.join(
            _compute_interval(measure, summary[measure], variances[measure], experiment_counts)
        )
    summary = summary.assign(worst_signed_fdr=groups["signed_fdr"].max()).reset_index()
    holds = (summary["signed_fdr_high"] <= summary["level"]) & (summary["calls"] >= 1)
    fails = summary["signed_fdr_low"] > summary["level"]
    return summary.assign(verdict=np.select([holds, fails], ["holds", "fails"], "undecided"))


def compute_paired_differences(scores: pd.DataFrame) -> pd.DataFrame:
    """Return each method's signed scores minus each later method's, paired by experiment."""
    tables = []
    for (study, setting), rows in scores[scores["level"] == FDR_THRESHOLD].groupby(
        SETTING_COLUMNS, sort=False
    ):
        methods = rows["method"].unique()
        first, second = np.triu_indices(len(methods), 1)
        columns = {
            "study": study,
            "setting": setting,
            "method": methods[first],
            "other": methods[second],
            "level": FDR_THRESHOLD,
        }
        for measure in SIGNED_MEASURES:
            values = rows.pivot(index="experiment", columns="method", values=measure)[
                methods
            ].to_numpy()
            paired = pd.DataFrame(values[:, first] - values[:, second])
            mean = paired.mean()
            half_width = _compute_half_width(paired.var(), paired.count())
            columns.setdefault("experiments", paired.count())
            columns |= {
                measure: mean,
                f"{measure}_low": mean - half_width,
                f"{measure}_high": mean + half_width,
            }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _compute_interval(
    name: str, mean: pd.Series, variance: pd.Series, experiment_counts: pd.Series
) -> pd.DataFrame:
    """Return the 95% interval of a mean fraction, as the columns `name`_low and `name`_high."""
    half_width = _compute_half_width(variance, experiment_counts)
    limits = {f"{name}_low": mean - half_width, f"{name}_high": mean + half_width}
    return pd.DataFrame(limits).clip(0, 1)


def _compute_half_width(variance: pd.Series, experiment_counts: pd.Series) -> pd.Series:
    """Return the half-width of Student's 95% interval for a mean; NaN for one experiment."""
    return (
        np.sqrt(variance / experiment_counts)
        * stdtrit((experiment_counts - 1).clip(lower=1), 0.975)
    ).where(experiment_counts > 1)


def _build_planning_table(tables: Tables, summary: pd.DataFrame, target: float) -> pd.DataFrame:
    """Return the sensitivity at each swept setting, at q < `FDR_THRESHOLD`.

    A changed feature that fails the filter counts as a false negative here. Otherwise shallow
    sequencing would appear to be more sensitive.
    """
    scores = tables["scores"].query("level == @FDR_THRESHOLD and setting != ''")
    experiments = scores.merge(tables["accuracy"]).merge(
        tables["experiments"], on=[*SETTING_COLUMNS, "experiment"]
    )
    tested_fraction = experiments["tested_changed"] / experiments["changed_features"]
    experiments = experiments.assign(
        sensitivity=experiments["signed_sensitivity"] * tested_fraction,
        sensitivity_at_true_fdr=experiments["sensitivity_at_true_fdr"] * tested_fraction,
    )
    groups = experiments.groupby(METHOD_COLUMNS, sort=False)
    sensitivities = groups["sensitivity"]
    table = groups[["sensitivity", "sensitivity_at_true_fdr"]].mean().dropna()
    table = table.join(
        _compute_interval(
            "sensitivity", sensitivities.mean(), sensitivities.var(), sensitivities.count()
        )
    )
    table = table.reset_index().merge(
        summary.query("level == @FDR_THRESHOLD")[[*METHOD_COLUMNS, "signed_fdr", "verdict"]]
    )
    reaches_target = (table["sensitivity"] >= target) & (table["verdict"] != "fails")
    return table.assign(target=target, reaches_target=reaches_target)
