"""Paints over a camera's privacy masks."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.store.camera_options import Masks
from watchline.vision.frame import Frame, Pixels

_GRID = 24
_GREY = 128


@dataclass(frozen=True, slots=True)
class _Stencil:
    area: tuple[slice, slice]
    """Around all that is hidden."""
    hidden: Pixels
    """Of that area: 255 where hidden."""
    visible: tuple[NDArray[np.intp], NDArray[np.intp]]
    """The rows and columns of a few pixels that stay."""


def masked(frame: Frame, masks: Masks) -> Frame:
    """A copy in which the masks are flat grey, or the frame itself if there are none.

    The grey is as bright as the rest of the picture. A fixed one would look like movement whenever the light changes,
    and would hide a dark or covered camera.
    """
    if not masks:
        return frame
    _, chroma = _stencils(masks, frame.size)
    planes = masked_luma(frame.y, masks), _paint(frame.u, chroma, _GREY), _paint(frame.v, chroma, _GREY)
    return Frame(*planes, frame.time, frame.full_range)


def masked_luma(luma: Pixels, masks: Masks) -> Pixels:
    stencil, _ = _stencils(masks, (luma.shape[1], luma.shape[0]))
    rest = luma[stencil.visible]
    return _paint(luma, stencil, int(rest.sum()) // len(rest) if len(rest) else _GREY)


def hidden_pixels(masks: Masks, size: tuple[int, int]) -> NDArray[np.bool_]:
    stencil, _ = _stencils(masks, size)
    hidden = np.zeros(size[::-1], bool)
    hidden[stencil.area] = stencil.hidden
    return hidden


def together(*sets: Masks) -> Masks:
    return tuple(dict.fromkeys(mask for masks in sets for mask in masks))


def _paint(plane: Pixels, stencil: _Stencil, level: int) -> Pixels:
    painted = plane.copy()
    area = painted[stencil.area]
    area |= stencil.hidden
    area ^= stencil.hidden & np.uint8(255 - level)
    return painted


@lru_cache(maxsize=128)
def _stencils(masks: Masks, size: tuple[int, int]) -> tuple[_Stencil, _Stencil]:
    """Drawn on the colour planes and widened there, so that every pixel that a mask touches is hidden in all three."""
    width, height = size
    half = np.zeros(((height + 1) // 2, (width + 1) // 2), np.uint8)
    for mask in masks:
        # One at a time: where the polygons of one call overlap, they cancel.
        cv2.fillPoly(half, [np.rint(np.multiply(mask, size) / 2 - 0.5).astype(np.int32)], 255)
    wide = np.asarray(cv2.dilate(half, np.ones((3, 3), np.uint8)), np.uint8)
    return _stencil(wide.repeat(2, axis=0).repeat(2, axis=1)[:height, :width]), _stencil(wide)


def _stencil(hidden: Pixels) -> _Stencil:
    left, top, width, height = cv2.boundingRect(hidden)
    area = np.s_[top : top + height, left : left + width]
    step = max(hidden.shape) // _GRID + 1
    rows, columns = np.nonzero(hidden[::step, ::step] == 0)
    return _Stencil(area, hidden[area].copy(), (rows * step, columns * step))
