"""Overlap and merging of boxes. A row starts with left, top, width and height; a fifth column is its score."""

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import _boxes

Boxes = NDArray[np.float32]

_VOTING_IOU = 0.6


def iou(first: Boxes, second: Boxes) -> NDArray[np.float32]:
    """Intersection over union of every pair."""
    return _overlaps(first, second, of_first=False)


def covered(first: Boxes, second: Boxes) -> NDArray[np.float32]:
    """The share of each of `first` that lies inside each of `second`."""
    return _overlaps(first, second, of_first=True)


def merge(boxes: Boxes, max_iou: float, max_covered: float = 1.0) -> Boxes:
    """One box an object, best first.

    The best box removes those that overlap it by more than `max_iou`, or have more than `max_covered` of
    themselves inside it. It then takes one mean-shift step: to the mean of its near copies, weighted by score.
    """
    ranked = _checked(boxes, 5)[(-boxes[:, 4]).argsort(kind="stable")]
    return ranked[: _boxes.merge(ranked, max_iou, max_covered, _VOTING_IOU)]


def centres(boxes: Boxes) -> NDArray[np.float32]:
    return boxes[:, :2] + boxes[:, 2:4] / np.float32(2)


def _overlaps(first: Boxes, second: Boxes, of_first: bool) -> NDArray[np.float32]:
    out = np.empty((len(first), len(second)), np.float32)
    _boxes.overlaps(_checked(first, 4), _checked(second, 4), of_first, out)
    return out


def _checked(boxes: Boxes, columns: int) -> Boxes:
    if boxes.ndim != 2 or boxes.shape[1] < columns:
        raise ValueError(f"boxes need {columns} columns or more, not the shape {boxes.shape}")
    return np.ascontiguousarray(boxes, np.float32)
