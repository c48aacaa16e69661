"""Histograms of oriented gradients at any place and scale, and linear templates over them.

After Dalal and Triggs (2005), with the compact cell of Felzenszwalb et al. (2010). A cell is 4 x 4 samples of the
resampled picture, and 32 bytes from 0 to 63:

| Channels | Content |
|---|---|
| 0-15 | 16 signed directions, from pointing right and turning downwards |
| 16-23 | the same without their sign |
| 24-27 | the cell's share of the gradient in its four 2 x 2 blocks: upper left, upper right, lower left, lower right |
| 28-31 | the share of foreground in its quarters, in the same order; 0 without a mask |

Votes are interpolated in place and direction. Each direction is L2-normalised by the cell's four blocks, clipped at
0.2 and summed. Beyond the picture its edge repeats, and so does the energy of a grid's outer cells.

A *region* is a grid of windows, one cell apart, as five floats: the centre x and y of the first window, the height
of the object that a window looks for, all in pixels, and the number of windows across and down.
"""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import _hog
from watchline.kernels.boxes import Boxes

CELL_SAMPLES = 4
CHANNELS = 32
MAX_VALUE = 63
FOREGROUND = slice(28, 32)
MAX_WINDOWS = 10_000
"""Of a region, each way."""
OUTPUTS = 5
"""A template gives a score, a shift right and down in object heights, and the logarithms of width and height."""

Cells = NDArray[np.uint8]
Regions = NDArray[np.float32]
T = TypeVar("T", bound=np.generic)

_MIRRORED_CHANNELS = np.r_[(8 - np.arange(16)) % 16, 16 + (8 - np.arange(8)) % 8, 24 + (np.arange(8) ^ 1)]


@dataclass(frozen=True)
class Window:
    """A grid of cells, centred on an object."""

    rows: int
    columns: int
    object_cells: float
    """The object's height in cells."""
    aspect: float
    """The object's usual width over its height."""

    def __post_init__(self) -> None:
        if not (1 <= self.rows <= 64 and 2 <= self.columns <= 64 and self.columns % 2 == 0):
            raise ValueError("a window has up to 64 rows and an even number of columns, up to 64")
        if not (1 <= self.object_cells <= 64 and 0.01 <= self.aspect <= 100):
            raise ValueError("a window's object is 1 to 64 cells tall, with an aspect from 0.01 to 100")

    @property
    def height_px(self) -> float:
        """The object height that is described without enlarging or shrinking the picture."""
        return self.object_cells * CELL_SAMPLES


class Picture:
    """A luma plane and, if there is one, its foreground mask, ready to be described at any scale."""

    def __init__(self, luma: NDArray[np.uint8], mask: NDArray[np.uint8] | None = None) -> None:
        if mask is not None and mask.shape != luma.shape:
            raise ValueError(f"a mask of shape {mask.shape} does not fit a picture of shape {luma.shape}")
        self.luma = _pyramid(luma)
        self.mask = None if mask is None else _pyramid(mask)
        self.size = luma.shape[1], luma.shape[0]

    def describe(self, window: Window, places: NDArray[np.float32]) -> Cells:
        """The cells of a window at each of `places`: rows of centre x, centre y and object height."""
        if not (np.abs(places) < 1e6).all() or not (places[:, 2] > 0).all():
            raise ValueError("a place needs a finite centre and a positive height")
        out = np.empty((len(places), window.rows, window.columns, CHANNELS), np.uint8)
        regions = np.ones((len(places), 5), np.float32)
        regions[:, :3] = places
        _hog.describe(self.luma, self.mask, regions, window.object_cells, out)
        return out


class Template:
    """Linear scoring and box regression on a window, with the weights rounded to 8 bits."""

    def __init__(self, window: Window, weights: NDArray[np.float32], biases: NDArray[np.float32]) -> None:
        if weights.shape != (OUTPUTS, window.rows, window.columns, CHANNELS) or biases.shape != (OUTPUTS,):
            raise ValueError(f"weights of shape {weights.shape} do not fit their window")
        if not (np.isfinite(weights).all() and np.isfinite(biases).all()):
            raise ValueError("weights must be finite")
        self.window, self.weights, self.biases = window, weights, biases
        gains = np.abs(weights).max(axis=(1, 2, 3), keepdims=True) / 127 + np.float32(1e-20)
        rounded = np.ascontiguousarray(np.rint(weights / gains), np.int8)
        self._scanner = _hog.Scanner(
            rounded, gains.ravel().tolist(), biases.tolist(), window.object_cells, window.aspect
        )

    def __reduce__(self) -> tuple[type["Template"], tuple[object, ...]]:
        return Template, (self.window, self.weights, self.biases)

    def scan(self, picture: Picture, regions: Regions, threshold: float) -> Boxes:
        """The windows that reach `threshold` and beat their four neighbours.

        Each row has the regressed box, the score and the index of its region.
        """
        if regions.ndim != 2 or regions.shape[1] != 5:
            raise ValueError(f"regions need five columns, not the shape {regions.shape}")
        return self._scanner.scan(picture.luma, picture.mask, regions, threshold)


def mirror(cells: NDArray[T]) -> NDArray[T]:
    """The cells (or weights) of the same window in the mirrored picture."""
    return cells[..., ::-1, _MIRRORED_CHANNELS]


def _pyramid(plane: NDArray[np.uint8]) -> _hog.Pyramid:
    if plane.ndim != 2 or not plane.size or (plane.shape[1] > 1 and plane.strides[1] != 1):
        raise ValueError("a plane needs pixels, adjacent within each row")
    return _hog.Pyramid(plane)
