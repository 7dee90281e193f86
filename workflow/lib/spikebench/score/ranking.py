"""Rank the methods of a benchmark over several settings."""

from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from spikebench.methods.catalog import NORMALIZATIONS
from spikebench.score.calls import FDR_THRESHOLD
from spikebench.score.summary import METHOD_COLUMNS, SETTING_COLUMNS
from spikebench.score.tables import Tables

VERDICTS = ["holds", "undecided", "fails"]
INTERVAL_SUFFIXES = "", "_low", "_high"
MAX_DOSE_RATIO = 1.05
"""The groups' spike-in doses are unequal if their ratio is significantly above this."""
MAX_TESTED_RATIO = 1.1
"""Settings are comparable if the fractions of changes that pass the filter are this close."""


class MethodKind(StrEnum):
    """The source of a method's size factors."""

    WITHOUT_SPIKE_INS = "without spike-ins"
    WITH_SPIKE_INS = "with spike-ins"
    UNDECLARED = "custom"
    ORACLE = "true scale"


def classify_methods(runs: pd.DataFrame) -> pd.Series:
    """Return the `MethodKind` value of each row of `runs`."""
    oracles = [name for name, spec in NORMALIZATIONS.items() if spec.needs_truth]
    declared = {False: MethodKind.WITHOUT_SPIKE_INS.value, True: MethodKind.WITH_SPIKE_INS.value}
    kinds = [declared.get(value, MethodKind.UNDECLARED.value) for value in runs["uses_controls"]]
    is_oracle = runs["normalization"].isin(oracles)
    return pd.Series(kinds, runs.index).mask(is_oracle, MethodKind.ORACLE.value)


def build_score_table(tables: Tables) -> pd.DataFrame:
    """Join the summary at `FDR_THRESHOLD` with method kinds, biases and the settings' truth.

    Where `counts_filtered` is true, the sensitivity is that of the planning table.
    """
    runs = tables["runs"].dropna(subset="study").drop_duplicates(["study", "method"])
    experiments = tables["experiments"]
    biases = tables["scale_errors"].groupby([*SETTING_COLUMNS, "normalization"])["bias"].mean()
    log_doses = experiments.assign(log=np.log(experiments["dose_ratio"])).groupby(SETTING_COLUMNS)[
        "log"
    ]
    is_unequal = log_doses.mean().abs() - 3 * log_doses.sem() > np.log(MAX_DOSE_RATIO)
    scores = (
        tables["summary"]
        .query("level == @FDR_THRESHOLD")
        .merge(runs[["study", "method", "scale"]].assign(kind=classify_methods(runs)))
        .join(biases.rename("scale_bias"), on=[*SETTING_COLUMNS, "scale"])
        .join(experiments.groupby(SETTING_COLUMNS)["total_rna_change"].median(), on=SETTING_COLUMNS)
        .join(is_unequal.rename("unequal_dose"), on=SETTING_COLUMNS)
    )
    return _count_filtered_changes(scores, tables)


def _count_filtered_changes(scores: pd.DataFrame, tables: Tables) -> pd.DataFrame:
    """Count filtered changes as missed in sweeps whose settings test different features.

    At low depth only the easiest changes pass the filter, which inflates the sensitivity.
    """
    totals = (
        tables["experiments"].groupby(SETTING_COLUMNS)[["tested_changed", "changed_features"]].sum()
    )
    tested = (totals["tested_changed"] / totals["changed_features"]).groupby("study")
    is_affected = scores["study"].map(tested.max() > MAX_TESTED_RATIO * tested.min())
    scores["counts_filtered"] = is_affected
    if is_affected.any():
        planning = scores[METHOD_COLUMNS].join(
            tables["planning"].set_index(METHOD_COLUMNS), on=METHOD_COLUMNS
        )
        for suffix in INTERVAL_SUFFIXES:
            scores.loc[is_affected, f"signed_sensitivity{suffix}"] = planning[
                f"sensitivity{suffix}"
            ]
    return scores


def rank_methods(scores: pd.DataFrame) -> pd.DataFrame:
    """Aggregate `scores` by method, the best first.

    A method controls the FDR if it has a verdict at every setting, fails at none, and has a mean
    FDR of at most `FDR_THRESHOLD`. Such methods are ranked by sensitivity, and the others by
    failures and FDR.
    """
    flags = {verdict: scores["verdict"] == verdict for verdict in VERDICTS}
    flagged = scores.assign(**flags, is_replicated=scores["experiments"] > 1)
    table = flagged.groupby("method", sort=False).agg(
        kind=("kind", "first"),
        **{verdict: (verdict, "sum") for verdict in VERDICTS},
        setting_count=("is_replicated", "sum"),
        mean_fdr=("signed_fdr", "mean"),
        max_fdr=("signed_fdr", "max"),
        sensitivity=("signed_sensitivity", "mean"),
    )
    is_complete = table["setting_count"] == len(scores[SETTING_COLUMNS].drop_duplicates())
    controls_fdr = is_complete & (table["fails"] == 0) & (table["mean_fdr"] <= FDR_THRESHOLD)
    keys = table["mean_fdr"], -table["sensitivity"].where(controls_fdr, 0), table["fails"] > 0
    order = np.lexsort([*keys, ~controls_fdr])
    return table.assign(is_complete=is_complete, controls_fdr=controls_fdr).iloc[order]


def order_methods(scores: pd.DataFrame) -> pd.Series:
    """Return the kind of each method, ordered by kind and then by rank at equal spike-in doses."""
    equal_doses = scores[~scores["unequal_dose"] & (scores["experiments"] > 1)]
    kinds = rank_methods(scores)["kind"]
    kinds = kinds[rank_methods(equal_doses).index.union(kinds.index, sort=False)]
    return kinds.sort_values(key=lambda values: values.map(list(MethodKind).index), kind="stable")


def get_sensitivity_difference(
    differences: pd.DataFrame, study: str, method: str, other: str
) -> tuple[float, float]:
    """Return the paired 95% interval of `method` minus `other`, in a study with one setting."""
    pairs = differences[differences["study"] == study].set_index(["method", "other"])
    bounds = pairs[["signed_sensitivity_low", "signed_sensitivity_high"]]
    if (method, other) in bounds.index:
        return tuple(bounds.loc[method, other])
    return tuple(-bounds.loc[other, method][::-1])


def summarize_scale_errors(errors: pd.DataFrame) -> pd.DataFrame:
    """Compute the mean `bias` and `scatter` by study and normalization, with 95% intervals."""
    groups = errors.groupby(["study", "normalization"], sort=False)
    table = groups.size().to_frame("experiments")
    quantiles = stdtrit((table["experiments"] - 1).clip(lower=1), 0.975)
    for measure in ("bias", "scatter"):
        means, half_widths = groups[measure].mean(), groups[measure].sem() * quantiles
        for suffix, sign in zip(INTERVAL_SUFFIXES, (0, -1, 1), strict=True):
            table[measure + suffix] = means + sign * half_widths if sign else means
    return table.reset_index()
