"""Follows the places where a scene has changed, until each is gone again or has become part of it."""

import math
from collections import deque

import cv2
import numpy as np

from watchline.kernels.boxes import Boxes, covered
from watchline.vision.frame import Frame
from watchline.vision.objects.actors import Actors, shows_person
from watchline.vision.objects.pictures import Mask, Pictures
from watchline.vision.objects.spot import MARGIN_PX, Spot, widened
from watchline.vision.tracks import TrackUpdate

PERIOD_SECONDS = 0.5
MIN_AREA_PX = 40
"""In the small pictures. It is a square of about 1.7% of the longer side."""
MAX_AREA_SHARE = 0.12
MAX_SPOTS = 32
UPHEAVAL_SHARE = 0.3
"""When this much of the picture has settled to something else, the light or the view has changed."""
MAX_NEW_SPOTS = 8
LONGEST_GAP_SECONDS = 60.0
HIDDEN_SECONDS = 20.0
"""A spot that cannot be seen for this long is given up."""
PASSING_SECONDS = 2.0
"""Someone who stays at a spot for longer stops its clock."""
KNOWN_SECONDS = {"left": (1.0, 10.0), "removed": (3.0, 60.0)}
"""How long a place must have been seen as it was: at the start, and later. What only paused there did not belong."""
BELONGS_SECONDS = 5.0
"""This long after the slowest rule has had its turn, the change is part of the scene."""
_CLEAR_SHARE, _LOST_SHARE = 0.75, 0.3
_ATTENDED_SHARE = 0.3
_DOUBT_SECONDS = 300.0
_BODY_REACH, _SHADOW_REACH = (0.15, 0.15), (2.0, 0.5)
"""Beyond a box, in its widths and heights."""


