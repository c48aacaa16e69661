"""Watches one camera's health over time: when a fault begins, when it ends, and what the view usually looks like."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np

from watchline.vision.frame import Frame
from watchline.vision.health.diagnosis import MOVED_SHARE, Diagnosis, diagnose, is_shifted, recognise
from watchline.vision.health.glance import Glance, share_alike
from watchline.vision.health.memory import Blindness, Memory
from watchline.vision.health.view import MIN_LANDMARKS, View
from watchline.vision.profile import Light

Fault = Literal["covered", "moved", "defocused", "too_dark"]
FAULTS: tuple[Fault, ...] = get_args(Fault)

RAISE_SECONDS = 6.0
CLEAR_SECONDS = 10.0
STRANGE_SECONDS = 15.0
"""A view of which nothing is recognised may be the side of a lorry, so it must last longer."""
LONGEST_GAP_SECONDS = 12.0
YOUNG_CHECKS = 8
"""A new view averages this many glances, which fades out whoever was passing."""
LEARNING_PERIOD_SECONDS = 60.0
LEARNING_SHARE = 0.25
SHARPENING_SECONDS, SOFTENING_SECONDS = 600.0, 86_400.0
"""How long the usual sharpness takes to follow. Slowly downwards, or a lens that mists up would never be noticed."""
_GRAVITY = (None, "too_dark", "defocused", "covered")
_STEADY_PICTURE, _REST = 0.3, 0.15
_STEADY_SHARE = 0.012
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, slots=True)
class Change:
    fault: Fault
    raised: bool
    time: float
    """When it was first seen."""
    details: dict[str, Any] = field(default_factory=dict)


class Streak:
    """Since when a condition has held at every check."""

    def __init__(self) -> None:
        self.since = math.inf

    def note(self, holds: bool, time: float) -> float:
        """Returns for how many seconds."""
        self.since = min(self.since, time) if holds else math.inf
        return time - self.since


class Monitor:
    def __init__(self, memory: Memory | None = None) -> None:
        self.memory = memory or Memory()
        self.revision = 0
        """Rises whenever `memory` has changed."""
        self.doubtful = False
        """Whether the last check found the picture blind or shifted, even if no fault stands yet."""
        self._checks = 0
        self._checked = self._due = self._learned = -math.inf
        self._blends: Counter[Light] = Counter(dict.fromkeys(self.memory.views, YOUNG_CHECKS))
        self._accepted = False
        self._previous: Glance | None = None
        self._begin_again()

    @property
    def faults(self) -> tuple[Fault, ...]:
        standing = (self.memory.blindness, "moved" if self.memory.home else None)
        return tuple(fault for fault in FAULTS if fault in standing)

    def accept_view(self) -> None:
        """What the camera shows now is what it should. The next check clears `moved`."""
        self._accepted, self._due = True, -math.inf

    def check(self, frame: Frame, light: Light) -> list[Change]:
        """Takes every frame, and looks at one about every second."""
        time = frame.time
        if time < self._due:
            return []
        if time - self._checked > LONGEST_GAP_SECONDS:
            self._begin_again()
        seconds = min(time - self._checked, LONGEST_GAP_SECONDS)
        # Uneven steps, or a pole that swings once a second would seem to stand still.
        self._checks += 1
        self._checked, self._due = time, time + 0.7 + 0.5 * (self._checks * _GOLDEN % 1)

        changes = self._take_acceptance(time) if self._accepted else []
        glance, memory = Glance.at(frame), self.memory
        seen = diagnose(glance, light, memory.views, memory.blindness)
        known = seen.placement is not None or light not in memory.views
        self.doubtful = seen.blindness is not None or seen.shifted
        self._sound.note(known and not self.doubtful, time)
        changes += self._follow_aim(seen, glance, light, time)
        # On its way back, a camera is strange to the views that were learned after the move.
        changes += self._follow_blindness(seen.blindness if self._home.since > time else None, time)
        if self._sound.since <= time and not memory.blindness:
            self._learn(seen, glance, light, time, seconds)
        self._previous = glance
        self.revision += len(changes)
        return changes

    def _begin_again(self) -> None:
        self._sound, self._seeing, self._other, self._strange, self._shifted, self._home = (Streak() for _ in range(6))
        self._findings: list[Blindness] = []
        self._first_motion = np.zeros(4)

    def _take_acceptance(self, time: float) -> list[Change]:
        memory, self._accepted = self.memory, False
        changes = [Change("moved", False, time)] if memory.home else []
        memory.home = {}
        # A plainer view or a softer lens than before would otherwise be a fault for ever.
        if memory.blindness in ("covered", "defocused"):
            memory.views = {}
        self._begin_again()
        return changes

    def _follow_blindness(self, found: Blindness | None, time: float) -> list[Change]:
        """One of covered, defocused and too dark stands at a time, as each hides the others. A graver one wins."""
        standing = self.memory.blindness
        seeing_seconds = self._seeing.note(found is None, time)
        other_seconds = self._other.note(_GRAVITY.index(found) > _GRAVITY.index(standing), time)
        self._findings = [*self._findings, found] if found and other_seconds >= 0 else []
        if standing and seeing_seconds >= CLEAR_SECONDS:
            self.memory.blindness = None
            return [Change(standing, False, self._seeing.since)]
        if other_seconds < RAISE_SECONDS:
            return []
        self.memory.blindness = fault = max(self._findings, key=self._findings.count)
        since, self._other = self._other.since, Streak()
        return [*([Change(standing, False, since)] if standing else []), Change(fault, True, since)]

    def _follow_aim(self, seen: Diagnosis, glance: Glance, light: Light, time: float) -> list[Change]:
        memory = self.memory
        if memory.home:
            placement, _ = recognise(glance, light, memory.home)
            is_home = placement is not None and not is_shifted(placement, MOVED_SHARE / 2)
            if self._home.note(is_home, time) >= RAISE_SECONDS:
                memory.views, memory.home, since = memory.home, {}, self._home.since
                self._begin_again()
                return [Change("moved", False, since)]
            if is_home:
                return []

        if (change := self._find_move(seen, glance, light, time)) is None:
            return []
        # The new view is learned, so that the other faults are still noticed.
        was_moved, memory.home, memory.views = bool(memory.home), memory.home or memory.views, {}
        self._begin_again()
        return [] if was_moved else [change]

    def _find_move(self, seen: Diagnosis, glance: Glance, light: Light, time: float) -> Change | None:
        motion = seen.placement.motion if seen.placement else np.zeros(4)
        if np.abs(motion - self._first_motion).max() > _STEADY_SHARE:
            self._first_motion, self._shifted = motion, Streak()
        if self._shifted.note(seen.shifted, time) >= RAISE_SECONDS:
            right, down, zoom, roll = motion.tolist()
            details = {"shift": [round(right, 3), round(down, 3)], "zoom": round(1 + zoom, 3)}
            return Change("moved", True, self._shifted.since, details | {"roll_degrees": round(math.degrees(roll), 1)})
        if self._strange.note(self._is_strange(seen, glance, light), time) >= STRANGE_SECONDS:
            return Change("moved", True, self._strange.since)
        return None

    def _is_strange(self, seen: Diagnosis, glance: Glance, light: Light) -> bool:
        """Whether it shows another place. A crowd does not hold still, and a bus leaves some of the view."""
        view = self.memory.views.get(light)
        if seen.placement or seen.blindness or view is None or self._previous is None:
            return False
        return (
            share_alike(glance.detail, self._previous.detail) >= _STEADY_PICTURE and view.share_left_in(glance) < _REST
        )

    def _learn(self, seen: Diagnosis, glance: Glance, light: Light, time: float, seconds: float) -> None:
        views, placement = self.memory.views, seen.placement
        view = views.get(light)
        if view is None or placement is None or seen.by is not view:
            # A flash or a smeared frame must not become a view, unless there is none at all.
            too_soon = view is not None and time < self._learned + LEARNING_PERIOD_SECONDS
            if too_soon or (views and time - self._sound.since < RAISE_SECONDS):
                return
            view = View(glance if placement is None else placement.undone(glance))
            self._blends[light] = 0
        else:
            self._blends[light] += 1
            young = self._blends[light] < YOUNG_CHECKS
            if young or self._blends[light] % 8 == 0:
                change = view.sharpness_of(glance) - view.sharpness
                follow_seconds = SHARPENING_SECONDS if change > 0 else SOFTENING_SECONDS
                view.sharpness += change * (1 / (self._blends[light] + 1) if young else 8 * seconds / follow_seconds)
            if placement.plain or not (young or time >= self._learned + LEARNING_PERIOD_SECONDS):
                return
            view = view.blended(placement.undone(glance), max(1 / (self._blends[light] + 1), LEARNING_SHARE))
        if len(view) >= MIN_LANDMARKS:
            views[light], self._learned = view, time
            self.revision += 1
