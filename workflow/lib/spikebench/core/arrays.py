"""Type aliases for NumPy arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Integers = NDArray[np.signedinteger]
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
