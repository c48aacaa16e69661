"""The analysis of one camera: background, detection and tracking, a frame at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.kernels.hog import Picture
from watchline.kernels.regions import unclaimed
from watchline.kernels.tracker import BLOB, CONFIRMED, LABEL, UNSEEN_SECONDS
from watchline.vision import resting
from watchline.vision.background import Background, Foreground
from watchline.vision.colours import palette
from watchline.vision.errors import InputError
from watchline.vision.finder import Finder
from watchline.vision.frame import Frame, Pixels
from watchline.vision.model import Model, one_each, shipped_models
from watchline.vision.movers import Movers
from watchline.vision.profile import Light, Profile, light_of
from watchline.vision.settings import AnalysisSettings
from watchline.vision.tracker import Tracker
from watchline.vision.tracks import UNKNOWN, TrackUpdate

DEFAULT_MAX_SIDE_PX = 960
DEFAULT_RATE_FPS = 12.5
SEARCH_SECONDS = 1.0
"""How long after it was last seen a track is still looked for where it should be."""
LIGHT_CHECK_SECONDS = 5
PARKED_SEARCH_SECONDS = 2
"""Between searches of an unknown object at rest, which a model may yet recognise."""

_NO_DETECTIONS = np.empty((0, 6), np.float32)


@dataclass(frozen=True, slots=True)
class Sight:
    """The last frame as it was analysed. It is valid until the next."""

    frame: Frame
    foreground: Foreground
    background: Background
    light: Light


class Analyzer:
    def __init__(
        self, settings: AnalysisSettings, models: Sequence[Model] | None = None, profile: Profile | None = None
    ) -> None:
        """Without `models`, the shipped ones are used. Of two models for one class, the later counts."""
        models = shipped_models() if models is None else models
        self._general = {model.label: model for model in models}
        self._profile = profile or Profile()
        known = (*(self._general | self._profile.taught), UNKNOWN)
        self.classes = _choose_classes(settings.classes or known, known)
        self.sight: Sight | None = None
        self._settings = settings
        self._tracker = Tracker(self.classes, (1, 1))
        self._finders: dict[int, Finder] | None = None
        self._movers = Movers((1, 1), self.classes, settings.overhead)
        self._due = self._light_due = self._parked_due = -np.inf

    def use_profile(self, profile: Profile) -> None:
        """Go on with the same tracks and classes, and another profile."""
        self._profile, self._finders = profile, None

    def wants(self, time: float) -> bool:
        """Whether the analysis rate takes a frame at this time."""
        return time >= self._due

    def process(self, frame: Frame) -> TrackUpdate:
        # Half a period of credit keeps every frame of a camera whose stamps jitter around the analysis rate.
        period = 1 / (self._settings.rate_fps or DEFAULT_RATE_FPS)
        self._due = min(max(self._due + period, frame.time + 0.49 * period), frame.time + 0.99 * period)
        frame = frame.shrunk(self._settings.max_side_px or DEFAULT_MAX_SIDE_PX)
        background, light = self._follow_scene(frame)
        expected = self._tracker.expected(frame.time)
        tracks = expected[expected[:, UNSEEN_SECONDS] <= SEARCH_SECONDS]
        foreground = background.apply(frame, tracks[tracks[:, CONFIRMED] > 0, :4])
        self.sight = Sight(frame, foreground, background, light)
        if background.age_seconds == 0:
            self._movers.forget_people()
        if foreground.disturbed or not (len(tracks) or len(foreground.blobs)):
            return self._tracker.step(frame.time, _NO_DETECTIONS)
        detections, traits = self._detect(self.sight, tracks)
        looks = palette(frame.full_range).looks(frame.y, frame.u, frame.v, foreground.mask, detections)
        update = self._tracker.step(frame.time, detections, looks, frame, traits)
        if len(update.points):
            self._movers.note_people(frame.time, detections, foreground.blobs)
        return update

    def finish(self) -> TrackUpdate:
        """End every open track. Frames may follow."""
        return self._tracker.finish()

    def mask(self, width: int, height: int) -> Pixels:
        """The last frame's foreground at that size."""
        if self.sight is None:
            return np.zeros((height, width), np.uint8)
        smooth = cv2.resize(self.sight.foreground.mask, (width, height))
        return cast(Pixels, cv2.threshold(smooth, 127, 255, cv2.THRESH_BINARY)[1])

    def _follow_scene(self, frame: Frame) -> tuple[Background, Light]:
        """Keep up with the picture's size, and with day and night."""
        last = self.sight
        if last is None or last.frame.size != frame.size:
            self._tracker.resize(frame.size)
            self._finders, self._movers = None, Movers(frame.size, self.classes, self._settings.overhead)
            return Background(frame.size), light_of(frame)
        if frame.time < self._light_due and not last.foreground.disturbed:
            return last.background, last.light
        self._light_due, light = frame.time + LIGHT_CHECK_SECONDS, light_of(frame)
        if light != last.light:
            self._finders = None
        return last.background, light

    def _detect(self, sight: Sight, tracks: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        if self._finders is None:
            self._finders = self._make_finders(sight)
            self._movers.use_perspective(self._profile.perspectives.get("person"))
        foreground, at_rest = sight.foreground, resting.is_resting(tracks)
        claims = tracks[at_rest | ((tracks[:, LABEL] != BLOB) & (tracks[:, UNSEEN_SECONDS] < 1e-3))]
        pieces = unclaimed(foreground.cells, foreground.blobs, claims)
        parts = [_NO_DETECTIONS]
        if at_rest.any():
            due = resting.is_due(tracks)
            parts.append(resting.still_there(tracks[at_rest & due], foreground))
            tracks = tracks[due | ~at_rest]
        novel = pieces
        if len(pieces) and len(parked := resting.unknown_at_rest(tracks)) and not self._is_turn_of_parked(sight):
            novel = unclaimed(foreground.cells, foreground.blobs, np.concatenate([claims, parked]))
        if len(tracks) or len(novel):
            picture = Picture(sight.frame.y, foreground.mask)
            for label, finder in self._finders.items():
                boxes = finder.find(picture, tracks[tracks[:, LABEL] == label], novel)
                parts.append(np.full((len(boxes), 6), label, np.float32))
                parts[-1][:, :5] = boxes
        found = one_each(np.concatenate(parts))
        return self._movers.find(foreground, pieces, found, tracks)

    def _is_turn_of_parked(self, sight: Sight) -> bool:
        if due := sight.frame.time >= self._parked_due:
            self._parked_due = sight.frame.time + PARKED_SEARCH_SECONDS
        return due

    def _make_finders(self, sight: Sight) -> dict[int, Finder]:
        profile = self._profile
        return {
            self.classes.index(label): Finder(
                profile.models.get((label, sight.light), model), sight.frame.size, profile.perspectives.get(label)
            )
            for label, model in (self._general | profile.taught).items()
            if label in self.classes
        }


def _choose_classes(wanted: tuple[str, ...], known: tuple[str, ...]) -> tuple[str, ...]:
    spellings = {name.casefold(): name for name in known}
    if missing := [name for name in wanted if name.casefold() not in spellings]:
        raise InputError(f"no model finds the class '{missing[0]}'; the classes are {', '.join(known)}")
    return tuple(dict.fromkeys(spellings[name.casefold()] for name in wanted))
