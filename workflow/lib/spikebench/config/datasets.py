"""The `datasets` and `downloads` sections: real data."""

import string
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from spikebench.config.base import File, OutputDirectory, Section
from spikebench.config.library import FastqLibrary
from spikebench.config.methods import MethodEntry
from spikebench.config.study import MAX_BOOTSTRAPS, Filter

MAX_SAMPLES = 5000
MAX_CONTRASTS = 100
DEFAULT_DESIGN = "~condition"
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}

Checksum = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")]
Contrast = tuple[str, str, str]
Interaction = tuple[str, str, str, str, str, str]


class Resampling(Section):
    """Repeated comparisons of subsets of a dataset's samples."""

    kind: Literal["null", "self_consistency"]
    """`null` (in quotes) draws two groups from samples that do not differ.

    `self_consistency` tests a subset of each group, and takes the result on the held-out samples as
    the truth.
    """
    draws: int = Field(20, ge=1, le=1000)
    """The number of draws."""
    size: int = Field(3, ge=2)
    """The number of samples drawn for each group."""
    strata: str | None = None
    """For `null`: a column, such as the lab. Both groups get the same composition of its levels."""
    within: str | None = None
    """For `null`, instead of `strata`: each draw takes all its samples from one level of this
    column, chosen in proportion to its size.
    """
    splits: File | None = None
    """For `self_consistency`: a table of `draw` and `sample` that replaces the random subsets."""

    @model_validator(mode="before")
    @classmethod
    def _parse_unquoted_null(cls, raw_section: object) -> object:
        if isinstance(raw_section, dict) and raw_section.get("kind", "") is None:
            return {**raw_section, "kind": "null"}
        return raw_section

    @model_validator(mode="after")
    def _check_stratification(self) -> Self:
        if self.within and (self.strata or self.kind != "null"):
            raise ValueError('`within` needs `kind: "null"`, and cannot be set with `strata`')
        return self


class Truth(Section):
    """The true fold changes: a `table` with `id`, `first` and `second`, or a `global_shift`."""

    table: File | None = None
    """A table of copies per cell, measured by an independent assay."""
    id: str = ""
    """The table's column of feature IDs."""
    first: list[str] = Field([])
    """The table's columns for the first group."""
    second: list[str] = Field([])
    """The table's columns for the second group."""
    genes: File | None = None
    """A transcript-to-gene map, if the table lists genes and transcripts are tested."""
    global_shift: float | None = Field(None, gt=0)
    """The designed fold change of every endogenous feature, as when known amounts of one RNA were
    compared."""

    @model_validator(mode="after")
    def _check_measured_or_designed(self) -> Self:
        measured = self.table, self.id, self.first, self.second
        if any(measured) if self.global_shift else not all(measured):
            raise ValueError("give either `table`, `id`, `first` and `second`, or `global_shift`")
        return self


