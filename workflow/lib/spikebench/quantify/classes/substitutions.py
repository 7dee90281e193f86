"""Sequencing errors of reads whose bases are never written."""

from typing import NamedTuple

import numpy as np

from spikebench.core.arrays import Bytes, Floats, Integers

QUANTILE_COUNT = 2**16


class Substitutions(NamedTuple):
    """Sequencing errors, sorted by read and then by offset."""

    reads: Integers
    """`fragment * mate_count + mate`."""
    offsets: Integers
    """From the first base that is sequenced."""
    masks: Bytes
    """1 to 3: the exclusive or of the true and the sequenced base, on either strand."""


class SubstitutionSampler:
    """A Poisson process along the bases of consecutive fragments. An event makes its base wrong."""

    def __init__(self, error_rates: Floats) -> None:
        """`error_rates` is mates x bases."""
        self._mate_count, self._read_length = error_rates.shape
        hazards = np.cumsum(-np.log1p(-error_rates))
        self._total_hazard = hazards[-1]
        quantiles = (np.arange(QUANTILE_COUNT) + 0.5) / QUANTILE_COUNT
        self._quantile_offsets = np.searchsorted(hazards, quantiles * hazards[-1])

    def draw_substitutions(self, fragment_count: int, rng: np.random.Generator) -> Substitutions:
        """Draw the errors in the reads of `fragment_count` fragments."""
        event_count = rng.poisson(fragment_count * self._total_hazard)
        events = np.sort(rng.integers(fragment_count * QUANTILE_COUNT, size=event_count))
        positions = events // QUANTILE_COUNT * self._mate_count * self._read_length
        positions += self._quantile_offsets[events % QUANTILE_COUNT]
        positions = positions[np.diff(positions, prepend=-1) > 0]
        reads = positions // self._read_length
        masks = rng.integers(1, 4, len(reads), np.uint8)
        return Substitutions(reads, positions - reads * self._read_length, masks)
