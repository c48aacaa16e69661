import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

class Gatherer:
    def __init__(self, any_size: int) -> None: ...
    def set_yardstick(
        self, base: float, across: float, down: float, least: tuple[float, float, float], known: bool
    ) -> None: ...
    def gather(
        self,
        difference: NDArray[np.int16],
        mask: NDArray[np.uint8],
        blobs: _Floats,
        pieces: _Floats,
        found: _Floats,
        tracks: _Floats,
    ) -> tuple[_Floats, _Floats]: ...
