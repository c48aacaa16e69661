import numpy as np
from numpy.typing import NDArray

class Pyramid:
    def __init__(self, plane: NDArray[np.uint8]) -> None: ...

class Scanner:
    def __init__(
        self, weights: NDArray[np.int8], gains: list[float], biases: list[float], object_cells: float, aspect: float
    ) -> None: ...
    def scan(
        self, picture: Pyramid, mask: Pyramid | None, regions: NDArray[np.float32], threshold: float
    ) -> NDArray[np.float32]: ...

def describe(
    picture: Pyramid, mask: Pyramid | None, regions: NDArray[np.float32], object_cells: float, out: NDArray[np.uint8]
) -> None: ...