class Dataset(Section):
    """The files of a real dataset, and the comparisons to test in it."""

    samples: File
    """The sample table: `sample`, covariates, and `path` or `fastq_1` unless `counts` is given.
    It may be left out with an h5ad file, or for null resampling of all of a table's columns."""
    sample_column: str | None = None
    """The sample table's column of sample names, if that is not `sample`."""
    keep: dict[str, list[str]] = Field({})
    """Use only the samples that have one of these values in each of these columns."""
    sum_by: str | None = None
    """A column of the sample table. Rows with the same value in it are technical replicates, which
    are summed into one sample of that name."""
    counts: File | None = None
    """A count table, an h5ad file, or a matrix or data frame in an RData or rds file."""
    delimiter: str | None = None
    """The count table's delimiter: one character, or `tab`. By default it is inferred."""
    decimal: Literal[".", ","] | None = None
    """The decimal separator of the count table, and of the sample table's ambiguous numbers. By
    default it is inferred."""
    id_column: str | None = None
    """The count table's column of feature IDs. By default it is inferred."""
    assume_counts: bool = False
    """Accept values that look normalized as counts."""
    path: str | None = None
    """Instead of a column `path`: a pattern such as `quant/{sample}`, filled from the table."""
    fastq: list[str] | None = Field(None, min_length=1, max_length=2)
    """Instead of the columns `fastq_1` and `fastq_2`: one or two patterns like `path`."""
    fasta: list[File] = Field([])
    """The transcripts, spike-ins included, against which FASTQ files are quantified. With
    `counts`, a baseline takes their lengths from it."""
    quantifier: Literal["kallisto", "salmon"] = "kallisto"
    """The program that quantifies FASTQ files."""
    bootstraps: int = Field(30, ge=0, le=MAX_BOOTSTRAPS)
    """The number of bootstraps for each sample that is quantified from FASTQ files."""
    library: FastqLibrary = FastqLibrary()
    """For FASTQ files: the `strand` and, for single-end reads, the `fragment_length`."""
    spike_in_counts: File | None = None
    """A count table of the spike-ins, if they were counted separately."""
    spike_ins: str | None = None
    """A regular expression for the IDs of the spike-ins, such as `^FBgn`.

    By default ERCC, SIRV and Sequins are detected by name. With `none`, every feature is
    endogenous.
    """
    controls: Literal["stable"] | File | list[str] | None = Field(None, union_mode="left_to_right")
    """The control features: a list of IDs or a file of IDs.

    `stable` selects the most stable feature over all samples. The default is the spike-ins.
    """
    genes: File | None = None
    """A transcript-to-gene map, or a Gencode or Ensembl FASTA file. With it, genes are tested."""
    tag_counts: bool = False
    """Whether the library has one tag per molecule, as in 3' sequencing.

    Counts are then not corrected for the lengths of a gene's isoforms.
    """
    design: str = DEFAULT_DESIGN
    """A formula of the sample table's columns."""
    contrast: Contrast | list[Contrast] | None = None
    """The column, its second level and its first; or a list of several such. By default the
    design's last column: its two levels in alphabetical order, or its trend if it is numeric."""
    interaction: Interaction | list[Interaction] | None = None
    """`[COLUMN, B, A, OTHER, D, C]` tests (B over A in D) over (B over A in C); or a list of
    several such."""
    fold_threshold: float = Field(1, ge=1, le=1000)
    """Test for a fold change greater than this value, in either direction."""
    filter: Filter = Filter()
    resampling: Resampling | None = None
    truth: Truth | None = None
    methods: list[MethodEntry] | None = Field(None, min_length=1)
    """Replaces the top-level `methods` for this dataset."""

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthands(cls, raw_section: object) -> object:
        """Wrap a single `fasta` or `fastq` in a list, and default `samples` to `counts`."""
        if not isinstance(raw_section, dict):
            return raw_section
        scalar_keys = [
            key for key in ("fasta", "fastq") if isinstance(raw_section.get(key), str | Path)
        ]
        defaults = {"samples": raw_section["counts"]} if raw_section.get("counts") else {}
        return {**defaults, **raw_section, **{key: [raw_section[key]] for key in scalar_keys}}

    @field_validator("delimiter")
    @classmethod
    def _parse_delimiter(cls, value: str | None) -> str | None:
        if value is None:
            return None
        character = DELIMITER_NAMES.get(value.lower(), value)
        if character not in {*string.punctuation, " ", "\t"} - {'"'}:
            raise ValueError(f"expected one character such as ';', or 'tab', not {value!r}")
        return character

    @field_validator("contrast", "interaction", mode="before")
    @classmethod
    def _parse_effects(cls, value: object, field: ValidationInfo) -> object:
        """Validate one contrast or interaction, or a list of them. Unwrap a list of one."""
        if not value:
            return None
        is_nested = isinstance(value, list | tuple) and isinstance(value[0], list | tuple)
        effects = list(value) if is_nested else [value]  # type: ignore[call-overload]
        placeholders = ["COLUMN", "B", "A"] + ["OTHER", "D", "C"] * (
            field.field_name == "interaction"
        )
        for effect in effects:
            if not isinstance(effect, list | tuple) or len(effect) != len(placeholders):
                raise ValueError(
                    f"give [{', '.join(placeholders)}] or a list of such lists, not {effect!r}"
                )
        if len(effects) > MAX_CONTRASTS:
            raise ValueError(f"{len(effects)} are given; the limit is {MAX_CONTRASTS}")
        return effects if len(effects) > 1 else effects[0]

    @model_validator(mode="after")
    def _check_single_source(self) -> Self:
        if sum(map(bool, (self.counts, self.path, self.fastq))) > 1:
            raise ValueError("give only one of `counts`, `path` and `fastq`")
        return self

    @property
    def contrasts(self) -> list[Contrast]:
        """`contrast` as a list, which may be empty."""
        return [self.contrast] if isinstance(self.contrast, tuple) else self.contrast or []

    @property
    def interactions(self) -> list[Interaction]:
        """`interaction` as a list, which may be empty."""
        return [self.interaction] if isinstance(self.interaction, tuple) else self.interaction or []

    @property
    def files(self) -> list[Path]:
        """The input files that this section names, without those listed in the sample table."""
        candidates = [self.samples, self.counts, self.spike_in_counts, self.controls, self.genes]
        candidates += self.fasta if self.counts else []
        candidates += [self.resampling.splits] if self.resampling else []
        return [file for file in candidates if isinstance(file, Path)]

    @property
    def truth_files(self) -> list[Path]:
        """The files that `truth` names."""
        return list(filter(None, (self.truth.table, self.truth.genes))) if self.truth else []


class Download(Section):
    """A file to download, or several files with a common URL pattern."""

    url: str = Field(pattern=r"^(https?|ftp)://")
    """The file's HTTP, HTTPS or FTP URL."""
    sha256: Checksum | None = None
    """The file's SHA-256 checksum, if known."""
    each: list[str] | dict[str, Checksum] | None = None
    """Names that replace `{}` in the key and the URL, to list many files at once.

    A mapping gives each name's checksum.
    """

    @model_validator(mode="after")
    def _check_checksum_scope(self) -> Self:
        if self.each and self.sha256:
            raise ValueError("`sha256` cannot be set with `each`; map each name to its checksum")
        return self


class Fetching(Section):
    """The destination, mirror and retry count of all downloads."""

    folder: OutputDirectory = Path("downloads")
    """The download directory. Refer to a download by its path in this directory."""
    mirror: File | None = None
    """A directory of files with the same names, or with `.gz` added, used instead of the network.
    """
    retries: int = Field(3, ge=0, le=20)
    """The number of retries of a failed download."""

    def find_in_mirror(self, name: Path | str) -> Path | None:
        """Return the path of `name` in `mirror`, or None without a mirror. It may not exist.

        The path ends in `.gz` if the mirror has only a compressed copy.
        """
        if self.mirror is None:
            return None
        uncompressed, compressed = self.mirror / name, self.mirror / f"{name}.gz"
        return compressed if compressed.exists() and not uncompressed.exists() else uncompressed
