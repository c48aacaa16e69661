"""One camera's way from pictures to findings. It has no thread, clock or connection of its own."""

from collections import deque
from collections.abc import Callable

from watchline.rules.engine import Cut, Engine
from watchline.rules.events import Event
from watchline.store.occurrence import Occurrence
from watchline.vision.analyzer import Analyzer
from watchline.vision.frame import Frame
from watchline.vision.profile import Light, Profile
from watchline.vision.tracks import Thumbnail, TrackUpdate
from watchline.workers.crowds import PERIOD_SECONDS, CrowdCounter
from watchline.workers.evidence.witness import Witness
from watchline.workers.ignoring import Ignorer
from watchline.workers.learning.student import Student
from watchline.workers.messages import MOVED, OFFLINE, ONLINE, CrowdCount, Findings, RuleSet, Setup
from watchline.workers.privacy import masked
from watchline.workers.sentry import Sentry
from watchline.workers.sources.picture import Picture
from watchline.workers.trails import Trails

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
        sentry: Sentry | None = None,
    ) -> None:
        """The last three are for a live camera: they keep evidence, sample for learning, and inspect the pixels."""
        self.rules = rules
        self.profile = Profile.load(setup.profile) if setup.profile else Profile()
        """Any thread may replace these two. They apply from the next frame."""
        self.frame: Frame | None = None
        """The last one analysed, with its masks, while the camera is online."""
        self.trails = Trails()
        self.light: Light | None = None
        self.crowd: CrowdCount | None = None
        """The last count, while it is recent."""
        self.frames_analysed = 0
        self._report, self._witness, self._student, self._sentry = report, witness, student, sentry
        self._masks = setup.masks
        self._profile = self.profile
        self._analyzer = Analyzer(setup.analysis, profile=self._profile)
        self._engine = Engine(
            {}, overhead=setup.analysis.overhead, time_zone=setup.time_zone, calibrations=setup.calibrations
        )
        self._ignorer = Ignorer(setup.ignore_areas, setup.analysis.overhead) if setup.ignore_areas else None
        self._applied: RuleSet = {}
        self._counter = self._make_counter()
        self._events: list[Occurrence] = []
        self._thumbnails: dict[int, Thumbnail] = {}
        self._unsent_crowd: CrowdCount | None = None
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
        if self.rules is not self._applied or self.profile is not self._profile:
            self._apply_changes()
        if self._recent and picture.time - self._recent[-1] > LONGEST_COVERED_GAP_SECONDS:
            self._flush()
            self._recent.clear()
        if not self._recent:
            self._reported_until = picture.time

        frame = masked(picture.frame(), self._masks)
        everything = self._analyzer.process(frame)
        update = self._follow(everything)
        # Only now, so that whoever takes the frame finds its boxes in the trails.
        self.frame = frame
        sight = self._analyzer.sight
        assert sight is not None
        alarmed = self._take(update, self._sentry.see(sight, everything) if self._sentry else [])
        self.frames_analysed += 1
        self._recent.append(picture.time)
        # On whole seconds, so that the reports of all cameras arrive together and share a transaction.
        period = BUSY_REPORT_SECONDS if self._busy else IDLE_REPORT_SECONDS
        if alarmed or picture.time // period > self._reported_until // period:
            self._flush()

        self.light = sight.light
        if set(self._faults) <= {MOVED}:
            if self._student:
                self._student.see(sight, update)
            if self._counter and (crowd := self._counter.see(sight)):
                self.crowd = self._unsent_crowd = crowd
        if self.crowd and picture.time > self.crowd.time + 2 * PERIOD_SECONDS:
            self.crowd = None

    def came_online(self, time: float) -> None:
        self._report(Findings(events=[Occurrence(ONLINE, time, alarm=False)]))

    def went_offline(self, time: float, reason: str) -> None:
        last = self.frame
        self.finish("for now")
        event = offline(time, reason)
        self._send(Findings(events=[self._witness.name_files(event, last) if self._witness and last else event]))

    def finish(self, cut: Cut = "for good") -> None:
        """End the open tracks and report all that is left. More pictures may follow."""
        if self._recent:
            self._take(self._follow(self._analyzer.finish()), [], cut)
            self._flush()
        self._recent.clear()
        self.frame = self.crowd = None

    @property
    def _faults(self) -> tuple[str, ...]:
        return self._sentry.faults if self._sentry else ()

    def _apply_changes(self) -> None:
        if self.rules is not self._applied:
            self._applied = self.rules
            definitions = {key: rule for key, (_, rule) in self._applied.items()}
            self._engine.set_rules(definitions)
            if self._sentry:
                self._sentry.set_rules(definitions)
        if self.profile is not self._profile:
            self._profile = self.profile
            self._analyzer.use_profile(self._profile)
        self._counter = self._make_counter()

    def _make_counter(self) -> CrowdCounter | None:
        density, people = self._profile.density, self._profile.perspectives.get("person")
        definitions = {key: rule for key, (_, rule) in self._applied.items()}
        return CrowdCounter(density, people, self._masks, definitions) if density and self._sentry else None

    def _follow(self, update: TrackUpdate) -> TrackUpdate:
        """The tracks that count."""
        if self._ignorer:
            update = self._ignorer.tracks(update)
        self.trails.add(update)
        return update

    def _take(self, update: TrackUpdate, from_pixels: list[Event], cut: Cut | None = None) -> bool:
        """Returns whether it raised an alarm."""
        events = self._engine.process(update, cut) + from_pixels
        if self._ignorer:
            events = self._ignorer.events(events, update, self._applied)
        self._busy = self._busy or bool(len(update.points) or update.ended or events)
        for thumbnail in update.thumbnails:
            self._thumbnails[thumbnail.track] = thumbnail
        for event in events:
            rule, version = (event.key, self._applied[event.key][0]) if event.key in self._applied else (None, None)
            what = Occurrence(
                event.type,
                event.time,
                event.alarm,
                event.priority,
                rule,
                version,
                event.track,
                event.label,
                event.details,
            )
            self._events.append(self._witness.name_files(what, self.frame) if self._witness and self.frame else what)
        return any(event.alarm for event in events)

    def _send(self, findings: Findings) -> None:
        self._report(findings)
        if self._witness:
            self._witness.develop()

    def _flush(self) -> None:
        start, end = self._reported_until, self._recent[-1]
        # Behind a cover nobody looked, and a search must not say that nobody came.
        analysed = (start, end) if end > start and "covered" not in self._faults else None
        crowd, self._unsent_crowd = self._unsent_crowd, None
        view = self._sentry.take_view() if self._sentry else None
        self._send(Findings(self._engine.drain(), self._events, list(self._thumbnails.values()), analysed, view, crowd))
        self._events, self._thumbnails, self._busy, self._reported_until = [], {}, False, end


def offline(time: float, reason: str) -> Occurrence:
    return Occurrence(OFFLINE, time, alarm=True, details={"reason": reason})
