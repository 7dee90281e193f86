"""The `library` section: the sequencing library and its reads."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from spikebench.config.base import ExistingPath, Section

ErrorRate = Annotated[float, Field(ge=0, le=0.75)]


class FragmentLength(Section):
    """The distribution of fragment lengths."""

    distribution: Literal["normal", "empirical", "table"] = "normal"
    """`empirical` is polyester's distribution, which the paper used. `table` reads `table`."""
    mean: float = Field(250, ge=1, le=50_000)
    """The mean in bases, for `normal`."""
    sd: float = Field(25, ge=0, le=10_000)
    """The standard deviation in bases, for `normal`."""
    table: ExistingPath | None = None
    """A table of `length` and, optionally, `weight`."""

    @model_validator(mode="before")
    @classmethod
    def _infer_distribution(cls, raw_section: object) -> object:
        if isinstance(raw_section, dict) and raw_section.get("table"):
            return {"distribution": "table", **raw_section}
        return raw_section

    @model_validator(mode="after")
    def _check_table(self) -> Self:
        if (self.distribution == "table") != (self.table is not None):
            raise ValueError("`distribution: table` and `table: FILE` must be set together")
        return self


class Errors(Section):
    """The model of sequencing errors."""

    profile: Literal["uniform", "illumina4", "illumina5"] | list[ErrorRate] = Field(
        "uniform", min_length=1
    )
    """`uniform`, one of polyester's two Illumina profiles, or rates from the first base to the
    last, which are stretched to the read length."""
    rate: ErrorRate = 0.005
    """Substitutions per base, for `uniform`."""


class Library(Section):
    """The properties of a sequencing library."""

    paired: bool = True
    """Whether the reads are paired-end."""
    strand: Literal["unstranded", "forward", "reverse"] = "unstranded"
    """`forward`: the first read is the sense strand. `reverse`: the antisense one, as in dUTP."""
    read_length: int = Field(100, ge=1, le=50_000)
    """The read length in bases. A shorter fragment gives a shorter read."""
    fragment_length: FragmentLength = FragmentLength()
    errors: Errors = Errors()
    positional_bias: Literal["none", "rnaf", "cdnaf"] = "none"
    """polyester's coverage after fragmenting RNA (`rnaf`) or cDNA (`cdnaf`)."""


class FastqLibrary(Library):
    """The library of a dataset's FASTQ files, and the options for quantifying them."""

    min_aligned_fraction: float = Field(0.05, ge=0, le=1)
    """A sample is rejected if a smaller fraction of its reads aligns."""
    trim_end: int = Field(0, ge=0)
    """The number of bases to trim from the 3' end of every read before quantification."""
    overhang: bool = True
    """For single-end reads and kallisto: count a read even if a fragment of the mean length would
    extend past the end of its transcript. If false, which is kallisto's default, a transcript
    shorter than the mean fragment gets no reads, and kallisto computes the bootstraps itself.
    """