class Lookout:
    def __init__(self) -> None:
        self._pictures: Pictures | None = None
        self._spots: list[Spot] = []
        self._dismissed: deque[Spot] = deque(maxlen=MAX_NEW_SPOTS)
        """The latest spots that turned out to be people or vehicles."""
        self._actors = Actors()
        self._looked = -math.inf

    def follow(self, update: TrackUpdate) -> None:
        """Takes every update."""
        self._actors.add(update)
        if update.ended:
            self._actors.forget(update.time)

    def begin_again(self) -> None:
        """Take what is in view as the scene."""
        self._pictures, self._spots = None, []

    def look(self, frame: Frame, patience_seconds: float) -> list[Spot]:
        """The things that were left or removed, and can be seen to be so. Most frames are passed over.

        `patience_seconds` is the longest that anyone waits for one.
        """
        seconds = frame.time - self._looked
        if seconds < 0.9 * PERIOD_SECONDS:
            return []
        self._looked, pictures = frame.time, self._pictures
        if pictures is None or pictures.frame_size != frame.size or seconds > LONGEST_GAP_SECONDS:
            self._pictures, self._spots = Pictures(frame), []
            return []
        seconds = min(seconds, 4 * PERIOD_SECONDS)
        pictures.look(frame, seconds)
        present = self._actors.present()
        self._spots = [spot for spot in self._spots if self._review(spot, pictures, present, seconds, patience_seconds)]
        held = self._held(pictures, present)
        if not self._discover(pictures, held, frame):
            self.begin_again()
            return []
        pictures.learn(held, seconds, _around(pictures, present, _SHADOW_REACH), _DOUBT_SECONDS)
        clear = [
            spot
            for spot in self._spots
            if spot.seen == frame.time and not spot.attended_seconds and spot.clear_share >= _CLEAR_SHARE
        ]
        for spot in clear:
            spot.offered_seconds = spot.seconds
        return clear

    def _review(self, spot: Spot, pictures: Pictures, present: Boxes, seconds: float, patience_seconds: float) -> bool:
        """Returns whether it is still worth following."""
        state = spot.state(pictures)
        attended = covered(spot.box[None], present).sum() > _ATTENDED_SHARE
        spot.attended_seconds = spot.attended_seconds + seconds if attended else 0.0
        if spot.attended_seconds <= PASSING_SECONDS:
            spot.seconds += seconds
        if state == "seen":
            spot.seen = self._looked
        if attended:
            return self._looked - spot.seen < HIDDEN_SECONDS
        spot.clear_share += ((state == "seen") - spot.clear_share) * seconds / max(min(spot.seconds, HIDDEN_SECONDS), 3)
        if state == "undone" or spot.clear_share < _LOST_SHARE:
            return False
        if state == "seen" and self._is_actor(spot):
            self._dismiss(spot, pictures)
            return False
        if any(spot.may_be_shadow_of(actor) for actor in self._dismissed):
            _pass_over(spot, pictures)
            return False
        if spot.seconds > patience_seconds + BELONGS_SECONDS and spot.offered_seconds > patience_seconds:
            pictures.adopt(spot.area, spot.reach)
            return False
        return True

    def _is_actor(self, spot: Spot) -> bool:
        actors = self._actors
        return actors.stopped_at(spot.box) if spot.kind == "left" else actors.set_off_from(spot.box, spot.since)

    def _dismiss(self, spot: Spot, pictures: Pictures) -> None:
        self._dismissed.append(spot)
        _pass_over(spot, pictures)

    def _held(self, pictures: Pictures, present: Boxes) -> Mask:
        """Where nothing is learned, and no new spot is looked for."""
        held = _around(pictures, present, _BODY_REACH)
        for spot in self._spots:
            held[spot.area] |= spot.reach
        return held

    def _discover(self, pictures: Pictures, held: Mask, frame: Frame) -> bool:
        """Returns False where too much has changed for the changes to be objects."""
        settled = pictures.settled()
        if (changed_px := cv2.countNonZero(settled)) < MIN_AREA_PX:
            return True
        _, labels, stats, _ = cv2.connectedComponentsWithStats(settled)
        found = []
        for label in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= MIN_AREA_PX) + 1:
            left, top, width, height, area_px = stats[label].tolist()
            area = np.s_[
                max(top - MARGIN_PX, 0) : top + height + MARGIN_PX, max(left - MARGIN_PX, 0) : left + width + MARGIN_PX
            ]
            mask = labels[area] == label
            if held[area][mask].mean() < 0.3 and _is_whole(mask, pictures.differs[area] & ~settled[area].view(bool)):
                found.append((Spot(pictures, area, mask, frame.time), area_px))
        if changed_px > UPHEAVAL_SHARE * settled.size or len(found) > MAX_NEW_SPOTS:
            return False
        for spot, area_px in found:
            if area_px > MAX_AREA_SHARE * settled.size or len(self._spots) >= MAX_SPOTS or not _counts(spot, pictures):
                pictures.adopt(spot.area, spot.reach)
            elif shows_person(frame.y if spot.kind == "left" else pictures.slow_luma(), spot.box):
                self._dismiss(spot, pictures)
            else:
                self._spots.append(spot)
                held[spot.area] |= spot.reach
        return True


def _around(pictures: Pictures, boxes: Boxes, reach: tuple[float, float]) -> Mask:
    mask, margins = np.zeros(pictures.size[::-1], bool), boxes[:, 2:] * reach
    corners = np.hstack([boxes[:, :2] - margins, boxes[:, :2] + boxes[:, 2:] + margins])
    for left, top, right, bottom in np.maximum(corners * np.tile(pictures.size, 2), 0).astype(int).tolist():
        mask[top : bottom + 1, left : right + 1] = True
    return mask


def _counts(spot: Spot, pictures: Pictures) -> bool:
    if spot.kind is None:
        return False
    least, most = KNOWN_SECONDS[spot.kind]
    return spot.known_seconds >= min(max((spot.since - pictures.since) / 4, least), most)


def _is_whole(mask: Mask, restless: Mask) -> bool:
    """The legs of someone who waves hold still too, but adjoin what does not."""
    rim = widened(mask) & ~mask
    return bool(rim.any() and restless[rim].mean() < 0.25)


def _pass_over(spot: Spot, pictures: Pictures) -> None:
    """A person or a vehicle hides the scene without belonging to it, so its leaving will remove nothing."""
    pictures.adopt(spot.area, spot.reach, _DOUBT_SECONDS if spot.kind == "left" else 0.0)
