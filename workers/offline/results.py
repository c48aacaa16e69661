"""What `analyze` and `replay` both do with tracks: apply the rules, write the files, and add up."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from watchline.rules.engine import Engine
from watchline.rules.events import Event
from watchline.rules.schema import BaseRule
from watchline.vision.calibration import read_calibration
from watchline.vision.tracks import TrackUpdate
from watchline.workers.inspector import CAMERA
from watchline.workers.offline.staging import Staging
from watchline.workers.offline.track_writer import TrackWriter


@dataclass
class Summary:
    frames: int = 0
    seconds: float = 0.0
    analysed: int = 0
    damaged: int = 0
    cut_short: bool = False
    density_unused: bool = False
    tracks: Counter[str] = field(default_factory=Counter)
    """By the class that each had at its end."""
    events: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    """By rule and direction."""
    faults: list[Event] = field(default_factory=list)
    """Of the camera."""


class Results:
    """Its files are closed by `stack`, and put in place by `staging`."""

    def __init__(
        self,
        stack: ExitStack,
        staging: Staging,
        size: tuple[int, int],
        rules: Sequence[BaseRule],
        tracks: Path | None,
        events: Path | None,
        overhead: bool = False,
        calibration: Path | None = None,
    ) -> None:
        self.summary = Summary()
        calibrations = [(0.0, read_calibration(calibration, size))] if calibration else []
        self._engine = Engine(rules, overhead=overhead, calibrations=calibrations, keep_points=False) if rules else None
        self._tracks = TrackWriter(stack.enter_context(staging.draft(tracks).open("a")), size) if tracks else None
        self._events = stack.enter_context(staging.draft(events).open("a", encoding="utf-8")) if events else None
        self._labels: dict[int, int] = {}

    def note_frame(self, number: int, time: float) -> None:
        """Call it for analysed and skipped frames alike, before the frame's update."""
        self.summary.frames, self.summary.seconds = number, time
        if self._tracks:
            self._tracks.note_frame(number, time)

    def add(self, update: TrackUpdate, seen: Sequence[Event] = ()) -> list[Event]:
        """`seen` are the events that the pictures gave. Returns them with those of the tracks."""
        if self._tracks:
            self._tracks.add(update)
        if len(points := update.points):
            self._labels.update(zip(points["track"].tolist(), points["label"].tolist(), strict=True))
        for track in update.ended:
            if track in self._labels:
                self.summary.tracks[update.classes[self._labels.pop(track)]] += 1
        events = [*(self._engine.process(update) if self._engine else ()), *seen]
        for event in events:
            if event.key != CAMERA:
                self.summary.events[event.rule, event.details.get("direction")] += 1
            elif event.alarm:
                self.summary.faults.append(event)
            if self._events:
                print(json.dumps(event.as_json(), ensure_ascii=False), file=self._events)
        return events

    def finish(self) -> Summary:
        if self._tracks:
            self._tracks.finish()
        return self.summary
