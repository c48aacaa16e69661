import numpy as np
from numpy.typing import NDArray

def add(packed: bytes, start: int, end: int, layers: NDArray[np.int64], heat: NDArray[np.int64]) -> bool: ...
