"""A camera's rules, live: track updates in, events and the points to store out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from watchline.kernels.track_points import INTERRUPTED, STORED, Stored, joined, quantise
from watchline.rules import schedule
from watchline.rules.events import Event, events_of
from watchline.rules.judge import Judge, check_calibrated
from watchline.rules.schema import BaseRule, TrackRule
from watchline.rules.together import ordered
from watchline.vision.calibration import Calibration, History
from watchline.vision.tracks import TrackUpdate

Cut = Literal["for now", "for good"]
"""How a stream broke off."""

_WORDING = {"name", "alarm", "priority", "sides"}
"""Fields whose change does not restart a rule, which would report again whatever stands in its zone."""


@dataclass(frozen=True, slots=True)
class Chunk:
    """What the rules saw in a stretch of updates, exactly as they saw it. Times are in ms."""

    classes: tuple[str, ...]
    """Names the points' labels. Those of an engine's later chunks begin with these."""
    rows: bytes
    started: int | None
    """The engine's first update, if it has had one."""
    known: int
    settled: int

    @property
    def points(self) -> Stored:
        return np.frombuffer(self.rows, STORED)


class Engine:
    """Serves one tracker, from one thread.

    `time_zone` is the site's. Without one, times are those of a file, and schedules do not apply.
    `calibrations` come with the time from which each holds. Rules that need pixels are not run here.
    """

    def __init__(
        self,
        rules: Mapping[int, BaseRule] | Sequence[BaseRule],
        *,
        overhead: bool = False,
        time_zone: str | None = None,
        calibrations: Sequence[tuple[float, Calibration]] = (),
        keep_points: bool = True,
    ) -> None:
        self._overhead = overhead
        self._zone = schedule.time_zone(time_zone) if time_zone else None
        self._history = History(calibrations)
        self._kept: list[Stored] | None = [] if keep_points else None
        self._classes: tuple[str, ...] = ()
        self._started: int | None = None
        self._known = self._settled = -(2**62)
        self._judges: dict[int, Judge] = {}
        self._unstarted: dict[int, TrackRule] = {}
        self._interrupted: list[int] = []
        self.set_rules(rules)

    def set_rules(self, rules: Mapping[int, BaseRule] | Sequence[BaseRule]) -> None:
        """Unchanged rules keep what they remember. The others begin with the next update."""
        keyed = rules.items() if isinstance(rules, Mapping) else enumerate(rules)
        wanted = {key: rule for key, rule in keyed if isinstance(rule, TrackRule)}
        for rule in wanted.values():
            check_calibrated(rule, bool(self._history))
        self._judges = {
            key: judge
            for key, judge in self._judges.items()
            if key in wanted and judge.rule.model_dump(exclude=_WORDING) == wanted[key].model_dump(exclude=_WORDING)
        }
        for key, judge in self._judges.items():
            judge.rule = wanted.pop(key)
        self._unstarted = wanted

    def process(self, update: TrackUpdate, cut: Cut | None = None) -> list[Event]:
        """With `cut`, the update's tracks end only because the stream did, so their objects leave no zone."""
        # Strictly rising, so that the order of updates can be told from stored points.
        self._known = max(round(update.time * 1000), self._known + 1)
        self._settled = max(self._settled, math.floor(min(max(update.settled, -1e15), update.time) * 1000))
        if cut:
            self._settled = self._known  # which tells readers that no track goes on
        if self._started is None:
            self._started = self._known
        points = self._quantise(update, cut)
        if update.classes != self._classes:
            self._adopt_classes(update.classes, points[: len(update.points)])
        if self._unstarted:
            self._start_rules()
        if self._kept is not None and len(points):
            self._kept.append(points)

        events: list[Event] = []
        for key, judge in self._judges.items():
            judge.foresee(self._known)
            if judge.watcher.feed(points) or judge.is_due(self._settled):
                marks = ordered(judge.decide(self._settled), "time", "track", "what")
                events += events_of(marks, judge.rule, self._classes, self._history, key)
        return events

    def drain(self) -> Chunk:
        """The points since the last call, for `store.tracks.log.append`."""
        rows = joined(self._kept or []).tobytes()
        if self._kept:
            self._kept.clear()
        return Chunk(self._classes, rows, self._started, self._known, self._settled)

    def _quantise(self, update: TrackUpdate, cut: Cut | None) -> Stored:
        """Tracks that are cut for now end with the next update, so that their ends tell when watching resumed."""
        ended = [] if cut else update.ended
        interrupted = self._interrupted + (update.ended if cut == "for good" else [])
        self._interrupted = list(update.ended) if cut == "for now" else []
        points = quantise(update.points, ended + interrupted, self._known, self._overhead)
        if interrupted:
            points["flags"][-len(interrupted) :] |= INTERRUPTED
        return points

    def _adopt_classes(self, classes: tuple[str, ...], points: Stored) -> None:
        """A label keeps its meaning for the engine's whole life, even if the tracker's models change."""
        if new := tuple(name for name in classes if name not in self._classes):
            self._classes += new
            for judge in self._judges.values():
                judge.set_classes(self._classes)
        points["label"] = np.array([self._classes.index(name) for name in classes], np.uint8)[points["label"]]

    def _start_rules(self) -> None:
        for key, rule in self._unstarted.items():
            self._judges[key] = Judge(rule, self._known, self._zone, self._history.grounds)
            self._judges[key].set_classes(self._classes)
        self._unstarted = {}
