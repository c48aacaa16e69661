"""Everything that travels on the bus. No message refers to the process that made it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from watchline.rules.engine import Chunk
from watchline.rules.schema import Rule
from watchline.store.occurrence import Occurrence
from watchline.vision.calibration import Calibration
from watchline.vision.settings import AnalysisSettings
from watchline.vision.tracks import Thumbnail

OFFLINE, ONLINE = "offline", "online"
"""The types of the events about a camera itself."""

RuleSet = Mapping[int, tuple[int, Rule]]
"""The version and definition of each rule, by its id."""


@dataclass(frozen=True, slots=True)
class Setup:
    """What cannot change within an epoch."""

    url: str = field(repr=False)
    analysis: AnalysisSettings
    time_zone: str
    calibrations: tuple[tuple[float, Calibration], ...] = ()


@dataclass(frozen=True, slots=True)
class Assign:
    camera: int
    epoch: int
    setup: Setup
    rules: RuleSet


@dataclass(frozen=True, slots=True)
class SetRules:
    camera: int
    rules: RuleSet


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
    request: int
    camera: int


@dataclass(frozen=True, slots=True)
class Stop:
    """Release every camera, then exit."""


@dataclass(frozen=True, slots=True)
class Findings:
    """What a camera's analysis has found since the findings before."""

    tracks: Chunk | None = None
    events: Sequence[Occurrence] = ()
    thumbnails: Sequence[Thumbnail] = ()
    analysed: tuple[float, float] | None = None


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


@dataclass(frozen=True, slots=True)
class Heartbeat:
    cameras: Mapping[int, Health]


@dataclass(frozen=True, slots=True)
class Still:
    request: int
    jpeg: bytes | None


@dataclass(frozen=True, slots=True)
class Released:
    camera: int
    epoch: int
    failure: str | None
    """Why the worker gave the camera up unasked."""


ToWorker = Assign | SetRules | Release | Committed | WantStill | Stop
FromWorker = Report | Heartbeat | Still | Released
