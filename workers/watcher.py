"""One camera's way from pictures to findings. It has no thread, clock or connection of its own."""

from collections import deque
from collections.abc import Callable

from watchline.rules.engine import Engine
from watchline.store.occurrence import Occurrence
from watchline.vision.analyzer import Analyzer
from watchline.vision.frame import Frame
from watchline.vision.profile import Light, Profile
from watchline.vision.tracks import Thumbnail, TrackUpdate
from watchline.workers.evidence.witness import Witness
from watchline.workers.learning.student import Student
from watchline.workers.messages import OFFLINE, ONLINE, Findings, RuleSet, Setup
from watchline.workers.privacy import masked
from watchline.workers.sources.picture import Picture

BUSY_REPORT_SECONDS = 1
IDLE_REPORT_SECONDS = 5
LONGEST_COVERED_GAP_SECONDS = 5.0


class Watcher:
    """An alarm is reported at once, along with its track so far. All else is gathered, which costs less to store."""

    def __init__(
        self,
        setup: Setup,
        rules: RuleSet,
        report: Callable[[Findings], None],
        witness: Witness | None = None,
        student: Student | None = None,
    ) -> None:
        """Without a `witness` no evidence is kept, and without a `student` nothing is learned."""
        self.rules = rules
        self.profile = Profile.load(setup.profile) if setup.profile else Profile()
        """Any thread may replace these two. They apply from the next frame."""
        self.frame: Frame | None = None
        """The last one analysed, with its masks, while the camera is online."""
        self.light: Light | None = None
        self.frames_analysed = 0
        self._report, self._witness, self._student = report, witness, student
        self._masks = setup.masks
        self._profile = self.profile
        self._analyzer = Analyzer(setup.analysis, profile=self._profile)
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
        if self.profile is not self._profile:
            self._profile = self.profile
            self._analyzer.use_profile(self._profile)
        if self._recent and picture.time - self._recent[-1] > LONGEST_COVERED_GAP_SECONDS:
            self._flush()
            self._recent.clear()
        if not self._recent:
            self._reported_until = picture.time

        self.frame = masked(picture.frame(), self._masks)
        update = self._analyzer.process(self.frame)
        alarmed = self._take(update)
        self.frames_analysed += 1
        self._recent.append(picture.time)
        # On whole seconds, so that the reports of all cameras arrive together and share a transaction.
        period = BUSY_REPORT_SECONDS if self._busy else IDLE_REPORT_SECONDS
        if alarmed or picture.time // period > self._reported_until // period:
            self._flush()

        sight = self._analyzer.sight
        assert sight is not None
        self.light = sight.light
        if self._student:
            self._student.see(sight, update)

    def came_online(self, time: float) -> None:
        self._report(Findings(events=[Occurrence(ONLINE, time, alarm=False)]))

    def went_offline(self, time: float, reason: str) -> None:
        last = self.frame
        self.finish()
        event = offline(time, reason)
        self._send(Findings(events=[self._witness.name_files(event, last) if self._witness and last else event]))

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
            self._note(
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

    def _note(self, event: Occurrence) -> None:
        self._events.append(self._witness.name_files(event, self.frame) if self._witness and self.frame else event)

    def _send(self, findings: Findings) -> None:
        self._report(findings)
        if self._witness:
            self._witness.develop()

    def _flush(self) -> None:
        start, end = self._reported_until, self._recent[-1]
        analysed = (start, end) if end > start else None
        self._send(Findings(self._engine.drain(), self._events, list(self._thumbnails.values()), analysed))
        self._events, self._thumbnails, self._busy, self._reported_until = [], {}, False, end


def offline(time: float, reason: str) -> Occurrence:
    return Occurrence(OFFLINE, time, alarm=True, details={"reason": reason})
