"""Select the replicates, depth and spike-in dose that meet a plan's goals."""

from dataclasses import dataclass
from math import floor, log10

import pandas as pd

from spikebench.config.goals import Goals
from spikebench.score.verdict import MIN_CONTROL_READS

MAX_POWER_LOSS = 0.02
"""A dose is sufficient if a higher one adds no more power than this."""
DOSE_MARGIN = 2
"""The factor that allows for samples with less spike-in or fewer reads than the mean."""


@dataclass(frozen=True)
class Plan:
    """The designs that were evaluated for a pilot."""

    goals: Goals
    genes: pd.DataFrame
    """`sensitivity`, `signed_fdr` with its interval and `verdict`, by `replicates` and `depth`."""
    shifts: pd.DataFrame
    """`power` and `pessimistic_power`, by `replicates`, `depth` and `spike_in_share`."""
    pilot_depth: int
    pilot_fraction: float
    """The spike-ins' fraction of the reads. It and `pilot_depth` are rounded as in the tables."""
    control_fraction: float
    """The controls' fraction of the spike-ins' reads."""
    has_spike_ins: bool
    """Whether `pilot_fraction` was measured, not assumed."""

    @property
    def valid_designs(self) -> pd.DataFrame:
        """The rows of `genes` whose FDR does not fail, the smallest first."""
        return self.genes[self.genes["verdict"] != "fails"].sort_values(["replicates", "depth"])

    @property
    def sufficient_designs(self) -> pd.DataFrame:
        """The design with the fewest replicates, then each that saves reads with more."""
        designs = self.valid_designs.query("sensitivity >= @self.goals.power")
        return designs[~(designs["depth"] >= designs["depth"].cummin().shift())]

    @property
    def pilot_shifts(self) -> pd.DataFrame:
        """The rows of `shifts` at the pilot's depth and dose, indexed by replicates."""
        is_pilot = "depth == @self.pilot_depth and spike_in_share == @self.pilot_fraction"
        return self.shifts.query(is_pilot).set_index("replicates")

    def find_min_replicates(self, power_column: str) -> int | None:
        """Find the fewest replicates at which `power_column` of `pilot_shifts` meets the goal."""
        is_sufficient = self.pilot_shifts[power_column] >= self.goals.power
        return int(is_sufficient.idxmax()) if is_sufficient.any() else None

    def recommend_dose(self) -> tuple[float, int]:
        """Return the lowest dose as a multiple of the pilot's, and the depth that it is for.

        The dose keeps the power, and `MIN_CONTROL_READS` in the group that the shift dilutes, both
        by `DOSE_MARGIN`. It is rounded up to 1, 2 or 5 times a power of ten.
        """
        depth = int(min([self.pilot_depth, *self.sufficient_designs["depth"]]))
        replicates = self.find_min_replicates("power") or self.shifts["replicates"].max()
        rows = self.shifts[
            (self.shifts["depth"] == depth) & (self.shifts["replicates"] == replicates)
        ]
        is_sufficient = rows["power"] >= rows["power"].max() - MAX_POWER_LOSS
        fraction = max(
            rows["spike_in_share"][is_sufficient].min(),
            MIN_CONTROL_READS / (depth * self.control_fraction),
        )
        dilution = max(self.goals.shift, 1 / self.goals.shift)
        multiple = DOSE_MARGIN * dilution * fraction / self.pilot_fraction
        steps = (step * 10.0 ** floor(log10(multiple)) for step in (1, 2, 5, 10))
        return next(step for step in steps if step >= multiple), depth
