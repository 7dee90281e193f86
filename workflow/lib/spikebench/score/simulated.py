"""Score one simulated experiment against its ground truth."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from spikebench.core.arrays import Floats, Mask
from spikebench.core.comparison import Comparison
from spikebench.core.result import Result
from spikebench.core.scale import Scale
from spikebench.methods.runner import Outcome, Run
from spikebench.score import calls
from spikebench.score.accuracy import measure_accuracy
from spikebench.score.realism import describe_counts
from spikebench.score.spike_in_behaviour import describe_imputation_example, describe_spike_ins
from spikebench.score.sweep_labels import format_setting_label
from spikebench.score.tables import TablePart, describe_methods, label_parts
from spikebench.simulate.experiment import COPIES, Experiment
from spikebench.stats.linear import fit_least_squares
from spikebench.stats.median_change import compute_median_changes

PLOTTED_POINT_COUNT = 600
"""The approximate number of features in the figure of estimated against true fold change."""
REALISM_EXPERIMENT_COUNT = 10
"""The number of a study's experiments that are compared with real counts; one is too variable."""


def score_experiment(
    experiment: Experiment, run: Run, study: str, number: int, swept: dict[str, object]
) -> Iterator[TablePart]:
    """Return the rows that one experiment adds to each score table.

    The experiment with `number` 1 also supplies the examples that figures show.
    """
    comparison = run.comparison
    parts = [
        *_score_simulation(experiment, run),
        *(
            describe_counts(comparison.data, comparison.design)
            if number <= REALISM_EXPERIMENT_COUNT
            else ()
        ),
        *(_build_examples(experiment, run) if number == 1 else ()),
    ]
    return label_parts(parts, study=study, setting=format_setting_label(swept), experiment=number)


def _score_simulation(experiment: Experiment, run: Run) -> Iterator[TablePart]:
    """Yield the rows of the score tables for `run`, without the study and experiment labels."""
    comparison = run.comparison
    changes = get_true_changes(experiment)
    scored, truth = _select_scored_features(comparison, changes)
    yield "experiments", _summarize_experiment(experiment, comparison, truth, changes)
    yield from describe_methods(run)
    errors = [
        {"normalization": label, **compute_scale_error(scale, comparison)}
        for label, scale in run.collect_scales().items()
    ]
    yield "scale_errors", pd.DataFrame(errors)
    yield from describe_spike_ins(experiment)

    means = comparison.data.counts.mean(axis=1)[scored]
    rows: dict[str, list[dict[str, object]]] = defaultdict(list)
    curves = {}
    for method, _, full_result in run.iterate_successes():
        result = full_result.select(scored)
        ranking = calls.accumulate_calls(result, truth)
        curves[method.name] = calls.compute_fdr_curve(ranking, truth)
        for table, table_rows in (
            ("scores", calls.score_thresholds(result, truth)),
            ("by_expression", calls.score_expression_bins(result, truth, means)),
            ("accuracy", [measure_accuracy(result, truth, ranking)]),
        ):
            rows[table] += [{"method": method.name, **row} for row in table_rows]
    yield from ((table, pd.DataFrame(table_rows)) for table, table_rows in rows.items())
    if curves:
        columns = {
            key: np.concatenate([curve[key] for curve in curves.values()])
            for key in curves[method.name]
        }
        yield (
            "curves",
            pd.DataFrame(
                {
                    "method": np.repeat(
                        np.array(list(curves), object), len(calls.CURVE_CALLED_FRACTIONS)
                    ),
                    **columns,
                }
            ),
        )


def _build_examples(experiment: Experiment, run: Run) -> Iterator[TablePart]:
    """Yield the figures' example tables: zero imputation, and true and estimated changes."""
    comparison = run.comparison
    yield from describe_imputation_example(comparison.data)
    scored, truth = _select_scored_features(comparison, get_true_changes(experiment))
    rows = np.s_[:: max(len(truth) // PLOTTED_POINT_COUNT, 1)]
    for method, _, result in run.iterate_successes():
        points = {"true_log2fc": truth[rows], "log2fc": result.log2fc[scored][rows]}
        yield "fold_changes", pd.DataFrame({"method": method.name, **points})


def get_true_changes(experiment: Experiment) -> pd.Series:
    """Return the log2 fold change per cell of each feature that is no spike-in or control."""
    truth = experiment.truth
    return truth["log2fc"][~truth["spike_in"] & ~truth["control"]]


def _select_scored_features(comparison: Comparison, changes: pd.Series) -> tuple[Mask, Floats]:
    """Return a mask of the tested features that are scored, and their true log2 fold changes."""
    data = comparison.data
    scored = data.is_endogenous
    return scored, changes.loc[data.features[scored]].to_numpy()


def compute_scale_error(scale: Scale, comparison: Comparison) -> dict[str, float]:
    """Return the log2 error of `scale`: its `bias` between groups and `scatter` within them."""
    data, matrix = comparison.data, comparison.design.matrix
    assert comparison.true_scale is not None
    fit = fit_least_squares(np.log2(scale.size_factors / comparison.true_scale)[None], matrix)
    bias = float(fit.coefficients[0, -1])
    errors = {"bias": bias, "scatter": float(np.sqrt(fit.variance[0]))}
    if shift := scale.shift:
        errors |= {
            "shift": compute_median_changes(data.endogenous_counts, scale.size_factors, matrix)[-1],
            "shift_se": shift.se,
            "covered": float(abs(bias) <= shift.se * stdtrit(shift.df, 0.975)),
        }
    return errors | {key: value for key, value in scale.notes.items() if not isinstance(value, str)}


def build_icobra_table(
    experiment: Experiment, comparison: Comparison, results: Mapping[str, Outcome[Result]]
) -> pd.DataFrame:
    """Join the truth and `results` in the format that `iCOBRA::COBRAData_from_text` reads."""
    scored, truth = _select_scored_features(comparison, get_true_changes(experiment))
    columns = {
        "feature": comparison.data.features[scored],
        "status": (truth != 0).astype(int),
        "logFC": truth,
    }
    for name, outcome in results.items():
        if result := outcome.value and outcome.value.select(scored):
            columns |= {
                f"{name}:P": result.pvalue,
                f"{name}:adjP": result.qvalue,
                f"{name}:score": result.log2fc,
            }
    return pd.DataFrame(columns)


def _summarize_experiment(
    experiment: Experiment, comparison: Comparison, scored_truth: Floats, changes: pd.Series
) -> pd.DataFrame:
    """Return one row of the table `experiments`: the true changes and the feature counts."""
    endogenous = experiment.truth[~experiment.truth["spike_in"]]
    first, second = endogenous[COPIES].sum()
    changed = endogenous["log2fc"] != 0
    log_doses = np.log(experiment.samples["dose"]).groupby(experiment.samples["condition"]).mean()
    row = {
        "seed": comparison.seed,
        "changed": changed.sum(),
        "changed_up": (endogenous["log2fc"] > 0).sum(),
        "total_rna_change": second / first,
        "dose_ratio": np.exp(log_doses["B"] - log_doses["A"]),
        "copies_A": first,
        "copies_B": second,
        "apparent_sign_flips": (changed & ~endogenous["same_sign"]).sum(),
        "tested": len(scored_truth),
        "tested_changed": np.count_nonzero(scored_truth),
        "changed_features": np.count_nonzero(changes),
        "controls": len(comparison.data.controls),
        "unchanged_share": np.mean(scored_truth == 0),
    }
    return pd.DataFrame([row])
