import numpy as np
from numpy.typing import NDArray

class Watcher:
    first_cells: int
    last_cells: int
    def __init__(
        self,
        kind: int,
        wanted: int,
        shape: NDArray[np.float64],
        target: NDArray[np.float64],
        arrow: tuple[float, float],
        reach: float,
        duration: int,
        filter: dict[str, float],
        grounds: NDArray[np.void],
    ) -> None: ...
    def set_labels(self, passing: bytes) -> None: ...
    def feed(self, points_array: NDArray[np.void]) -> int: ...
    def take(self) -> bytearray: ...
    def undecided_since(self) -> int: ...
    def map_cells(self) -> None: ...
    def scan(self, packed: bytes, whole: bool) -> int: ...
