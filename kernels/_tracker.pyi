import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Step = tuple[bytes, list[int], list[tuple[int, tuple[float, float, float, float]]], float]

REST: float

class Tracks:
    def __init__(self, width: float, height: float, unknown_label: int) -> None: ...
    def resize(self, width: float, height: float) -> None: ...
    def advance(self, time: float) -> None: ...
    def expected(self) -> _Floats: ...
    def gains(self, detections: _Floats, looks: _Floats | None, traits: _Floats | None) -> _Floats: ...
    def update(
        self,
        detections: _Floats,
        looks: _Floats | None,
        traits: _Floats | None,
        gains: _Floats,
        rows: NDArray[np.int64],
        columns: NDArray[np.int64],
    ) -> _Step: ...
    def finish(self) -> _Step: ...
