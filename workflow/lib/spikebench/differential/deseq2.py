"""DESeq2's Wald test (Love et al. 2014)."""

import logging

import numpy as np

from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.result import Result, adjust_pvalues, compute_wald_pvalues
from spikebench.core.scale import Scale
from spikebench.stats.deseq2 import compute_filtered_qvalues, fit_deseq2

log = logging.getLogger(__name__)


def run_deseq2(
    data: CountData,
    design: Design,
    scale: Scale,
    cooks_filter: bool = True,
    independent_filter: bool = True,
    log2_threshold: float = 0,
) -> Result:
    """Run DESeq2's Wald test. With `log2_threshold`, it follows DESeq2 1.44 and later.

    `cooks_filter` enables outlier handling by Cook's distance. `independent_filter` excludes
    features with low mean counts from the multiple-testing adjustment.
    """
    factors = scale.factors * scale.uncentred_mean
    fit = fit_deseq2(data.rounded_counts, factors, design.matrix, cooks_filter)
    if fit.trend == "local":
        log.info("DESeq2: dispersions do not follow a + b / mean, so the trend is local, as in R")
    pvalues = compute_wald_pvalues(fit.log2fc, fit.se, np.inf, log2_threshold)
    pvalues[fit.has_outlier] = np.nan
    if independent_filter:
        qvalues = compute_filtered_qvalues(pvalues, fit.means)
    else:
        qvalues = adjust_pvalues(pvalues)
    missing = {
        "one sample is an outlier": fit.has_outlier,
        "too few reads for a q-value": np.isnan(qvalues) & ~np.isnan(pvalues),
    }
    return Result(fit.log2fc, pvalues, qvalues, fit.se, df=np.inf, missing=missing)
