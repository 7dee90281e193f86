"""The `reference` section: the transcripts and their baseline abundances."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from spikebench.config.base import File, Name, Section

DEFAULT_SIZE = 3000
FULL_SIZE = 200_000
MAX_TRANSCRIPTS = 1_000_000


class Reference(Section):
    """The transcripts to simulate, their baseline abundances, and the spike-ins."""

    builtin: Literal["human"] = "human"
    """The generated transcriptome. It is used unless `baseline` or `dataset` is given."""
    transcripts: int | None = Field(None, ge=100, le=FULL_SIZE)
    """Size of the built-in transcriptome, by default 3,000. Of your own baseline, whole genes are
    sampled up to this many transcripts; by default all are used."""
    baseline: File | None = None
    """Your own table of `target_id`, `tpm` and `dispersion`, as `spikebench baseline` writes."""
    dataset: Name | None = None
    """In place of `baseline`: one of the `datasets`, from which it is made."""
    fasta: File | None = None
    """The sequences of your own transcripts. The `counts` engine does not need them."""
    intersect: bool = False
    """Leave out the sequences of `fasta` that the baseline does not list. By default they are
    transcripts without expression."""
    spike_ins: Literal["ercc", "sirv", "sequins", "foreign"] = "ercc"
    """The spike-ins added to each sample: a kit, or the RNA of another species."""
    foreign_transcripts: int = Field(2000, ge=100, le=FULL_SIZE)
    """The transcript count of the other species."""
    ercc_fasta: File | None = None
    """The real ERCC sequences. By default they are random, with the real lengths."""

    @model_validator(mode="before")
    @classmethod
    def _apply_defaults(cls, raw_config: object) -> object:
        """Treat null as unset, so that a second config file can remove a key of the first."""
        if not isinstance(raw_config, dict):
            return raw_config
        values = {key: value for key, value in raw_config.items() if value is not None}
        is_builtin = values.keys().isdisjoint({"baseline", "dataset"})
        return {"transcripts": DEFAULT_SIZE, **values} if is_builtin else values

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        if self.fasta and not self.is_user_supplied:
            raise ValueError("`fasta` needs a `baseline` table of abundances")
        if self.ercc_fasta and self.spike_ins != "ercc":
            raise ValueError("`ercc_fasta` needs `spike_ins: ercc`")
        if self.baseline and self.dataset:
            raise ValueError("give either `baseline` or `dataset`")
        if self.is_user_supplied and "builtin" in self.model_fields_set:
            raise ValueError("give either `builtin` or your own `baseline`")
        if self.intersect and not self.fasta:
            raise ValueError("`intersect` needs `fasta`")
        return self

    @property
    def is_user_supplied(self) -> bool:
        """Whether the baseline is the user's, not the built-in one."""
        return bool(self.baseline or self.dataset)

    @property
    def files(self) -> list[Path]:
        """The input files that the reference names."""
        return list(filter(None, (self.baseline, self.fasta, self.ercc_fasta)))
