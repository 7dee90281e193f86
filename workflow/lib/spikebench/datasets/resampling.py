"""Draw small experiments from a large one, as in the sleuth paper (Pimentel et al. 2017)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spikebench.config.datasets import Dataset, Resampling
from spikebench.core.design import Design
from spikebench.core.errors import InputError, prefix_errors, quote_names
from spikebench.core.seeds import derive_seed
from spikebench.datasets.covariates import require_column
from spikebench.datasets.formulas import build_design, build_designs
from spikebench.io.file_names import to_file_name
from spikebench.io.tables import read_table


@dataclass(frozen=True)
class Draw:
    """A subset of the samples, with its design."""

    name: str
    """A label that is safe in a file name: `all` for a dataset's only comparison."""
    samples: list[str]
    design: Design
    number: int | None = None
    """The draw's number, from 1, or None without resampling."""
    is_rest: bool = False
    """Whether these are the held-out samples of the draw with the same number."""


def draw_comparisons(samples: pd.DataFrame, dataset: Dataset, seed: int) -> list[Draw]:
    """Return the draws of `dataset`. Without resampling, each design is one draw of all samples."""
    resampling = dataset.resampling
    if resampling is None:
        designs = build_designs(samples, dataset)
        return [
            Draw(
                "all" if len(designs) == 1 else to_file_name(design.name),
                list(samples.index),
                design,
            )
            for design in designs
        ]
    samples = samples.sort_index()
    rngs = [
        np.random.default_rng(derive_seed(seed, "draw", index)) for index in range(resampling.draws)
    ]
    if resampling.kind == "null":
        with prefix_errors(dataset.samples):
            return [
                _draw_null_groups(index + 1, samples, resampling, rng)
                for index, rng in enumerate(rngs)
            ]
    full_design, *other_designs = build_designs(samples, dataset)
    if other_designs or full_design.kind != "groups":
        raise InputError("self_consistency needs a single contrast of two groups")
    splits = (
        _read_listed_splits(samples.index, resampling)
        if resampling.splits
        else _draw_random_splits(samples.index, full_design, resampling, rngs)
    )
    compared = samples[full_design.first | full_design.second]
    draws = []
    for number, subset in enumerate(splits, 1):
        for name, is_rest in (f"{number}", False), (f"{number}-rest", True):
            rows = compared[compared.index.isin(subset) != is_rest]
            design = build_designs(rows, dataset)[0]
            draws.append(Draw(name, list(rows.index), design, number, is_rest))
    return draws


def _draw_null_groups(
    number: int, samples: pd.DataFrame, resampling: Resampling, rng: np.random.Generator
) -> Draw:
    """Draw pairs of samples from one stratum each, and split them between the groups."""
    if resampling.within:
        samples = _draw_level(
            samples, require_column(resampling.within, samples), 2 * resampling.size, rng
        )
    strata = (
        samples[require_column(resampling.strata, samples)]
        if resampling.strata
        else np.zeros(len(samples))
    )
    pairs = [
        pair
        for _, stratum in samples.groupby(strata)
        for pair in rng.permutation(stratum.index)[: len(stratum) // 2 * 2].reshape(-1, 2)
    ]
    if len(pairs) < resampling.size:
        raise InputError(
            f"{resampling.size} v {resampling.size} needs {resampling.size} sample pairs "
            f"within strata, but there are {len(pairs)}"
        )
    names = list(rng.permutation(pairs)[: resampling.size].T.ravel())
    groups = pd.DataFrame({"group": np.repeat(["A", "B"], resampling.size)}, names)
    return Draw(str(number), names, build_design(groups, "~group"), number)


def _draw_level(
    samples: pd.DataFrame, column: str, min_size: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Return the samples of one level of `column`, drawn in proportion to its size."""
    levels = samples[column]
    sizes = levels.map(levels.value_counts())
    if sizes.max() < min_size:
        raise InputError(
            f"resampling.within: the largest level of '{column}' has {sizes.max()} samples; "
            f"expected at least {min_size}"
        )
    return samples[levels == rng.choice(levels[sizes >= min_size])]


def _draw_random_splits(
    names: pd.Index, design: Design, resampling: Resampling, rngs: list[np.random.Generator]
) -> Iterator[list[str]]:
    """Yield, for each of `rngs`, the names of `resampling.size` random samples of each group."""
    if min(design.first.sum(), design.second.sum()) < resampling.size + 2:
        raise InputError(f"self_consistency needs {resampling.size + 2} samples in each group")
    for rng in rngs:
        groups = names[design.first], names[design.second]
        yield [
            name for group in groups for name in rng.choice(group, resampling.size, replace=False)
        ]


def _read_listed_splits(names: pd.Index, resampling: Resampling) -> Iterator[list[str]]:
    """Yield the sample names of each draw in the table `resampling.splits`."""
    assert resampling.splits
    table = read_table(resampling.splits)
    listed = table.get_text(table.require_column("sample")).to_series()
    if len(unknown := listed[~listed.isin(names)].unique()):
        raise InputError(f"{resampling.splits}: unknown samples {quote_names(unknown)}")
    splits = listed.groupby(table.get_text(table.require_column("draw")), sort=False).agg(list)
    yield from splits[: resampling.draws]
