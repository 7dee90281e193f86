"""The distribution of fragment lengths, and the effective lengths that follow from it."""

import numpy as np

from spikebench.config.library import FragmentLength
from spikebench.core.arrays import Floats, Integers
from spikebench.core.errors import InputError
from spikebench.core.resources import read_resource_table
from spikebench.io.tables import read_table

MAX_FRAGMENT_LENGTH = 100_000


def compute_fragment_probabilities(settings: FragmentLength) -> Floats:
    """Return the probability of each fragment length, indexed by length."""
    if settings.table:
        weights = _read_length_weights(settings)
    elif settings.distribution == "empirical":
        distribution = read_resource_table("fragment_lengths.tsv")
        edges = np.arange(distribution["length"].max() + 2) - 0.5
        weights = np.diff(np.interp(edges, distribution["length"], distribution["probability"]))
    else:
        lengths = np.arange(int(settings.mean + 6 * settings.sd) + 2)
        log_density = -0.5 * ((lengths - settings.mean) / max(settings.sd, 1e-3)) ** 2
        weights = np.exp(log_density - log_density.max()) * (lengths > 0)
    return weights / weights.sum()


def compute_mean_and_sd(probabilities: Floats) -> tuple[float, float]:
    """Return the mean and standard deviation of `probabilities`, which is indexed by length."""
    lengths = np.arange(len(probabilities))
    mean = float(lengths @ probabilities)
    return mean, float(np.sqrt((lengths - mean) ** 2 @ probabilities))


def compute_truncated_means(lengths: Integers, weights: Floats) -> Floats:
    """Return the mean length of the fragments that fit in each of `lengths`, or 0 if none does."""
    mass = np.cumsum(weights)
    means = np.cumsum(weights * np.arange(len(weights))) / np.where(mass > 0, mass, np.inf)
    return means[np.minimum(lengths, len(weights) - 1)]


def compute_effective_lengths(lengths: Integers, probabilities: Floats) -> Floats:
    """Return each transcript's mean number of fragment starts, or 1 if no fragment fits."""
    means = compute_truncated_means(lengths, probabilities)
    return np.where(means > 0, lengths - means + 1, 1.0)


def _read_length_weights(settings: FragmentLength) -> Floats:
    """Return the weight of each fragment length in `settings.table`, indexed by length."""
    assert settings.table
    table = read_table(settings.table)
    column = table.require_column("length", "fragment_length")
    lengths = np.rint(table.parse_column(column))
    if len(invalid_rows := np.flatnonzero((lengths < 1) | (lengths > MAX_FRAGMENT_LENGTH))):
        raise table.make_cell_error(
            invalid_rows[0], column, f"is not between 1 and {MAX_FRAGMENT_LENGTH:,}"
        )
    weight_column = table.find_column_name("weight", "count", "probability", "frequency")
    if not weight_column and len(table.columns) > 1:
        table.require_column("weight")
    weights = np.bincount(
        lengths.astype(int), table.parse_column(weight_column) if weight_column else None
    )
    if not weights.any():
        raise InputError(f"{table.path}: every weight is 0")
    return weights.astype(float)
