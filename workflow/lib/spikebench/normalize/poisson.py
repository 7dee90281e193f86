"""The maximum likelihood scale when control counts are Poisson around their known inputs."""

from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.scale import Scale, center_factors
from spikebench.normalize.checks import compute_control_totals, require_positive


def compute_spike_poisson_scale(data: CountData, design: Design) -> Scale:
    """Scale by total count over total input. The relative standard error is 1 / sqrt(count)."""
    inputs = require_positive(
        data.controls.to_numpy(float).sum(axis=0), data, "has no spike-in input"
    )
    totals = compute_control_totals(data)
    return Scale(center_factors(totals / inputs), totals**-0.5)
