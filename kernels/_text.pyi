import numpy as np
from numpy.typing import NDArray

def write(
    pieces: NDArray[np.int64],
    word_ends: NDArray[np.int64],
    words: bytes,
    values: NDArray[np.int64],
    conditions: NDArray[np.uint8],
    out: NDArray[np.uint8],
) -> int: ...
