"""The quasi-likelihood tests of edgeR. With a fold-change threshold, each is `glmTreat`."""

import numpy as np

from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.result import Result
from spikebench.core.scale import Scale
from spikebench.differential.edger import build_model, build_result
from spikebench.stats.overdispersion import compute_pearson_statistics, estimate_overdispersion
from spikebench.stats.quasi_likelihood import fit_legacy_quasi_likelihood, fit_quasi_likelihood
from spikebench.stats.tmm import compute_tmm_library_sizes


def run_edger_ql(
    data: CountData, design: Design, scale: Scale, legacy: bool = False, log2_threshold: float = 0
) -> Result:
    """Run the quasi-likelihood F-test of edgeR 4 or, with `legacy`, of edgeR 3."""
    model = build_model(data.rounded_counts, scale.factors, design)
    return build_result(
        (fit_legacy_quasi_likelihood if legacy else fit_quasi_likelihood)(model), log2_threshold
    )


def run_edger_divided(
    data: CountData, design: Design, scale: Scale, legacy: bool = False, log2_threshold: float = 0
) -> Result:
    """Run the F-test on counts divided by their mapping overdispersion (Baldoni et al. 2024)."""
    assert data.bootstraps
    bootstrap_variation = np.sum(
        [compute_pearson_statistics(sample.counts) for sample in data.bootstraps], axis=0
    )
    divided = (
        data.counts
        / estimate_overdispersion(bootstrap_variation, data.overdispersion_prior)[:, None]
    )
    recompute = scale.estimator == "tmm"
    factors = compute_tmm_library_sizes(divided[~data.is_set_aside]) if recompute else scale.factors
    model = build_model(divided, factors, design)
    return build_result(
        (fit_legacy_quasi_likelihood if legacy else fit_quasi_likelihood)(model), log2_threshold
    )
