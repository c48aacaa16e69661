import numpy as np
from numpy.typing import NDArray

def measure(ground_array: NDArray[np.void], feet: NDArray[np.float64], out: NDArray[np.float64]) -> None: ...
