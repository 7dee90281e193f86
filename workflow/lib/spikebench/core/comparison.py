"""The input of every normalization and test."""

from dataclasses import dataclass

from spikebench.core.arrays import Floats
from spikebench.core.count_data import CountData
from spikebench.core.design import Design


@dataclass(frozen=True)
class Comparison:
    """Filtered counts, with the design and the null hypothesis to test on them."""

    name: str
    data: CountData
    design: Design
    seed: int
    log2_threshold: float = 0
    """The null hypothesis is that the absolute log2 fold change does not exceed this value."""
    true_scale: Floats | None = None
    """The true size factors of a simulation. Only the normalization `oracle` receives them."""
    draw: int | None = None
    """The draw's number, if the samples were drawn from a larger dataset."""
    held_out: bool = False
    """Whether the samples are those that the draw did not select."""

    @property
    def is_reported(self) -> bool:
        """Whether result tables are written. Results of simulations and draws are only scored."""
        return self.true_scale is None and self.draw is None
