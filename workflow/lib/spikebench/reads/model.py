"""A library's settings, as the tables from which reads are drawn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spikebench.config.library import Library
from spikebench.core.arrays import Bytes, Floats, Integers
from spikebench.core.installation import RESOURCES
from spikebench.reference.fragments import compute_fragment_probabilities

QUANTILE_COUNT = 2**16
MAX_QUALITY = 41


@dataclass(frozen=True)
class ReadModel:
    """The distributions of a fragment's length, start, strand and sequencing errors."""

    fragment_lengths: Integers
    """Evenly spaced quantiles, so that a draw is one look-up."""
    positions: Floats
    """Quantiles of a fragment's start, from 0 (5') to 1 (3'). Empty if the start is uniform."""
    antisense_probability: float
    """The probability that the first read is the reverse complement of the transcript."""
    error_rates: Floats
    """Substitution probabilities, shape (mate_count, read_length)."""

    @property
    def mate_count(self) -> int:
        """The number of reads of each fragment."""
        return len(self.error_rates)

    @property
    def qualities(self) -> Bytes:
        """The Phred+33 characters of `error_rates`, shape (mate_count, read_length)."""
        phred = -10 * np.log10(np.maximum(self.error_rates, 10 ** (-MAX_QUALITY / 10)))
        return (np.rint(phred) + 33).astype(np.uint8)


def build_read_model(library: Library) -> ReadModel:
    """Tabulate the distributions that `library` specifies."""
    grid = (np.arange(QUANTILE_COUNT) + 0.5) / QUANTILE_COUNT
    cumulative = np.cumsum(compute_fragment_probabilities(library.fragment_length))
    positions = np.empty(0)
    if library.positional_bias != "none":
        bias = _read_resource("positional_bias.tsv")
        weights = bias[library.positional_bias]
        cumulative_fractions = np.cumsum(weights) / weights.sum()
        positions = np.interp(grid, [0, *cumulative_fractions], [0, *bias["up_to"]])
    return ReadModel(
        fragment_lengths=np.searchsorted(cumulative, grid).astype(np.int32),
        positions=positions,
        antisense_probability={"forward": 0.0, "unstranded": 0.5, "reverse": 1.0}[library.strand],
        error_rates=_interpolate_error_rates(library),
    )


def _interpolate_error_rates(library: Library) -> Floats:
    """Return the substitution probabilities of `library`, shape (mate_count, read_length)."""
    mates = ["mate1", "mate2"] if library.paired else ["single"]
    profile = library.errors.profile
    if isinstance(profile, list):
        curves = [profile] * len(mates)
    elif profile == "uniform":
        curves = [[library.errors.rate]] * len(mates)
    else:
        curves = [_read_resource("error_rates.tsv")[f"{profile}_{mate}"].tolist() for mate in mates]
    relative_positions = np.linspace(0, 1, library.read_length)
    return np.array(
        [np.interp(relative_positions, np.linspace(0, 1, len(curve)), curve) for curve in curves]
    )


def _read_resource(name: str) -> pd.DataFrame:
    return pd.read_csv(RESOURCES / name, sep="\t", comment="#")
