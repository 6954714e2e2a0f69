"""Names for the array types."""

import numpy as np
from numpy.typing import NDArray

type Bytes = NDArray[np.uint8]
type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
