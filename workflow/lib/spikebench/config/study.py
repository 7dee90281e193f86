"""The `defaults` and `studies` sections: a simulation, how it is quantified, and its sweep."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from spikebench.config.base import Proportion, Section
from spikebench.config.library import Library
from spikebench.config.methods import MAX_METHODS, MethodEntry
from spikebench.config.reference import Reference
from spikebench.config.simulation import Simulation

MAX_EXPERIMENTS = 20_000
MAX_BOOTSTRAPS = 1000


class Filter(Section):
    """The expression filter, which selects the features to test."""

    min_count: float = Field(5, ge=0)
    """The estimated count that a feature needs in `min_share` of the samples."""
    min_share: Proportion | None = None
    """The fraction of samples that need `min_count`. By default, the size of the smallest group."""


class Setting(Simulation):
    """All parameters of one experiment except its seed."""

    engine: Literal["kallisto", "salmon", "classes", "counts"] = "kallisto"
    """The method that turns true counts into estimates. With `thinning` it is `counts`."""
    bootstraps: int = Field(10, ge=0, le=MAX_BOOTSTRAPS)
    """The number of bootstraps per sample. The `counts` engine has none."""
    library: Library = Library()
    keep_reads: bool = False
    """Write the reads of `kallisto` and `salmon` to disk as well."""
    filter: Filter = Filter()

    @model_validator(mode="before")
    @classmethod
    def _set_engine_for_thinning(cls, raw_config: Any) -> Any:
        thinning = raw_config.get("thinning") if isinstance(raw_config, dict) else None
        if isinstance(thinning, dict) and thinning.get("counts"):
            return {"engine": "counts", **raw_config}
        return raw_config

    @model_validator(mode="after")
    def _check_engine(self) -> Self:
        if self.thinning.counts and self.engine != "counts":
            raise ValueError(f"`thinning` needs `engine: counts`, not {self.engine!r}")
        if self.keep_reads and not self.has_reads:
            raise ValueError(f"`keep_reads`: the {self.engine} engine makes no reads")
        if self.engine != "counts" and self.library.read_length < 31:
            raise ValueError("`library.read_length` is below the 31 bases that a quantifier needs")
        return self

    @property
    def has_reads(self) -> bool:
        """Whether the engine synthesizes reads."""
        return self.engine in ("kallisto", "salmon")

    @property
    def has_bootstraps(self) -> bool:
        """Whether the estimates have at least two bootstraps."""
        return self.engine != "counts" and self.bootstraps > 1


class Study(Setting):
    """A setting with its repeats, sweep, methods and reference."""

    experiments: int = Field(1, ge=1, le=MAX_EXPERIMENTS)
    """The number of independent repeats of each sweep point."""
    methods: list[MethodEntry] | None = Field(None, min_length=1, max_length=MAX_METHODS)
    """Replaces the top-level `methods` for this study."""
    reference: Reference | None = None
    """Replaces the top-level `reference` for this study."""
    sweep: dict[str, list[Any]] = Field({})
    """Lists of values by dotted key. The study is their cross product."""
