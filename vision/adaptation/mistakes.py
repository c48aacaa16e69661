"""A confirmed false alarm: views of what a model took for an object, as the trainer and the judge see them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import cv2
import numpy as np

from watchline.kernels.boxes import Boxes, centres, iou
from watchline.kernels.hog import Picture, Regions, Window
from watchline.vision import archive
from watchline.vision.adaptation.labels import Labelled
from watchline.vision.adaptation.staging import Cutout
from watchline.vision.frame import Pixels
from watchline.vision.model import SCALE_STEP
from watchline.vision.profile import Light
from watchline.vision.training.scenes import View

_MARGIN = 0.7
"""Kept around the box, in its heights: as far as a window on it can reach."""
_QUALITY = 92
_SILHOUETTES = 3
_REACH_CELLS = 2
_SAME_PLACE_IOU = 0.3


@dataclass(frozen=True)
class Glimpse:
    """A box in a picture of the analysis size, in pixels. Only its surroundings are kept."""

    size: tuple[int, int]
    box: tuple[float, ...]
    jpeg: bytes

    @classmethod
    def of(cls, luma: Pixels, box: Sequence[float]) -> Glimpse:
        size = luma.shape[1], luma.shape[0]
        jpeg = cv2.imencode(".jpg", luma[_surroundings(box, size)], [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1]
        return cls(size, tuple(box), jpeg.tobytes())

    def luma(self) -> Pixels:
        """The whole picture, blank but for what was kept."""
        kept = cast(Pixels, cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE))
        luma = np.full(self.size[::-1], kept.mean(), np.uint8)
        luma[_surroundings(self.box, self.size)] = kept
        return luma


@dataclass(frozen=True)
class Mistake:
    label: str
    light: Light
    glimpses: tuple[Glimpse, ...]

    def repainted(self, paint: Callable[[Pixels], Pixels]) -> Mistake:
        return replace(self, glimpses=tuple(Glimpse.of(paint(each.luma()), each.box) for each in self.glimpses))

    def to_bytes(self) -> bytes:
        places = [{"size": each.size, "box": each.box} for each in self.glimpses]
        pictures = {str(number): np.frombuffer(each.jpeg, np.uint8) for number, each in enumerate(self.glimpses)}
        return archive.pack("mistake", {"label": self.label, "light": self.light, "places": places}, pictures)

    @classmethod
    def load(cls, content: bytes) -> Mistake:
        def from_parts(header: archive.Header, arrays: archive.Arrays) -> Mistake:
            glimpses = (
                Glimpse(tuple(place["size"]), tuple(place["box"]), arrays[str(number)].tobytes())
                for number, place in enumerate(header["places"])
            )
            return cls(header["label"], header["light"], tuple(glimpses))

        return archive.unpack(content, "mistake", from_parts)


@dataclass(frozen=True)
class MistakeScene:
    """An alarm's pictures hold no foreground mask, so the thing borrows those of real objects.

    That is the worst case, and it leaves the model only the thing's looks to tell it by.
    """

    glimpse: Glimpse
    cutouts: Sequence[Cutout]

    def object_views(self, window: Window, random: np.random.Generator) -> Iterator[View]:
        return iter(())

    def search_views(self, window: Window, random: np.random.Generator) -> Iterator[tuple[View, Regions]]:
        luma, box = self.glimpse.luma(), np.array([self.glimpse.box], np.float32)
        heights = box[0, 3] * SCALE_STEP ** np.arange(-2, 3)[:, None]
        corners = centres(box) - _REACH_CELLS * heights / window.object_cells
        regions = np.hstack([corners, heights, np.full((len(heights), 2), 2 * _REACH_CELLS + 1)]).astype(np.float32)
        yield View(Picture(luma), box[:0]), regions
        for number in random.permutation(len(self.cutouts))[:_SILHOUETTES]:
            yield View(Picture(luma, self._silhouette(self.cutouts[number], box[0])), box[:0]), regions

    def _silhouette(self, cutout: Cutout, box: Boxes) -> Pixels:
        scale = box[2:] / cutout.box[2:]
        move = np.column_stack([np.diag(scale), box[:2] - cutout.box[:2] * scale])
        mask = cv2.warpAffine(cutout.pixels[..., 1].copy(), move, self.glimpse.size, flags=cv2.INTER_NEAREST)
        return cast(Pixels, mask)


def without_recurrences(labelled: Sequence[Labelled], mistakes: Sequence[Mistake]) -> list[Labelled]:
    """Doubt the tracks that never leave the place of a mistake, or the same thing would be taught as an object too."""
    glimpses = [glimpse for mistake in mistakes for glimpse in mistake.glimpses]
    places = np.array([np.divide(each.box, each.size * 2) for each in glimpses], np.float32).reshape(-1, 4)
    elsewhere = [
        track
        for each in labelled
        for track in each.tracks[(iou(each.boxes / np.tile(each.shot.size, 2), places) < _SAME_PLACE_IOU).all(axis=1)]
    ]
    return [each.only_if(np.isin(each.tracks, elsewhere)) for each in labelled]


def _surroundings(box: Sequence[float], size: tuple[int, int]) -> tuple[slice, slice]:
    """At least one pixel."""
    corner, margin = np.array(box[:2]), _MARGIN * box[3]
    left, top = np.clip(corner - margin, 0, np.subtract(size, 1)).astype(int)
    right, bottom = np.maximum(corner + box[2:] + margin, (left + 1, top + 1)).astype(int)
    return np.s_[top:bottom, left:right]
