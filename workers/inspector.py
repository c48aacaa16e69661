"""The events that need pixels: a camera's faults, and objects left or removed. Live cameras and `analyze` share it."""

import math
from collections.abc import Mapping, Sequence
from zoneinfo import ZoneInfo

import cv2
import numpy as np

from watchline.kernels.watch import MARK
from watchline.rules import schedule
from watchline.rules.events import Event
from watchline.rules.schema import BaseRule, ObjectLeft, PixelRule
from watchline.rules.together import Cooldown
from watchline.vision.analyzer import Sight
from watchline.vision.health.memory import Memory
from watchline.vision.health.monitor import FAULTS, Change, Monitor
from watchline.vision.objects.lookout import Lookout
from watchline.vision.objects.spot import Spot
from watchline.vision.tracks import TrackUpdate

CAMERA = -1
"""The key of an event that is about the camera, and comes from no rule."""
EVENT_TYPES = (*FAULTS, *(f"{fault}_cleared" for fault in FAULTS))
SAVING_SECONDS = 600.0

Rules = Mapping[int, BaseRule] | Sequence[BaseRule]


class Inspector:
    """Serves one analyzer, from one thread. `rules` and `time_zone` are as for the rules' Engine.

    `memory` is what `take_memory` last gave for this camera.
    """

    def __init__(self, rules: Rules = (), *, time_zone: str | None = None, memory: bytes | None = None) -> None:
        self._zone = schedule.time_zone(time_zone) if time_zone else None
        self._monitor = Monitor(Memory.load(memory) if memory else None)
        self._lookout: Lookout | None = None
        self._judges: dict[int, _PixelJudge] = {}
        self._time = self._saved_time = -math.inf
        self._saved_revision = 0
        self.set_rules(rules)

    @property
    def faults(self) -> tuple[str, ...]:
        """Those that stand now. Any thread may ask."""
        return self._monitor.faults

    def set_rules(self, rules: Rules) -> None:
        keyed = rules.items() if isinstance(rules, Mapping) else enumerate(rules)
        self._judges = {
            key: self._judges[key]
            if key in self._judges and self._judges[key].rule == rule
            else _PixelJudge(key, rule, self._zone)
            for key, rule in keyed
            if isinstance(rule, PixelRule)
        }
        self._lookout = (self._lookout or Lookout()) if self._judges else None

    def accept_view(self) -> None:
        """Someone has confirmed the rules and masks for where the camera points now. It clears `moved`."""
        self._monitor.accept_view()

    def see(self, sight: Sight, update: TrackUpdate) -> list[Event]:
        """Call it after every analysed frame."""
        frame, monitor, lookout = sight.frame, self._monitor, self._lookout
        self._time = frame.time
        changes = monitor.check(frame, sight.light)
        events = [_camera_event(change) for change in changes]
        if changes:
            self._saved_time = -math.inf
        if lookout:
            lookout.follow(update)
            if changes:
                lookout.begin_again()
            if not (monitor.doubtful or sight.foreground.disturbed):
                spots = lookout.look(frame, max(judge.rule.seconds for judge in self._judges.values()))
                events += [event for spot in spots for judge in self._judges.values() if (event := judge.decide(spot))]
        return events

    def take_memory(self) -> bytes | None:
        """The reference views and standing faults, when they are worth storing anew."""
        monitor = self._monitor
        if monitor.revision == self._saved_revision or self._time < self._saved_time + SAVING_SECONDS:
            return None
        self._saved_revision = monitor.revision
        # After a move, the new view is stored as soon as there is one.
        self._saved_time = self._time if monitor.memory.views else -math.inf
        return monitor.memory.to_bytes()


class _PixelJudge:
    def __init__(self, key: int, rule: PixelRule, zone: ZoneInfo | None) -> None:
        self.rule, self._key = rule, key
        self._kind = "left" if isinstance(rule, ObjectLeft) else "removed"
        self._outline = np.array(rule.points, np.float32)
        self._schedule = schedule.Schedule(rule.schedule, zone) if rule.schedule and zone else None
        self._cooldown = Cooldown(rule.cooldown_seconds)

    def decide(self, spot: Spot) -> Event | None:
        rule = self.rule
        if spot.kind != self._kind or spot.seconds < rule.seconds or self._key in spot.reported:
            return None
        spot.reported.add(self._key)
        left, top, width, height = spot.box.tolist()
        # A zone is drawn on the floor for a bag, and around a picture on the wall.
        middle, foot = (left + width / 2, top + height / 2), (left + width / 2, top + height)
        if all(cv2.pointPolygonTest(self._outline, place, False) < 0 for place in (middle, foot)):
            return None
        marks = np.zeros(1, MARK)
        marks["time"] = marks["known"] = time_ms = round(spot.seen * 1000)
        if (self._schedule and not self._schedule.holds(marks["time"])[0]) or not len(self._cooldown.thin(marks)):
            return None
        details = {
            "position": [round(share, 4) for share in foot],
            "box": [round(share, 4) for share in (left, top, width, height)],
            "seconds": round(spot.seen - spot.since, 1),
        }
        return Event(self._key, rule.name, rule.type, time_ms / 1000, None, None, rule.alarm, rule.priority, details)


def _camera_event(change: Change) -> Event:
    name = change.fault if change.raised else f"{change.fault}_cleared"
    return Event(CAMERA, name, name, round(change.time, 3), None, None, change.raised, "normal", change.details)
