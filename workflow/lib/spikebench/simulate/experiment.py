"""One simulated experiment: its true counts, and the ground truth that methods do not receive."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow.parquet

from spikebench.config.simulation import Simulation
from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.core.scale import center_factors

GROUPS = "A", "B"
COPIES = [f"copies_{group}" for group in GROUPS]
ROUNDING_TOLERANCE = 1e-12
"""A smaller log2 fold change is the rounding error of a sum over switched isoforms."""


@dataclass(frozen=True)
class Experiment:
    """The true counts of one simulated experiment, with their ground truth."""

    transcripts: pd.DataFrame
    """One row per transcript: its gene, length, GC content and role; copies per cell, expected
    reads and fold changes; and a column of drawn counts for each sample.
    """
    samples: pd.DataFrame
    """One row per sample: `condition`, `batch`, `depth`, `dose` and `true_scale`."""

    @property
    def counts(self) -> Integers:
        """The drawn counts, shape (transcript_count, sample_count)."""
        return self.transcripts[self.samples.index].to_numpy()

    @property
    def controls(self) -> pd.DataFrame:
        """The controls' nominal amounts, without dosing error, as controls x samples."""
        copies = self.transcripts.loc[self.transcripts["control"]]
        return copies["copies_" + self.samples["condition"]].set_axis(self.samples.index, axis=1)

    @cached_property
    def truth(self) -> pd.DataFrame:
        """One row per tested feature: its role, copies per cell and fold changes."""
        flags = ["spike_in", "control", "isoform_switch"]
        truth = self.transcripts[[*flags, *COPIES]]
        if not np.array_equal(feature_ids := self.transcripts["feature_id"], truth.index):
            sums = truth.groupby(feature_ids, sort=False).sum()
            truth = sums.astype(dict.fromkeys(flags, bool)).rename_axis("target_id")
        return truth.assign(**compute_changes(truth[COPIES].to_numpy()))

    def save(self, stem: Path) -> None:
        """Write `stem`.transcripts.parquet and `stem`.samples.tsv."""
        # Few columns repeat enough to gain from dictionary encoding.
        self.transcripts.to_parquet(
            f"{stem}.transcripts.parquet", use_dictionary=False, compression="zstd"
        )
        self.samples.to_csv(f"{stem}.samples.tsv", sep="\t")

    @classmethod
    def load(cls, stem: Path) -> Self:
        """Read the files that `save` wrote at `stem`."""
        transcripts = pyarrow.parquet.ParquetFile(f"{stem}.transcripts.parquet").read(
            use_threads=False
        )
        return cls(transcripts.to_pandas(use_threads=False), load_samples(stem))


def load_samples(stem: Path) -> pd.DataFrame:
    """Read only the sample table that `Experiment.save` wrote at `stem`."""
    return pd.read_csv(f"{stem}.samples.tsv", sep="\t", index_col=0)


def assign_groups_and_batches(settings: Simulation) -> tuple[Integers, Integers]:
    """Return each sample's group index and batch index."""
    groups, effect = np.repeat([0, 1], settings.replicates), settings.batch_effect
    if effect.assignments:
        return groups, np.unique(effect.assignments, return_inverse=True)[1]
    within = np.concatenate([np.arange(size) for size in settings.replicates])
    return groups, within % effect.batches


def build_experiment(
    features: pd.DataFrame,
    copies: Floats,
    is_control: Mask,
    expected: Floats,
    counts: Integers,
    scales: Floats,
    doses: Floats,
    settings: Simulation,
) -> Experiment:
    """Assemble an experiment's tables.

    `copies` holds the nominal copies per cell, shape (feature_count, 2). `expected` and `counts`
    have shape (feature_count, sample_count); `scales` and `doses` have one value per sample.
    """
    groups, batches = assign_groups_and_batches(settings)
    sample_names = [
        f"{group}{index + 1}"
        for group, size in zip(GROUPS, settings.replicates, strict=True)
        for index in range(size)
    ]
    feature_ids = features.index.to_series()
    if settings.feature_level == "gene":
        # A control stays a separate feature, because the methods receive its nominal amount.
        feature_ids = feature_ids.where(is_control, features["gene_id"])
    truth = {
        "feature_id": feature_ids,
        "control": is_control,
        **dict(zip(COPIES, copies.T, strict=True)),
        **compute_changes(copies),
        **{
            f"expected_{name}": expected[:, groups == index].mean(axis=1)
            for index, name in enumerate(GROUPS)
        },
        **dict(zip(sample_names, counts.T, strict=True)),
    }
    samples = {
        "condition": np.array(GROUPS)[groups],
        "batch": [f"b{batch + 1}" for batch in batches],
        "depth": counts.sum(axis=0),
        "dose": doses,
        "true_scale": center_factors(scales),
    }
    transcripts = pd.concat(
        [
            features.reindex(columns=["gene_id", "length", "gc", "spike_in", "isoform_switch"]),
            pd.DataFrame(truth, features.index),
        ],
        axis=1,
    )
    return Experiment(transcripts, pd.DataFrame(samples, pd.Index(sample_names, name="sample")))


def compute_changes(copies: Floats) -> dict[str, Floats | Mask]:
    """Return the truth's fold change columns, from copies of shape (feature_count, 2).

    `apparent_log2fc` is the change in a feature's proportion. An absent feature does not change.
    """
    first, second = copies.T
    log2fc = np.log2(np.divide(second, first, out=np.ones(len(first)), where=first > 0))
    log2fc[np.abs(log2fc) < ROUNDING_TOLERANCE] = 0
    apparent = np.where(first > 0, log2fc - np.log2(second.sum() / first.sum()), 0)
    return {
        "log2fc": log2fc,
        "apparent_log2fc": apparent,
        "same_sign": np.sign(log2fc) == np.sign(apparent),
    }
