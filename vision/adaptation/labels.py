"""Labels a camera's shots by the tracks that can be trusted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.boxes import Boxes, centres, covered
from watchline.kernels.hog import Picture
from watchline.vision.adaptation.sampler import Shot
from watchline.vision.model import Model
from watchline.vision.perspective import Perspective
from watchline.vision.tracks import UNKNOWN

MIN_SECONDS = 1.0
MIN_TRAVEL = 0.25
"""In the object's heights. A bush sways, and a post in headlights flickers, but neither goes anywhere."""
MIN_ANCHOR_MARGIN = -0.6
MAX_MISFIT = 9
MAX_HIDDEN = 0.6
MAX_GAP_SECONDS = 0.5
SMOOTH_SECONDS = 0.15


@dataclass(frozen=True)
class Labelled:
    """A shot with its model-labelled objects of one class, in pixels."""

    shot: Shot
    boxes: Boxes
    tracks: NDArray[np.int64]
    sure: NDArray[np.bool_]
    """The other boxes may or may not be objects, and are used as neither."""
    others: Boxes
    """Trusted objects of other classes."""

    def only_if(self, condition: NDArray[np.bool_]) -> "Labelled":
        return Labelled(self.shot, self.boxes, self.tracks, self.sure & condition, self.others)

    def only_sure(self) -> "Labelled":
        return Labelled(self.shot, self.boxes[self.sure], self.tracks[self.sure], self.sure[self.sure], self.others)

    def in_plain_view(self) -> "Labelled":
        """Doubt the objects that nearer ones hide, and those that reach the picture's edge."""
        boxes, feet = self.boxes, self.boxes[:, 1] + self.boxes[:, 3]
        hidden = (covered(boxes, boxes) * (feet[None] > feet[:, None])).sum(axis=1)
        inside = (boxes[:, :2] > 1).all(axis=1) & (boxes[:, :2] + boxes[:, 2:] < np.subtract(self.shot.size, 2)).all(
            axis=1
        )
        return self.only_if((hidden < MAX_HIDDEN) & inside)

    def fitting(self, perspective: Perspective) -> "Labelled":
        return self.only_if(perspective.in_pixels(self.shot.size).misfit(self.boxes) < MAX_MISFIT)


def label_by_tracks(shots: Sequence[Shot], anchor: Model) -> list[Labelled]:
    """Trust a track that lasts and travels, and that the `anchor` model recognises.

    The tracks may come from an adapted model, but the anchor never learns from them. So an adapted model's
    mistakes do not become the next one's lessons.
    """
    labelled = [_label(shot, anchor.label) for shot in shots]
    margins = defaultdict(list)
    for each in labelled:
        if each.sure.any():
            for track, margin in zip(each.tracks[each.sure], _margins(anchor, each), strict=True):
                margins[track].append(margin)
    trusted = [track for track, values in margins.items() if np.median(values) >= MIN_ANCHOR_MARGIN]
    return [each.only_if(np.isin(each.tracks, trusted)) for each in labelled]


def _margins(anchor: Model, labelled: Labelled) -> NDArray[np.float32]:
    boxes = labelled.boxes[labelled.sure]
    cells = boxes[:, 3:4] / anchor.window.object_cells
    regions = np.hstack([centres(boxes) - cells, boxes[:, 3:4], np.full((len(boxes), 2), 3)]).astype(np.float32)
    found = anchor.template.scan(Picture(labelled.shot.luma(), labelled.shot.mask()), regions, -np.inf)
    best = np.full(len(boxes), -np.inf, np.float32)
    np.maximum.at(best, found[:, 5].astype(int), found[:, 4])
    return best


def _label(shot: Shot, label: str) -> Labelled:
    rows = np.array(list(_objects(shot, label)), np.float64).reshape(-1, 7)
    boxes, ours, steady = rows[:, :4].astype(np.float32), rows[:, 5] > 0, rows[:, 6] > 0
    return Labelled(
        shot, boxes[ours], rows[ours, 4].astype(np.int64), steady[ours], boxes[steady & ~ours]
    ).in_plain_view()


def _objects(shot: Shot, label: str) -> Iterator[tuple[float, ...]]:
    """For each track in the shot: its box, its number, whether it may be of this class, and whether it is steady."""
    for track in np.unique(shot.points["track"]):
        path = shot.points[shot.points["track"] == track]
        times = path["time"] - shot.time
        if not times[0] - MAX_GAP_SECONDS <= 0 <= times[-1] + MAX_GAP_SECONDS:
            continue
        boxes = path["box"] * np.tile(shot.size, 2)
        names = {shot.classes[index] for index in np.unique(path["label"])}
        seen = times[0] <= 0 <= times[-1] and times[times >= 0][0] - times[times <= 0][-1] <= MAX_GAP_SECONDS
        travel = np.ptp(boxes[:, :2] + boxes[:, 2:] / 2, axis=0).max() / np.median(boxes[:, 3])
        steady = seen and times[-1] - times[0] >= MIN_SECONDS and travel >= MIN_TRAVEL
        known = names - {UNKNOWN}
        yield *_box_at_zero(times, boxes), track, label in names or not known, steady and len(known) == 1


def _box_at_zero(times: NDArray[np.float64], boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Sizes are averaged over time, since a detection's size jitters more than an object's changes."""
    centre = [np.interp(0, times, boxes[:, axis] + boxes[:, axis + 2] / 2) for axis in (0, 1)]
    weights = np.exp(-0.5 * (times / SMOOTH_SECONDS) ** 2) + 1e-12
    size = np.average(boxes[:, 2:], axis=0, weights=weights)
    return np.concatenate([centre - size / 2, size])
