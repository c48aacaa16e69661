"""Everything that travels on the bus. No message refers to the process that made it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from watchline.rules.engine import Chunk
from watchline.rules.schema import Rule
from watchline.store.camera_options import EvidenceSettings, KeptView, Masks
from watchline.store.lessons import Lesson
from watchline.store.occurrence import Occurrence
from watchline.vision.calibration import Calibration
from watchline.vision.profile import Light
from watchline.vision.settings import AnalysisSettings
from watchline.vision.tracks import Thumbnail

OFFLINE, ONLINE, MOVED = "offline", "online", "moved"
"""Types of events about a camera itself."""

RuleSet = Mapping[int, tuple[int, Rule]]
"""The version and definition of each rule, by its id."""


@dataclass(frozen=True, slots=True)
class Setup:
    """What cannot change within an epoch."""

    url: str = field(repr=False)
    analysis: AnalysisSettings
    time_zone: str
    calibrations: tuple[tuple[float, Calibration], ...] = ()
    masks: Masks = ()
    evidence: EvidenceSettings = field(default_factory=EvidenceSettings)
    main_url: str | None = field(default=None, repr=False)
    taught: tuple[str, ...] = ()
    """The profile's own classes."""
    profile: bytes | None = field(default=None, repr=False, compare=False)
    """Another may take its place, if that has the same classes."""
    ignore_areas: Masks = ()


@dataclass(frozen=True, slots=True)
class Plan:
    """All that a worker needs to watch a camera."""

    setup: Setup
    rules: RuleSet
    profile: int | None = None
    """The id of the setup's profile."""
    lessons: tuple[Lesson, ...] = ()
    confirmations: int = 0
    """Each time this rises, the present view becomes the right one."""
    silent_until: float = 0.0


@dataclass(frozen=True, slots=True)
class Assign:
    camera: int
    epoch: int
    plan: Plan
    view: KeptView | None = None
    """As it was last reported."""


@dataclass(frozen=True, slots=True)
class Amend:
    """A new plan with the same setup."""

    camera: int
    plan: Plan


@dataclass(frozen=True, slots=True)
class Hide:
    """The camera has other masks. Every worker hears of it, since any may still hold pictures of that camera."""

    camera: int
    masks: Masks


@dataclass(frozen=True, slots=True)
class Release:
    """Finish the camera's open tracks, and answer `Released` once they are committed."""

    camera: int


@dataclass(frozen=True, slots=True)
class Committed:
    """How far the store is with a camera. A later epoch than the worker's own means that it has lost the camera."""

    camera: int
    epoch: int
    sequence: int


@dataclass(frozen=True, slots=True)
class WantStill:
    camera: int
    width_px: int | None = None


@dataclass(frozen=True, slots=True)
class Shown:
    """The last picture that a client has of a camera."""

    time: float
    stale: bool
    """It wants a newer one even if nothing is tracked."""


@dataclass(frozen=True, slots=True)
class WantPreviews:
    cameras: Mapping[int, Shown]
    width_px: int


@dataclass(frozen=True, slots=True)
class Outline:
    track: int
    label: str
    boxes: list[list[float]]
    """Of its last few seconds. The present one is the last."""


@dataclass(frozen=True, slots=True)
class Preview:
    camera: int
    epoch: int
    time: float
    jpeg: bytes = field(repr=False)
    outlines: list[Outline]
    overhead: bool


@dataclass(frozen=True, slots=True)
class WantShot:
    """One at a time, so that no alarm waits on the bus behind a whole sample."""

    camera: int
    lesson: Lesson
    number: int


Question = WantStill | WantPreviews | WantShot | None
"""None asks for nothing but to be told that all earlier orders are carried out."""


@dataclass(frozen=True, slots=True)
class Ask:
    request: int
    question: Question


@dataclass(frozen=True, slots=True)
class Stop:
    """Release every camera, then exit."""


@dataclass(frozen=True, slots=True)
class CrowdCount:
    time: float
    people: dict[int | None, float]
    """By the id of the zone's rule, and under None for the whole view."""


@dataclass(frozen=True, slots=True)
class Findings:
    """What a camera's analysis has found since the findings before."""

    tracks: Chunk | None = None
    events: Sequence[Occurrence] = ()
    thumbnails: Sequence[Thumbnail] = ()
    analysed: tuple[float, float] | None = None
    view: KeptView | None = None
    crowd: CrowdCount | None = None


@dataclass(frozen=True, slots=True)
class Report:
    camera: int
    epoch: int
    sequence: int
    """From 1 in each epoch, without gaps."""
    findings: Findings


@dataclass(frozen=True, slots=True)
class Health:
    """How a camera is doing. The counts start again whenever its address or analysis settings change."""

    state: Literal["starting", "online", "offline", "disabled"]
    reason: str | None = None
    size_px: tuple[int, int] | None = None
    last_frame: float | None = None
    analysed_fps: float = 0.0
    frames_decoded: int = 0
    frames_analysed: int = 0
    frames_dropped: int = 0
    frames_damaged: int = 0
    reports_waiting: int = 0
    reports_lost: int = 0
    evidence_lost: int = 0
    main_stream_fault: str | None = None
    profile: int | None = None
    light: Light | None = None
    faults: tuple[str, ...] = ()
    crowd: CrowdCount | None = None
    sampled: Mapping[Lesson, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Heartbeat:
    cameras: Mapping[int, Health]
    hung: tuple[int, ...] = ()
    """The cameras whose thread no longer moves, which only the end of the process can mend."""


@dataclass(frozen=True, slots=True)
class Answer:
    request: int
    value: object


@dataclass(frozen=True, slots=True)
class Released:
    camera: int
    epoch: int
    failure: str | None
    """Why the worker gave the camera up unasked."""


ToWorker = Assign | Amend | Hide | Release | Committed | Ask | Stop
FromWorker = Report | Heartbeat | Answer | Released
