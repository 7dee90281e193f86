"""The properties of a dataset that decide which methods can run on it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DataProperties:
    """The properties of a dataset and its analysis that a method may require or not support."""

    controls: bool = True
    bootstraps: bool = True
    covariates: bool = False
    truth: bool = False
    fold_threshold: bool = False
    without_bootstraps: str = ""
    """The quoted names of the samples that lack bootstraps, if other samples have them."""
