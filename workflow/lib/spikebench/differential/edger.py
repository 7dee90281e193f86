"""The likelihood-ratio test of edgeR. With a fold-change threshold, it is `glmTreat`."""

from dataclasses import replace

from spikebench.core.arrays import Floats
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.result import Result, adjust_pvalues
from spikebench.core.scale import Scale, compute_library_sizes
from spikebench.stats.edger import EdgerFit, fit_tagwise
from spikebench.stats.edger_model import EdgerModel


def run_edger(data: CountData, design: Design, scale: Scale, log2_threshold: float = 0) -> Result:
    """Run the likelihood-ratio test with tagwise dispersions (McCarthy et al. 2012)."""
    model = build_model(data.rounded_counts, scale.factors, design)
    return build_result(fit_tagwise(model), log2_threshold)


def build_model(counts: Floats, size_factors: Floats, design: Design) -> EdgerModel:
    """Return the model of `counts`, with library sizes in proportion to `size_factors`."""
    return EdgerModel(counts, compute_library_sizes(counts, size_factors), design.matrix)


def build_result(fit: EdgerFit, log2_threshold: float) -> Result:
    """Test the last coefficient of `fit`. The result can be tested again, for another null."""
    log2fc = fit.compute_log2fc()

    def test_against(null_log2fc: float) -> Result:
        pvalues = fit.compute_pvalues(log2_threshold, null_log2fc)
        return Result(log2fc - null_log2fc, pvalues, adjust_pvalues(pvalues))

    return replace(test_against(0), retest=test_against)
