"""Convert a simulated experiment to the comparison that methods receive."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from spikebench.config.study import Setting
from spikebench.core.comparison import Comparison
from spikebench.core.count_data import passes_filter
from spikebench.core.estimates import Estimates
from spikebench.datasets.assembly import join_samples
from spikebench.datasets.formulas import build_design
from spikebench.datasets.gc_content import average_gc_content
from spikebench.simulate.experiment import Experiment


def build_simulated_comparison(
    name: str, experiment: Experiment, estimates: Sequence[Estimates], setting: Setting, seed: int
) -> Comparison:
    """Join and filter `estimates` into a comparison.

    Its counts hold only what an experimenter knows: groups, batches and controls.
    """
    truth = experiment.transcripts
    samples = experiment.samples[
        ["condition", "batch"] if setting.has_covariates else ["condition"]
    ]
    ordered = [
        sample_estimates.reorder_features(truth.index, sample)
        for sample_estimates, sample in zip(estimates, samples.index, strict=True)
    ]
    spike_ins, controls = truth.index[truth["spike_in"]], experiment.controls
    genes = pd.Index(truth["feature_id"]) if setting.feature_level == "gene" else None
    formula = "~batch + condition" if setting.has_covariates else "~condition"
    design = build_design(samples, formula)
    joined = join_samples(ordered, samples, genes)
    counts = np.sum([sample.counts for sample in ordered], axis=0)
    gc_content = average_gc_content(
        truth["gc"], pd.Index(truth["feature_id"]), counts, joined.data.features
    )
    data = replace(
        joined.data,
        spike_ins=spike_ins,
        controls=controls,
        annotation=None,
        gc_content=gc_content,
        tpm_inflation=1e6 / truth.loc[~truth["spike_in"], "copies_A"].sum(),
        whole_table=not setting.spike_ins.set_aside,
    )
    is_tested = passes_filter(data.counts, design.smallest_group, **setting.filter.model_dump())
    data = joined.with_bootstraps(data.select_features(is_tested))
    return Comparison(
        name, data, design, seed, true_scale=experiment.samples["true_scale"].to_numpy()
    )
