import numpy as np
from numpy.typing import NDArray

def scores(samples: NDArray[np.uint8], weights: NDArray[np.float32], out: NDArray[np.float32]) -> None: ...
def descend(
    samples: NDArray[np.uint8],
    low: NDArray[np.float32],
    high: NDArray[np.float32],
    order: NDArray[np.int64],
    mean: NDArray[np.float32],
    penalty: float,
    start: float,
    bias_gain: float,
    total: NDArray[np.float32],
    average: NDArray[np.float32],
) -> float: ...
