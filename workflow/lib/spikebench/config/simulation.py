"""The simulation settings of a study, from copies per cell to true counts."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from spikebench.config.base import File, Proportion, Section

MAX_REPLICATES = 500
MAX_READS = 2_000_000_000
READS_PER_TRANSCRIPT = 150
"""As in the paper: 30 M over 200,000."""

Replicates = Annotated[int, Field(ge=2, le=MAX_REPLICATES)]
Fold = Annotated[float, Field(ge=1e-3, le=1e3)]
LogSd = Annotated[float, Field(ge=0, le=2)]
Dispersion = Annotated[float, Field(ge=0, le=100)]


class FoldChange(Section):
    """The sizes of the changes."""

    distribution: Literal["truncated_normal", "uniform", "discrete"] = "truncated_normal"
    """The distribution of a change's size. A decrease is the reciprocal of a drawn size."""
    floor: float = Field(1.5, ge=1, le=1e3)
    """The smallest change of `truncated_normal` and `uniform`."""
    ceiling: float = Field(3, gt=1, le=1e3)
    """The largest change of `uniform`."""
    mean: Fold = 2
    """The mean of the normal distribution, before truncation."""
    sd: float = Field(2, gt=0, le=1e3)
    """The standard deviation of the normal distribution, before truncation."""
    values: list[Annotated[float, Field(gt=1, le=1e3)]] = Field([2], min_length=1)
    """The sizes of `discrete`."""
    weights: list[PositiveFloat] | None = None
    """The relative frequency of each of `values`. By default they are equal."""
    table: File | None = None
    """A table of `target_id` and `log2fc` for the tested features. It replaces the drawn changes;
    a feature that it does not list is unchanged."""

    @model_validator(mode="after")
    def _check_distribution(self) -> Self:
        if self.distribution == "uniform" and self.ceiling <= self.floor:
            raise ValueError(
                f"`ceiling` must be above `floor` ({self.floor:g}), not {self.ceiling:g}"
            )
        if self.weights and len(self.weights) != len(self.values):
            raise ValueError(f"{len(self.weights)} weights for {len(self.values)} values")
        if self.distribution != "discrete" and (self.weights or self.values != [2]):
            raise ValueError("`values` and `weights` need `distribution: discrete`")
        return self


class SpikeIns(Section):
    """The amount of the spike-ins, and their sources of error."""

    fraction: float = Field(0.02, ge=0, le=0.9)
    """The spike-ins' fraction of the first group's molecules. 0 adds none."""
    mix: tuple[Literal[1, 2], Literal[1, 2]] = (1, 1)
    """Which of the kit's first two mixes each group gets."""
    added: Literal["per_cell", "per_total_rna"] = "per_cell"
    """The same amount for each cell, or for each microgram of RNA, rRNA included."""
    dosing_error: tuple[LogSd, LogSd] = (0, 0)
    """Standard deviation of the natural logarithm of a sample's dose, in the first and the second
    group. One number means both."""
    dosing_bias: Fold = 1
    """Multiplies the dose of the second group."""
    recovery_sd: LogSd = 0
    """Standard deviation of the log recovery between spike-ins, constant over samples."""
    recovery_noise: LogSd = 0
    """Standard deviation of the log recovery, drawn for each spike-in and sample."""
    group_recovery_sd: LogSd = 0
    """Standard deviation, over spike-ins, of the natural logarithm of the second group's recovery
    over the first's, as between library batches."""
    dispersion: Literal["measured", "endogenous"] | Dispersion = "measured"
    """Their negative binomial dispersion. `measured` is the baseline's, if it has one for them, or
    else 0.01, as in public data. `endogenous` is that of transcripts of similar TPM, as in the
    paper."""
    set_aside: bool = True
    """Exclude the controls from the conventional normalizations and their tests. The paper did not.
    """

    @field_validator("dosing_error", mode="before")
    @classmethod
    def _expand_dosing_error(cls, value: object) -> object:
        return value if isinstance(value, list | tuple) else (value, value)

    @field_validator("dispersion", mode="wrap")
    @classmethod
    def _report_all_dispersion_forms(
        cls, value: object, validate: ValidatorFunctionWrapHandler
    ) -> object:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError(
                f"expected 'measured', 'endogenous' or a number from 0 to 100, not {value!r}"
            ) from None


