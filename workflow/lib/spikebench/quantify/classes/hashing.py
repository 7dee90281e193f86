"""The integer hash of the `classes` kernels."""

import numpy as np
from numpy import uint64

from spikebench.runtime.kernels import define_kernel


@define_kernel(_nrt=False)
def hash_integer(value: int) -> np.uint64:
    """Return output number `value` of SplitMix64 (Steele et al. 2014), counting from 0."""
    bits = (uint64(value) + uint64(1)) * uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))
