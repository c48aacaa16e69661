import numpy as np
from numpy.typing import NDArray

MAX_HEADER_BYTES: int
MAX_POINT_BYTES: int

def pack(
    points_array: NDArray[np.void],
    starts: NDArray[np.int64],
    base_time: int,
    pieces_array: NDArray[np.void],
    segments_array: NDArray[np.uint64],
    data_array: NDArray[np.uint8],
) -> tuple[int, int] | None: ...
def check(packed: bytes) -> None: ...
def unpack_pieces(packed: bytes, wanted: NDArray[np.int64], out_array: NDArray[np.void]) -> int: ...
