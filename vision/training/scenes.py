"""What the trainer learns from: pictures that know where their objects are, and where none is."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol, cast

import cv2
import numpy as np

from watchline.kernels.boxes import Boxes, covered, iou
from watchline.kernels.hog import Picture, Regions, Window
from watchline.vision.frame import Pixels
from watchline.vision.model import whole_picture
from watchline.vision.training.dataset import Photo

_NO_BOXES = np.empty((0, 4), np.float32)
_MAX_TILT_DEGREES = 6
_PART = 0.6


@dataclass(frozen=True)
class View:
    picture: Picture
    boxes: Boxes
    """The objects to learn from."""
    ignored: Boxes = field(default_factory=lambda: _NO_BOXES)
    """Nothing that lies mostly in one of these is taken as a mistake."""
    complete: bool = True
    """False where objects may lack a box. Then a known mistake is a part of a boxed object, or far too large."""
    others: Boxes = field(default_factory=lambda: _NO_BOXES)
    """Objects of other classes. Whatever is found on them is a mistake."""

    def mistakes(self, found: Boxes, max_iou: float) -> Boxes:
        wrong = (iou(found, self.boxes) < max_iou).all(axis=1) & (covered(found, self.ignored) < 0.5).all(axis=1)
        if not self.complete:
            known = np.concatenate([self.boxes, self.others])
            wrong &= (covered(found, known).sum(axis=1) > _PART) | (covered(known, found) > 0.9).any(axis=0)
        return found[wrong]


class Scene(Protocol):
    """A source of views. It is read again in every round, so pictures need not stay in memory."""

    def object_views(self, window: Window, random: np.random.Generator) -> Iterator[View]: ...

    def search_views(self, window: Window, random: np.random.Generator) -> Iterator[tuple[View, Regions]]:
        """Views to look for mistakes in, and where to look."""


@dataclass(frozen=True)
class PhotoScene:
    """A photograph, varied as surveillance cameras would show it."""

    photo: Photo
    labelled: bool
    variations: int

    def object_views(self, window: Window, random: np.random.Generator) -> Iterator[View]:
        if not len(self.photo.boxes):
            return
        luma = self.photo.luma()
        yield View(Picture(luma), self.photo.boxes)
        for _ in range(self.variations):
            height = window.height_px * np.exp(random.uniform(-0.4, 0.8))
            scale = min(height / float(np.median(self.photo.boxes[:, 3])), 1)
            yield _distort(luma, self.photo.boxes, scale, random)

    def search_views(self, window: Window, random: np.random.Generator) -> Iterator[tuple[View, Regions]]:
        luma = self.photo.luma()
        views = [View(Picture(luma), self.photo.boxes, self.photo.ignored, complete=not self.labelled)]
        if self.labelled:
            # Upside down, even an object that lacks a box is no longer one.
            views.append(View(Picture(luma[::-1]), _NO_BOXES))
        smallest = window.height_px * np.exp(random.uniform(0, 0.6))
        for view in views:
            yield view, whole_picture(window, view.picture.size, smallest)


def _distort(luma: Pixels, boxes: Boxes, scale: float, random: np.random.Generator) -> View:
    """Shrink, stretch, tilt and fade a picture, and add noise."""
    size = np.maximum(np.rint(np.array(luma.shape[::-1]) * scale * (np.exp(random.normal(0, 0.08)), 1)), 1)
    boxes = boxes * np.tile(size / luma.shape[::-1], 2).astype(np.float32)
    small = cv2.resize(luma, size.astype(int).tolist(), interpolation=cv2.INTER_AREA)
    turn = cv2.getRotationMatrix2D((size / 2).tolist(), random.uniform(-1, 1) * _MAX_TILT_DEGREES, 1)
    small = cv2.warpAffine(small, turn, small.shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    boxes[:, :2] = (boxes[:, :2] + boxes[:, 2:] / 2) @ turn[:, :2].T + turn[:, 2] - boxes[:, 2:] / 2
    noise = random.standard_normal(small.shape, np.float32) * random.uniform(0, 1.5)
    faded = cv2.convertScaleAbs(small * np.float32(random.uniform(0.5, 1)) + noise)
    return View(Picture(cast(Pixels, faded)), boxes)