class Rrna(Section):
    """Ribosomal RNA, which is not sequenced but affects a dose that is `per_total_rna`."""

    share: float = Field(0.8, ge=0, lt=1)
    """Its fraction of the first group's RNA mass."""
    change: Fold = 1
    """Multiplies the rRNA of the second group."""
    variation: LogSd = 0
    """Standard deviation of its logarithm between samples."""


class BatchEffect(Section):
    """Differences between batches or, in a paired design, between subjects."""

    fraction: Proportion = 0
    """The fraction of transcripts that differ between batches."""
    sd: LogSd = 0.5
    """Standard deviation of the natural logarithm of the ratio between two batches."""
    batches: int = Field(2, ge=2)
    """The number of batches. Each group's samples are assigned to them in rotation."""
    assignments: list[PositiveInt] | None = None
    """In place of `batches`: each sample's batch number, the first group's samples first. Unequal
    proportions confound the batch with the group."""
    in_design: bool = True
    """Whether the methods' design includes the batch."""


class Outliers(Section):
    """Counts that are extreme in a single sample."""

    fraction: Proportion = 0
    """The fraction of transcripts with an outlier in one sample."""
    fold: Fold = 10
    """Multiplies that sample's expected count."""


class Thinning(Section):
    """Simulation by binomial thinning of a real count table."""

    counts: File | None = None
    """A real count table of samples that do not differ. Changes are thinned into it, in place of
    the reference and the negative binomial."""
    samples: tuple[str, ...] | None = None
    """The columns to draw the groups from. By default all that hold counts."""
    features: int | None = Field(None, ge=100)
    """For speed, use only this many of the expressed features, spread evenly over expression."""
    spike_ins: str | None = None
    """A regular expression for the table's own spike-ins, if they are not of a kit."""
    spike_in_counts: File | None = None
    """The spike-ins' count table, if it is a separate file."""
    keep_spike_ins: bool = False
    """Use the real spike-ins, with their real dosing error, in place of simulated ones."""

    @property
    def files(self) -> list[Path]:
        """The count tables that thinning reads."""
        return list(filter(None, (self.counts, self.spike_in_counts)))


