"""Where tracks spend their time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import _track_heat

CELLS = 64
"""Across the picture, in both directions."""


def heat(packed: bytes, labels: Sequence[int], start_ms: int = -(2**62), end_ms: int = 2**62) -> NDArray[np.int64]:
    """A grid of milliseconds for each label. Each point in the range adds the time since the point before it.

    The first point of a piece adds as much as the second.
    """
    layers = np.full(256, -1, np.int64)
    layers[list(labels)] = np.arange(len(labels))
    grids = np.zeros((len(labels), CELLS, CELLS), np.int64)
    if not _track_heat.add(packed, start_ms, end_ms, layers, grids):
        raise ValueError("a block of tracks is damaged")
    return grids
