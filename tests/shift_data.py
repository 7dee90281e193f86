"""Counts with a known shift and known faults of the spike-ins, made without simulate/.

Monte Carlo checks call the statistics on these directly, at a tenth of the cost of `benchmark`.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from spikebench.core.count_data import CountData, passes_filter
from spikebench.core.design import Design
from spikebench.core.spike_in_sets import ERCC
from spikebench.differential.voom import run_voom
from spikebench.methods.shift_error import add_shift_error
from spikebench.normalize.anchored import compute_anchored_scale
from spikebench.stats.shift_fit import fit_shift

ERCC_IDS = ERCC.table.index[~ERCC.is_below_control_amount(ERCC.table.index)]
GENE_COUNT = 300


def assign_groups(sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


def draw_genes(rng, sizes, fold=1):
    """Draw counts of genes that all change by `fold` in the second group."""
    means = np.geomspace(50, 5000, GENE_COUNT)[:, None] * fold ** (assign_groups(sizes) == 1)
    return rng.poisson(means * rng.lognormal(0, 0.15, means.shape))


def draw_controls(rng, sizes, dosing_errors, control_sd=0.05, control_folds=1, control_count=47):
    """Draw counts of controls whose recovery changes by `control_folds` in the second group.

    `dosing_errors` (by group) and `control_sd` are standard deviations of natural logarithms.
    """
    groups = assign_groups(sizes)
    doses = rng.lognormal(0, np.broadcast_to(dosing_errors, len(sizes))[groups])
    means = np.geomspace(20, 4000, control_count)[:, None] * doses
    means *= np.reshape(control_folds, (-1, 1)) ** (groups == 1)
    return rng.poisson(means * rng.lognormal(0, np.reshape(control_sd, (-1, 1)), means.shape))


def simulate_tables(rng, sizes=(3, 3), dosing_errors=0.05, fold=1, control_ids=ERCC_IDS, **options):
    """Return the count table and the sample table of groups A, B, ... with `sizes` replicates."""
    conditions = np.array(list("ABCDE"))[assign_groups(sizes)]
    numbers = np.concatenate([np.arange(size) + 1 for size in sizes])
    names = [f"{name}{number}" for name, number in zip(conditions, numbers, strict=True)]
    genes = draw_genes(rng, sizes, fold)
    controls = draw_controls(rng, sizes, dosing_errors, control_count=len(control_ids), **options)
    features = [*(f"gene{number}" for number in range(GENE_COUNT)), *control_ids]
    return (
        pd.DataFrame(np.vstack([genes, controls]), features, names),
        pd.DataFrame({"condition": conditions}, names),
    )


@cache
def build_design(sizes, has_batches=False):
    """Compare the second group with the first. A batch has one replicate of each group."""
    groups = assign_groups(sizes)
    columns = [np.ones(len(groups)), *(groups == group for group in range(2, len(sizes)))]
    if has_batches:
        columns += [np.arange(len(groups)) % sizes[0] == batch for batch in range(1, sizes[0])]
    matrix = np.column_stack([*columns, groups == 1])
    return Design(matrix, groups == 0, groups == 1, labels=groups.astype(str))


def build_data(genes, controls):
    """Join the rows, named by number. The controls are spike-ins of no kit."""
    counts = np.vstack([genes, controls]).astype(float)
    return replace(build_template(len(genes), *controls.shape), counts=counts)


@cache
def build_template(gene_count, control_count, sample_count):
    spike_ins = pd.Index([f"spike{number}" for number in range(control_count)], dtype=object)
    features = pd.Index([*map(str, range(gene_count)), *spike_ins], dtype=object)
    amounts = pd.DataFrame(np.ones((control_count, sample_count)), spike_ins)
    samples = pd.DataFrame(index=amounts.columns)
    return CountData(
        features, samples, None, spike_ins=spike_ins, controls=amounts, whole_table=True
    )


def fit_simulated_shift(rng, sizes, dosing_errors, has_batches=False, **options):
    """Fit an experiment without a shift."""
    data = build_data(draw_genes(rng, sizes), draw_controls(rng, sizes, dosing_errors, **options))
    return fit_shift(data, build_design(sizes, has_batches))


def estimate_shift(fit):
    """Return the log2 shift and the half width of its 95% interval."""
    return fit.log2_ratios @ fit.contrast.weights, fit.shift.half_width


def measure_coverage(experiment_count, sizes, dosing_errors, has_batches=False):
    """Return the fraction of experiments without a shift whose interval includes 0."""
    rng = np.random.default_rng(1)
    estimates, half_widths = np.transpose(
        [
            estimate_shift(fit_simulated_shift(rng, sizes, dosing_errors, has_batches))
            for _ in range(experiment_count)
        ]
    )
    return np.mean(np.abs(estimates) <= half_widths)


def score_default_method(genes, controls, signs, sizes):
    """Return the signed false discovery proportion and sensitivity of voom+anchored."""
    is_tested = passes_filter(genes, min(sizes))
    genes, signs, design = genes[is_tested], signs[is_tested], build_design(sizes)
    scale = compute_anchored_scale(build_data(genes, controls), design)
    result = add_shift_error(run_voom(build_data(genes, controls[:0]), design, scale), scale.shift)
    return score_calls(result, signs)


def score_calls(result, signs):
    is_called = result.qvalue < 0.05
    true_count = np.count_nonzero(is_called & (np.sign(result.log2fc) == signs))
    false_count = is_called.sum() - true_count
    return false_count / max(is_called.sum(), 1), true_count / max(np.count_nonzero(signs), 1)
