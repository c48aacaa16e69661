"""Tells people and vehicles from things: by their tracks, or failing that by their looks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from watchline.kernels.boxes import Boxes, centres, covered, iou
from watchline.kernels.hog import Picture
from watchline.vision.frame import Pixels
from watchline.vision.model import SCALE_STEP, Model
from watchline.vision.tracks import UNKNOWN, TrackUpdate

REMEMBERED_SECONDS = 30.0
_AT_ONCE_SECONDS = 8.0
_SIZE_FACTOR = 3.0
"""A track is the thing itself, and not its bearer, if their areas differ by less."""
_PERSON_MARGIN = 0.0
_SMALLEST_SHARE = 0.6


@dataclass(slots=True)
class _Actor:
    first: Boxes
    first_time: float
    last: Boxes
    last_time: float
    area: float
    """Over the last few seconds. A track that jumps from the bearer to the bag keeps the bearer's for a while."""
    named: bool = False
    travelled: bool = False
    ended: bool = False

    def move(self, box: Boxes, time: float) -> None:
        left, top, width, height = box.tolist()
        self.area += min((time - self.last_time) / _AT_ONCE_SECONDS, 1) * (width * height - self.area)
        self.last, self.last_time = box, time
        if not self.travelled:
            first_left, first_top, first_width, first_height = self.first.tolist()
            across, down = abs(left - first_left), abs(top - first_top)
            self.travelled = across > max(width, first_width) or down > max(height, first_height)

    def is_as_large_as(self, box: Boxes) -> bool:
        return bool(1 / _SIZE_FACTOR < self.area / (box[2] * box[3]) < _SIZE_FACTOR)


class Actors:
    """Boxes are shares of the picture."""

    def __init__(self) -> None:
        self._actors: dict[int, _Actor] = {}

    def add(self, update: TrackUpdate) -> None:
        points = update.points
        for track, time, box, label in zip(
            points["track"].tolist(), points["time"].tolist(), points["box"], points["label"].tolist(), strict=True
        ):
            if (actor := self._actors.get(track)) is None:
                actor = self._actors[track] = _Actor(box, time, box, time, float(box[2] * box[3]))
            actor.move(box, time)
            actor.named = update.classes[label] != UNKNOWN
        for track in update.ended:
            if track in self._actors:
                self._actors[track].ended = True

    def forget(self, time: float) -> None:
        self._actors = {
            track: actor
            for track, actor in self._actors.items()
            if not actor.ended or actor.last_time > time - REMEMBERED_SECONDS
        }

    def present(self) -> Boxes:
        """Where people and vehicles are, and whatever else came by itself."""
        boxes = [actor.last for actor in self._actors.values() if not actor.ended and (actor.named or actor.travelled)]
        return np.array(boxes, np.float32).reshape(-1, 4)

    def stopped_at(self, box: Boxes) -> bool:
        """Whether something of this size came here by itself, and was then lost by the tracker."""
        return any(
            actor.ended and actor.travelled and actor.is_as_large_as(box) and iou(box[None], actor.last[None]) > 0.3
            for actor in self._actors.values()
        )

    def set_off_from(self, box: Boxes, time: float) -> bool:
        """Whether something of this size left here by itself, at about that time. Its track begins a step away."""
        return any(
            actor.travelled
            and abs(actor.first_time - time) < _AT_ONCE_SECONDS
            and actor.is_as_large_as(box)
            and np.abs(np.diff(centres(np.stack([box, actor.first])), axis=0)).max() < box[2:].max() / 2
            for actor in self._actors.values()
        )


def shows_person(luma: Pixels, box: Boxes) -> bool:
    """Whether the box is a person or a large part of one, for those who stand too still to be tracked."""
    model = Model.load("person")
    box = (box * np.tile(luma.shape[::-1], 2)).astype(np.float32)[None]
    heights = box[0, 3] * SCALE_STEP ** np.arange(-1, 5)[:, None]
    heights = heights[heights[:, 0] >= _SMALLEST_SHARE * model.window.height_px]
    cells = heights / model.window.object_cells
    reach = np.ceil(np.maximum(heights * (model.window.aspect, 1) - box[:, 2:], 0) / 2 / cells) + 1
    regions = np.hstack([centres(box) - reach * cells, heights, 2 * reach + 1]).astype(np.float32)
    return bool((covered(box, model.template.scan(Picture(luma), regions, _PERSON_MARGIN)) > 0.6).any())