class Simulation(Section):
    """The parameters that determine an experiment's true counts."""

    replicates: tuple[Replicates, Replicates] = (5, 5)
    """Samples in the first and the second group. One number means both."""
    depth: int | None = Field(None, ge=1000, le=MAX_READS)
    """Reads, or pairs, in a sample. By default 150 for each transcript, as in the paper."""
    depth_variation: LogSd = 0.025
    """Standard deviation of the log depth within each group."""
    relative_depths: list[Fold] | None = None
    """A multiplier of the depth for each sample, the first group's first."""
    feature_level: Literal["transcript", "gene"] = "transcript"
    """The features for which changes are drawn, and which are tested and scored."""
    changed_fraction: Proportion = 0.05
    """The fraction of all features that change. They are drawn among the eligible ones."""
    eligible_tpm: float = Field(1, ge=0)
    """The lowest baseline TPM of a feature that may change."""
    tested_changed_fraction: Proportion | None = None
    """In place of `changed_fraction` and `eligible_tpm`: the probability that a feature changes,
    whatever its expression.
    """
    up_fraction: Proportion = 0.5
    """The fraction of the changes that are increases."""
    fold_change: FoldChange = FoldChange()
    isoform_switch_fraction: Proportion = 0
    """The fraction of multi-isoform genes whose two major isoforms exchange their copies in the
    second group, at a constant gene total."""
    global_shift: Fold = 1
    """Multiplies every endogenous transcript in the second group, except reference genes."""
    total_rna_change: tuple[PositiveFloat, PositiveFloat] | None = None
    """Changes are drawn again, up to 2,000 times, until the total's change is in this range."""
    dispersion_scale: float = Field(1, ge=0, le=100)
    """Multiplies the baseline's dispersions. 0 gives Poisson counts."""
    coexpression: bool = True
    """Features vary together between replicates, as the baseline's loadings describe. Without it
    they are independent, as in the paper."""
    spike_ins: SpikeIns = SpikeIns()
    rrna: Rrna = Rrna()
    reference_genes: int = Field(0, ge=0, le=1000)
    """Use this many well-expressed transcripts, held constant, as controls instead of spike-ins."""
    gc_bias: Literal["none", "random"] | list[Annotated[int, Field(ge=0, le=7)]] = "none"
    """One of polyester's seven curves for each sample: at random, or listed (0 is no bias)."""
    batch_effect: BatchEffect = BatchEffect()
    outliers: Outliers = Outliers()
    thinning: Thinning = Thinning()

    @model_validator(mode="before")
    @classmethod
    def _expand_replicates(cls, raw_config: object) -> object:
        if isinstance(raw_config, dict) and isinstance(size := raw_config.get("replicates"), int):
            return {**raw_config, "replicates": (size, size)}
        return raw_config

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        sample_count = sum(self.replicates)
        for name in ("relative_depths", "gc_bias"):
            if isinstance(values := getattr(self, name), list) and len(values) != sample_count:
                raise ValueError(f"`{name}` has {len(values)} entries for {sample_count} samples")
        if self.total_rna_change and self.total_rna_change[0] >= self.total_rna_change[1]:
            raise ValueError("`total_rna_change` must be [lowest, highest]")
        if self.total_rna_change and self.fold_change.table:
            raise ValueError("`total_rna_change` cannot be set with `fold_change.table`")
        if self.thinning.counts:
            if self.feature_level == "gene" or self.isoform_switch_fraction:
                raise ValueError(
                    "`thinning` tests the table's own rows, so it allows neither "
                    "`feature_level: gene` nor `isoform_switch_fraction`"
                )
            unused = ["depth", "relative_depths", "gc_bias", "dispersion_scale", "coexpression"]
            for name in unused:
                if getattr(self, name) != Simulation.model_fields[name].default:
                    raise ValueError(
                        f"`{name}` cannot be set with `thinning`: the table has its own"
                    )
        if self.thinning.keep_spike_ins and self.spike_ins != SpikeIns(
            set_aside=self.spike_ins.set_aside
        ):
            raise ValueError("`spike_ins` cannot be set with `thinning.keep_spike_ins`")
        return self

    @model_validator(mode="after")
    def _check_batches(self) -> Self:
        effect, (first_count, second_count) = self.batch_effect, self.replicates
        if effect.assignments is None:
            if effect.fraction and effect.batches > min(self.replicates):
                raise ValueError("`batch_effect.batches` is more than the samples in a group")
            return self
        batches, sample_count = effect.assignments, first_count + second_count
        if len(batches) != sample_count:
            raise ValueError(
                f"`batch_effect.assignments` has {len(batches)} entries for {sample_count} samples"
            )
        if not 2 <= (batch_count := len(set(batches))) <= sample_count - 2:
            raise ValueError(
                f"`batch_effect.assignments` has {batch_count} distinct values; expected 2 to "
                f"{sample_count - 2}"
            )
        if self.has_covariates and set(batches[:first_count]).isdisjoint(batches[first_count:]):
            raise ValueError(
                "`batch_effect.assignments` puts no batch in both groups, so the design matrix is "
                "rank deficient; share a batch, or set `in_design: false`"
            )
        return self

    @property
    def files(self) -> list[Path]:
        """The tables that the simulation reads, besides the reference."""
        return [*self.thinning.files, *filter(None, [self.fold_change.table])]

    @property
    def has_controls(self) -> bool:
        """Whether there are spike-ins or reference genes."""
        return bool(self.reference_genes or self.spike_ins.fraction)

    @property
    def has_covariates(self) -> bool:
        """Whether the design includes the batch."""
        return bool(self.batch_effect.fraction and self.batch_effect.in_design)

    def get_depth(self, transcript_count: int) -> int:
        """Return `depth`, or its default for a reference of `transcript_count` transcripts."""
        return self.depth or READS_PER_TRANSCRIPT * transcript_count
