"""A camera's ignore areas, in which nothing starts a track or raises an alarm.

An object is in one when its position is, as for a zone. The analyzer follows it there all the same, so a track that
passes through stays whole.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from watchline.rules.events import Event
from watchline.rules.schema import Loitering, Rule, Speed, WrongWay, Zone
from watchline.store.camera_options import Masks
from watchline.vision.tracks import Thumbnail, TrackUpdate

Position = Sequence[float]
_Lasting = Zone | Loitering | WrongWay | Speed


class Ignorer:
    """Stands between one analyzer and its rules: `tracks` takes each update, and `events` what the rules make of it."""

    def __init__(self, areas: Masks, overhead: bool) -> None:
        self._areas = areas
        self._drop = 0.5 if overhead else 1.0
        self._admitted: set[int] = set()
        self._thumbnails: dict[int, Thumbnail] = {}
        """Of tracks that have not been outside yet."""
        self._held: list[Event] = []

    def tracks(self, update: TrackUpdate) -> TrackUpdate:
        """A track begins with its first point outside the areas."""
        if not (len(update.points) or update.ended):
            return update
        kept = []
        for track, position in self._positions(update):
            if track not in self._admitted and not self._ignores(position):
                self._admitted.add(track)
            kept.append(track in self._admitted)
        self._thumbnails |= {thumbnail.track: thumbnail for thumbnail in update.thumbnails}
        thumbnails = [self._thumbnails.pop(track) for track in self._thumbnails.keys() & self._admitted]
        ended = [track for track in update.ended if track in self._admitted]
        for track in update.ended:
            self._admitted.discard(track)
            self._thumbnails.pop(track, None)
        return replace(update, points=update.points.compress(kept), ended=ended, thumbnails=thumbnails)

    def events(self, events: list[Event], update: TrackUpdate, rules: Mapping[int, tuple[int, Rule]]) -> list[Event]:
        """What happens in an area still counts, but is no alarm.

        A zone reports an object only once, so an intruder must not get in unnoticed by way of an ignore area. Such an
        event is held, and is an alarm as soon as the object is in the rest of the zone.
        """
        passed = []
        for event in events:
            if event.alarm and "position" in event.details and self._ignores(event.details["position"]):
                self._held.append(event)
            else:
                passed.append(event)
        if not self._held:
            return passed
        positions, held, self._held = dict(self._positions(update)), self._held, []
        for event in held:
            _, rule = rules.get(event.key, (None, None))
            lasting = isinstance(rule, _Lasting) and event.details.get("direction") != "leave"
            position = positions.get(event.track or 0)
            if rule is None:
                continue
            if not lasting or event.track not in self._admitted:
                passed.append(replace(event, alarm=False))
            elif position is None or self._ignores(position):
                self._held.append(event)
            elif _within(rule.points, position):
                details = event.details | {"position": [round(share, 4) for share in position]}
                passed.append(replace(event, time=round(update.time, 3), details=details))
            else:
                passed.append(replace(event, alarm=False))
        return passed

    def _positions(self, update: TrackUpdate) -> list[tuple[int, Position]]:
        tracks, boxes = update.points["track"].tolist(), update.points["box"].tolist()
        positions = [(left + width / 2, top + self._drop * height) for left, top, width, height in boxes]
        return list(zip(tracks, positions, strict=True))

    def _ignores(self, position: Position) -> bool:
        return any(_within(area, position) for area in self._areas)


def _within(polygon: Sequence[Position], position: Position) -> bool:
    """What reaches past the picture's edge is taken to be on it."""
    x, y = (min(max(share, 0.001), 0.999) for share in position)
    return cv2.pointPolygonTest(np.array(polygon, np.float32), (x, y), False) >= 0
