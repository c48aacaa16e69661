"""One track rule at work on one camera. The live engine, replay and search all use this and nothing else."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

import numpy as np

from watchline.kernels.ground import Grounds
from watchline.kernels.watch import Marks, Watcher
from watchline.rules.filters import labels_of
from watchline.rules.schedule import DAY_MS, Schedule
from watchline.rules.schema import Occupancy, Tailgating, TrackRule
from watchline.rules.together import NO_MARKS, WARM_UP_MS, Cooldown, Followers, Headcount
from watchline.vision.errors import InputError


def check_calibrated(rule: TrackRule, calibrated: bool) -> None:
    if not calibrated and (field := rule.field_in_metres()):
        raise InputError(f"{field}: rule {rule.name!r} measures in metres, so the camera needs a calibration")


def memory_ms(rule: TrackRule) -> int:
    """How long before an event other tracks can have a say in it, leaving aside the cool-down."""
    if isinstance(rule, Occupancy):
        return round(rule.seconds * 1000) + WARM_UP_MS + 1
    return round(rule.seconds * 1000) if isinstance(rule, Tailgating) else 0


class Judge:
    """Give points to `watcher`, in the order in which they became known, then ask `decide` for the events."""

    def __init__(self, rule: TrackRule, start_ms: int, zone: ZoneInfo | None, grounds: Grounds) -> None:
        check_calibrated(rule, len(grounds) > 0)
        self.rule = rule
        self.watcher = Watcher(rule.plan(), grounds)
        self._together: Headcount | Followers | None = None
        if isinstance(rule, Occupancy):
            self._together = Headcount(rule, start_ms)
        elif isinstance(rule, Tailgating):
            self._together = Followers(rule.seconds)
        self._schedule = Schedule(rule.schedule, zone) if rule.schedule and zone else None
        self._cooldown = Cooldown(rule.cooldown_seconds) if rule.cooldown_seconds else None
        # A track's first points may be older than the update that brings them.
        self._openings, self._foreseen_ms = np.zeros(0, np.int64), start_ms - DAY_MS

    def foresee(self, until_ms: int) -> None:
        """Call it before giving points up to that time. It finds when the schedule begins."""
        if not self._schedule or until_ms <= self._foreseen_ms:
            return
        self._openings = np.append(self._openings, self._schedule.openings(self._foreseen_ms, until_ms + DAY_MS))
        self._foreseen_ms = until_ms + DAY_MS
        (self._together if isinstance(self._together, Headcount) else self.watcher).set_openings(self._openings)

    def set_classes(self, classes: Sequence[str]) -> None:
        self.watcher.set_labels(labels_of(self.rule.classes, classes))

    def is_due(self, settled_ms: int) -> bool:
        """Whether `decide` can have events although the watcher has no marks."""
        together = self._together
        return (
            together is not None and together.due_ms < settled_ms and together.due_ms < self.watcher.undecided_since()
        )

    def decide(self, settled_ms: int, marks: Marks | None = None) -> Marks:
        """The new events, in no order. No point to come is, or continues a track from, before `settled_ms`.

        `marks` is for a caller that has taken them from the watcher itself.
        """
        events = self.watcher.take() if marks is None else marks
        if self._together:
            events = self._together.decide(events, min(settled_ms, self.watcher.undecided_since()))
        if not len(events):
            return NO_MARKS
        if self._schedule:
            events = events[self._schedule.holds(events["time"])]
        return self._cooldown.thin(events) if self._cooldown else events
