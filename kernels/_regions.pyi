import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

class Planner:
    def __init__(self, window: tuple[float, ...], sizes: tuple[float, ...]) -> None: ...
    def plan(self, tracks: _Floats, pieces: _Floats, budget: float) -> _Floats: ...

def unclaimed(cells: NDArray[np.uint8], blobs: _Floats, claims: _Floats) -> _Floats: ...
