import numpy as np
from numpy.typing import NDArray

_Bytes = NDArray[np.uint8]

def measure(
    y: _Bytes, u: _Bytes, v: _Bytes, mask: _Bytes, boxes: NDArray[np.float32], names: _Bytes
) -> NDArray[np.float32]: ...
