"""Scale from the controls between groups, and from the endogenous features within each."""

from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.scale import Scale
from spikebench.stats.shift_fit import fit_shift


def compute_anchored_scale(data: CountData, design: Design) -> Scale:
    """Compute size factors whose group and covariate effects are estimated from the controls.

    The size factors are therefore the same for every contrast of the design.
    """
    fit = fit_shift(data, design)
    failed_samples = ", ".join(data.samples.index[fit.failed])
    return Scale(
        fit.compute_size_factors(),
        shift=fit.shift,
        notes={"failed_controls": failed_samples} if failed_samples else {},
    )
