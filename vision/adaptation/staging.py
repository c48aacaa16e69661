"""Stages the hard cases that a camera's trusted tracks lack: company, cover and holes in the mask."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from watchline.kernels.boxes import Boxes, iou
from watchline.vision.adaptation.labels import Labelled
from watchline.vision.frame import Pixels
from watchline.vision.perspective import Perspective

_MAX_CUTOUTS = 200
_MARGIN = 0.05
_MIN_FILL = 0.25


@dataclass(frozen=True)
class Cutout:
    """One object alone: its luma and mask as two channels, and its box within them."""

    pixels: Pixels
    box: Boxes


def cut_out(labelled: Sequence[Labelled]) -> list[Cutout]:
    cutouts: list[Cutout] = []
    for each in labelled[:: len(labelled) // 40 + 1]:
        planes = np.dstack([each.shot.luma(), each.shot.mask()])
        alone = (iou(each.boxes, each.boxes) > 0).sum(axis=1) == 1
        for box in each.boxes[each.sure & alone]:
            corner = np.maximum(box[:2] - _MARGIN * box[3], 0).astype(int)
            right, bottom = (box[:2] + box[2:] + _MARGIN * box[3]).astype(int)
            pixels = planes[corner[1] : bottom, corner[0] : right].copy()
            if pixels.size and pixels[..., 1].mean() > 255 * _MIN_FILL:
                cutouts.append(Cutout(pixels, (box - (*corner, 0, 0)).astype(np.float32)))
    return cutouts[:_MAX_CUTOUTS]


def add_company(
    luma: Pixels,
    mask: Pixels,
    beside: Boxes,
    cutout: Cutout,
    perspective: Perspective | None,
    random: np.random.Generator,
) -> Boxes:
    """Paste the cutout next to a box, a little in front of it or behind. Returns its box."""
    left, top, width, height = beside.tolist()
    nearer = random.uniform(-0.15, 0.15)
    slope = perspective.down if perspective else 0
    foot = top + height + nearer * height / max(slope, 1)
    scale = max(height + slope * (foot - top - height), height / 2) * random.uniform(0.93, 1.07) / cutout.box[3]
    box = cutout.box * scale
    centre = left + width / 2 + random.choice([-1, 1]) * random.uniform(0.4, 1.1) * width
    shift = np.array([centre - box[0] - box[2] / 2, foot - box[1] - box[3]])
    # Only the part of the picture around the new box is touched.
    x0, y0 = np.maximum(shift, 0).astype(int)
    x1, y1 = np.minimum(shift + np.multiply(cutout.pixels.shape[1::-1], scale) + 1, luma.shape[::-1]).astype(int)
    if x1 > x0 and y1 > y0:
        move = np.array([[scale, 0, shift[0] - x0], [0, scale, shift[1] - y0]])
        placed = cv2.warpAffine(cutout.pixels, move, (int(x1 - x0), int(y1 - y0)))
        shown = (placed[..., 1] > 127) & ((nearer > 0) | (mask[y0:y1, x0:x1] == 0))
        luma[y0:y1, x0:x1][shown], mask[y0:y1, x0:x1][shown] = placed[..., 0][shown], 255
    return np.array([*(box[:2] + shift), *box[2:]], np.float32)


def hide_part(luma: Pixels, mask: Pixels, background: Pixels, box: Boxes, random: np.random.Generator) -> None:
    """Take a part of the object out of the mask, as camouflage does, or out of the picture too, as a sign does."""
    size = box[2:] * random.uniform((0.5, 0.2), (1.5, 0.5))
    corner = box[:2] + box[2:] * random.uniform(0, 1, 2) - size / 2
    (x0, y0), (x1, y1) = np.maximum([corner, corner + size], 0).astype(int)
    mask[y0:y1, x0:x1] = 0
    if random.random() < 0.5:
        luma[y0:y1, x0:x1] = background[y0:y1, x0:x1]
