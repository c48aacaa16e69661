"""What a rule reports."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from watchline.kernels.track_points import GRID
from watchline.kernels.watch import ENTER, LEAVE, LEFT, RIGHT, Marks
from watchline.rules.filters import KMH
from watchline.rules.schema import CrossingRule, TrackRule
from watchline.vision.calibration import History
from watchline.vision.tracks import COLOURS

NO_TRACK = -1

DIRECTIONS = {LEFT: "left", RIGHT: "right", ENTER: "enter", LEAVE: "leave"}


@dataclass(frozen=True, slots=True)
class Event:
    key: int
    """Under which the engine was given the rule."""
    rule: str
    type: str
    time: float
    """When it happened, which is a little before it could be confirmed."""
    track: int | None
    label: str | None
    alarm: bool
    priority: str
    details: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        named = {"rule": self.rule, "type": self.type, "time": self.time, "track": self.track, "class": self.label}
        return named | self.details | {"alarm": self.alarm, "priority": self.priority}


def events_of(marks: Marks, rule: TrackRule, classes: Sequence[str], history: History, key: int = 0) -> list[Event]:
    events = []
    for time, _, track, value, x, y, label, upper, lower, _, what in marks.tolist():
        details: dict[str, Any] = {}
        if what in DIRECTIONS:
            details["direction"] = DIRECTIONS[what]
        if isinstance(rule, CrossingRule) and (side := getattr(rule.sides, DIRECTIONS[what], None)):
            details["direction_name"] = side
        if track != NO_TRACK:
            details["position"] = [round(x / GRID, 4), round(y / GRID, 4)]
            details |= history.locate(time / 1000, x / GRID, y / GRID)
            details["colours"] = [COLOURS[upper], COLOURS[lower]]
        if math.isfinite(value):
            name = "seconds" if what == LEAVE else rule.value_name
            details[name] = round(value) if name == "count" else round(value * (KMH if name == "speed_kmh" else 1), 2)
        number, name_of_class = (None, None) if track == NO_TRACK else (track, classes[label])
        events.append(
            Event(key, rule.name, rule.type, time / 1000, number, name_of_class, rule.alarm, rule.priority, details)
        )
    return events
