"""One camera's way from pictures to findings. It has no thread, clock or connection of its own."""

from collections import deque
from collections.abc import Callable

from watchline.rules.engine import Engine
from watchline.store.occurrence import Occurrence
from watchline.vision.analyzer import Analyzer
from watchline.vision.frame import Frame
from watchline.vision.tracks import Thumbnail, TrackUpdate
from watchline.workers.messages import OFFLINE, ONLINE, Findings, RuleSet, Setup
from watchline.workers.sources.picture import Picture

BUSY_REPORT_SECONDS = 1
IDLE_REPORT_SECONDS = 5
LONGEST_COVERED_GAP_SECONDS = 5.0


class Watcher:
    """An alarm is reported at once, along with its track so far. All else is gathered, which costs less to store."""

    def __init__(self, setup: Setup, rules: RuleSet, report: Callable[[Findings], None]) -> None:
        self.rules = rules
        """Any thread may replace them. They apply from the next frame."""
        self.frame: Frame | None = None
        """The last one analysed, while the camera is online."""
        self.frames_analysed = 0
        self._report = report
        self._analyzer = Analyzer(setup.analysis)
        self._engine = Engine(
            {}, overhead=setup.analysis.overhead, time_zone=setup.time_zone, calibrations=setup.calibrations
        )
        self._applied: RuleSet = {}
        self._events: list[Occurrence] = []
        self._thumbnails: dict[int, Thumbnail] = {}
        self._busy = False
        self._recent: deque[float] = deque(maxlen=30)
        self._reported_until = 0.0

    @property
    def analysed_fps(self) -> float:
        times = self._recent.copy()
        return (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0.0

    def see(self, picture: Picture) -> None:
        if not self._analyzer.wants(picture.time):
            return
        if self.rules is not self._applied:
            self._applied = self.rules
            self._engine.set_rules({key: rule for key, (_, rule) in self._applied.items()})
        if self._recent and picture.time - self._recent[-1] > LONGEST_COVERED_GAP_SECONDS:
            self._flush()
            self._recent.clear()
        if not self._recent:
            self._reported_until = picture.time

        self.frame = picture.frame()
        alarmed = self._take(self._analyzer.process(self.frame))
        self.frames_analysed += 1
        self._recent.append(picture.time)
        # On whole seconds, so that the reports of all cameras arrive together and share a transaction.
        period = BUSY_REPORT_SECONDS if self._busy else IDLE_REPORT_SECONDS
        if alarmed or picture.time // period > self._reported_until // period:
            self._flush()

    def came_online(self, time: float) -> None:
        self._report(Findings(events=[Occurrence(ONLINE, time, alarm=False)]))

    def went_offline(self, time: float, reason: str) -> None:
        self.finish()
        self._report(offline(time, reason))

    def finish(self) -> None:
        """End the open tracks and report all that is left. More pictures may follow."""
        if self._recent:
            self._take(self._analyzer.finish())
            self._flush()
        self._recent.clear()
        self.frame = None

    def _take(self, update: TrackUpdate) -> bool:
        """Returns whether it raised an alarm."""
        events = self._engine.process(update)
        self._busy = self._busy or bool(len(update.points) or update.ended or events)
        for thumbnail in update.thumbnails:
            self._thumbnails[thumbnail.track] = thumbnail
        for event in events:
            self._events.append(
                Occurrence(
                    event.type,
                    event.time,
                    event.alarm,
                    event.priority,
                    rule=event.key,
                    rule_version=self._applied[event.key][0],
                    track=event.track,
                    label=event.label,
                    details=event.details,
                )
            )
        return any(event.alarm for event in events)

    def _flush(self) -> None:
        start, end = self._reported_until, self._recent[-1]
        analysed = (start, end) if end > start else None
        self._report(Findings(self._engine.drain(), self._events, list(self._thumbnails.values()), analysed))
        self._events, self._thumbnails, self._busy, self._reported_until = [], {}, False, end


def offline(time: float, reason: str) -> Findings:
    return Findings(events=[Occurrence(OFFLINE, time, alarm=True, details={"reason": reason})])
