"""Seeds derived from names, so that adding or reordering work changes no other draw."""

import hashlib
import json
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


def derive_seed(seed: int, *names: str | int) -> int:
    """Hash `seed` and `names` to a 48-bit seed, which fits a spreadsheet's 15 digits."""
    digest = hashlib.blake2b(json.dumps([seed, *names]).encode(), digest_size=6).digest()
    return int.from_bytes(digest)


def create_rng_factory(seed: int) -> Callable[[str], np.random.Generator]:
    """Return a function that creates an independent random generator for each named purpose.

    A setting then affects only the draws of its own purpose.
    """
    import numpy as np  # The Snakefile imports this module and must not load NumPy.

    return lambda purpose: np.random.default_rng(derive_seed(seed, purpose))
