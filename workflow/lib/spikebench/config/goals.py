"""The options of `spikebench plan`."""

from pydantic import Field

from spikebench.config.base import Section
from spikebench.config.root import DEFAULT_SEED


class Goals(Section):
    """The effects that a planned experiment must detect, and the required power."""

    fold_change: float = Field(2, gt=1, le=1000)
    """The fold change of individual genes."""
    shift: float = Field(1.5, gt=0, le=1000)
    """The fold change of total RNA per cell."""
    power: float = Field(0.8, gt=0, lt=1)
    """The target sensitivity for `fold_change`, and the target probability of detecting `shift`."""
    dosing_error: float | None = Field(None, ge=0, le=2)
    """The standard deviation of the spike-in dose. It overrides the estimate from the pilot."""
    seed: int = Field(DEFAULT_SEED, ge=0)
