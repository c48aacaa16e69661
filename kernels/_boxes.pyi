import numpy as np
from numpy.typing import NDArray

def overlaps(
    first: NDArray[np.float32], second: NDArray[np.float32], of_first: bool, out: NDArray[np.float32]
) -> None: ...
def merge(boxes: NDArray[np.float32], max_iou: float, max_covered: float, voting_iou: float) -> int: ...
