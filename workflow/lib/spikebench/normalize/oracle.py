"""The true size factors of a simulation, as a reference for the other normalizations."""

from spikebench.core.arrays import Floats
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.scale import Scale, center_factors


def compute_oracle_scale(data: CountData, design: Design, true_scale: Floats) -> Scale:
    """Return the simulation's `true_scale`, centered."""
    return Scale(center_factors(true_scale))
