from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def quantise(
    seen_array: NDArray[np.void], ended: Sequence[int], known: int, overhead: bool, out_array: NDArray[np.void]
) -> None: ...
