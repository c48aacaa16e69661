"""The analysis of one camera: background, detection and tracking, a frame at a time."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.kernels.boxes import covered
from watchline.kernels.hog import Picture
from watchline.kernels.regions import AREA, NEIGHBOUR_HEIGHT, SOLIDITY, unclaimed
from watchline.kernels.tracker import BLOB, CONFIRMED, LABEL, UNSEEN_SECONDS
from watchline.vision.background import Background, Foreground
from watchline.vision.colours import palette
from watchline.vision.errors import InputError
from watchline.vision.finder import Finder
from watchline.vision.frame import Frame, Pixels
from watchline.vision.model import Model, one_each, shipped_names
from watchline.vision.settings import AnalysisSettings
from watchline.vision.tracker import Tracker
from watchline.vision.tracks import UNKNOWN, TrackUpdate

DEFAULT_MAX_SIDE_PX = 960
DEFAULT_RATE_FPS = 12.5
SEARCH_SECONDS = 0.7
CLAIM_SECONDS = 0.05
SCORE_SLOPE = 2.5
SCORE_SHIFT = -0.4
USE_BLOBS = 1

_NO_DETECTIONS = np.empty((0, 6), np.float32)


class Analyzer:
    def __init__(self, settings: AnalysisSettings, models: Sequence[Model] | None = None, perspective=None) -> None:
        self._perspective = perspective
        models = [Model.load(name) for name in shipped_names()] if models is None else models
        known = (*dict.fromkeys(model.label for model in models), UNKNOWN)
        self.classes = tuple(dict.fromkeys(settings.classes or known))
        if missing := [name for name in self.classes if name not in known]:
            raise InputError(f"no model finds the class '{missing[0]}'; the classes are {', '.join(known)}")
        self._settings = settings
        self._models = [model for model in models if model.label in self.classes]
        self._tracker = Tracker(self.classes, (1, 1))
        self._background: Background | None = None
        self._foreground: Foreground | None = None
        self._finders: list[tuple[int, Finder]] = []
        self._due = -np.inf

    def wants(self, time: float) -> bool:
        """Whether the analysis rate takes a frame at this time."""
        return time >= self._due

    def process(self, frame: Frame) -> TrackUpdate:
        # Half a period of credit keeps every frame of a camera whose stamps jitter around the analysis rate.
        period = 1 / (self._settings.rate_fps or DEFAULT_RATE_FPS)
        self._due = min(max(self._due + period, frame.time + 0.49 * period), frame.time + 0.99 * period)
        frame = frame.shrunk(self._settings.max_side_px or DEFAULT_MAX_SIDE_PX)
        if self._background is None or self._background.size != frame.size:
            self._background = Background(frame.size)
            self._tracker.resize(frame.size)
            self._finders = [
                (self.classes.index(model.label), Finder(model, frame.size, self._perspective))
                for model in self._models
            ]
        expected = self._tracker.expected(frame.time)
        near = expected[expected[:, UNSEEN_SECONDS] <= SEARCH_SECONDS]
        self._foreground = foreground = self._background.apply(frame, near[near[:, CONFIRMED] > 0, :4])
        if foreground.disturbed or not (len(near) or len(foreground.blobs)):
            return self._tracker.step(frame.time, _NO_DETECTIONS)
        self.last = detections = self._detect(frame, foreground, near)
        looks = palette(frame.full_range).looks(frame.y, frame.u, frame.v, foreground.mask, detections)
        return self._tracker.step(frame.time, detections, looks, frame)

    def finish(self) -> TrackUpdate:
        """End every open track. Frames may follow."""
        return self._tracker.finish()

    def mask(self, width: int, height: int) -> Pixels:
        """The last frame's foreground at that size."""
        if self._foreground is None:
            return np.zeros((height, width), np.uint8)
        smooth = cv2.resize(self._foreground.mask, (width, height))
        return cast(Pixels, cv2.threshold(smooth, 127, 255, cv2.THRESH_BINARY)[1])

    def _detect(self, frame: Frame, foreground: Foreground, tracks: NDArray[np.float32]) -> NDArray[np.float32]:
        claims = tracks[(tracks[:, LABEL] != BLOB) & (tracks[:, UNSEEN_SECONDS] <= CLAIM_SECONDS)]
        pieces = unclaimed(foreground.cells, foreground.blobs, claims)
        picture = Picture(frame.y, foreground.mask)
        parts = [_NO_DETECTIONS]
        for label, finder in self._finders:
            found = finder.find(picture, tracks[tracks[:, LABEL] == label], pieces)
            part = np.full((len(found), 6), label, np.float32)
            part[:, :4], part[:, 4] = found[:, :4], 1 / (1 + np.exp(-SCORE_SLOPE * (found[:, 4] + SCORE_SHIFT)))
            parts.append(part)
        found = np.concatenate(parts)
        if len(self._finders) > 1:
            found = one_each(found)
        if not USE_BLOBS:
            return found
        strong = found[found[:, 4] > 0.5]
        movers = pieces[
            (pieces[:, NEIGHBOUR_HEIGHT] == 0) & (covered(pieces, strong).sum(axis=1) < 0.5) & (pieces[:, AREA] > 60)
        ]
        blobs = np.full((len(movers), 6), BLOB, np.float32)
        blobs[:, :4], blobs[:, 4] = movers[:, :4], movers[:, SOLIDITY]
        return np.concatenate([found, blobs])
