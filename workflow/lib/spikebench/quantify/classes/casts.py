"""Integer casts for kernels, annotated with the types that numba gives them."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

int64 = cast(Callable[[Any], int], np.int64)
"""`np.int64`. Its result is annotated as `int`, since the two are one type in compiled code."""
