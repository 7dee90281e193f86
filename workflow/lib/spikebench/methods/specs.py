"""The metadata of normalizations and tests, available without importing their code.

A method's options are the keyword parameters of its function, so each default is defined once. A
spec's `repr` is part of its jobs' hash, so it omits the fields that only reports use.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from spikebench.config.methods import CustomMethod


@dataclass(frozen=True)
class MethodSpec:
    """The properties that normalizations and tests have in common."""

    name: str
    function: str | Callable[..., Any]
    """A callable, or `module:function`. A built-in method's module is relative to its subpackage.
    """
    description: str = field(repr=False)
    """A phrase for reports that describes the test or the size factors, with a citation.

    It is empty for a custom method that declares none.
    """
    _: KW_ONLY
    custom: CustomMethod | None = None
    """The settings of a user's method or a plug-in. None for a built-in method."""
    files: tuple[Path, ...] = ()
    """A user's files that the method's results depend on."""
    needs_controls: bool = False
    needs_bootstraps: bool = False
    needs_truth: bool = False
    kernels: str | None = None
    """The name of the group of numba kernels that the method runs."""

    @property
    def reads_bootstraps(self) -> bool:
        """Whether to load the bootstraps. A custom function receives them whenever they exist."""
        return self.needs_bootstraps or bool(self.custom and self.function)

    @property
    def uses_controls(self) -> bool | None:
        """Whether the method uses the controls. None if a custom method does not declare it."""
        return self.custom.uses_controls if self.custom else self.needs_controls


@dataclass(frozen=True)
class Normalization(MethodSpec):
    """A normalization. Its function takes (data, design) and returns a `Scale`."""

    marker: str = field(default="8", repr=False)
    """The Matplotlib marker of the normalization in every figure."""
    _: KW_ONLY
    sees_shift: bool = False
    """Whether the size factors preserve a global shift, a change common to all endogenous features.
    """
    tests_controls: bool = False
    """Whether the controls are tested too, as in the original tool."""
    gives_denominator: bool = False
    """Whether it sets `Scale.denominator`, from which sleuth and ALDEx2 compute log-ratios."""
    gives_covariates: bool = False
    """Whether it sets `Scale.covariates`, which are added to the design."""
    gives_counts: bool = False
    """Whether it sets `Scale.counts`, which replace the observed counts."""


@dataclass(frozen=True)
class Tool:
    """A software package, such as edgeR, whose tests run in one job and have one plot colour."""

    name: str
    colour: str | None = field(default=None, repr=False)
    usual: str = "median_ratio"
    """The name of the tool's default normalization."""
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The options that reproduce the tool's variant of a normalization, by normalization name."""
    takes_covariates: bool = True


@dataclass(frozen=True)
class Test(MethodSpec):
    """A differential test.

    Its function takes (data, design, scale), and returns a `Result` or one for each `statistic`.
    """

    tool: Tool
    _: KW_ONLY
    statistic: str | None = None
    models_reads: bool = False
    """Whether the test models the sampling of the observed reads, and so rejects `Scale.counts`."""
    draws_shift: bool = False
    """Whether the test propagates `Scale.shift` by Monte Carlo sampling, not by `add_shift_error`.
    """
    takes_offsets: bool = False
    """Whether the test accepts `Scale.feature_factors`."""
    log_ratio_options: tuple[str, ...] = ()
    """The options that need a normalization with a denominator."""
