"""Analyses a recorded file as a camera's worker would have, in a job's process."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, create_engine, select

from watchline.rules.schema import PixelRule
from watchline.store.folder import DataFolder
from watchline.store.imports import TRIMMED_SECONDS, Opening, Yield
from watchline.store.occurrence import Occurrence
from watchline.store.tracks import blocks as layout
from watchline.store.tracks import compaction, log, tables
from watchline.vision.errors import InputError
from watchline.vision.frame import Frame
from watchline.workers.messages import Findings, Plan
from watchline.workers.sentry import Sentry
from watchline.workers.side_process import Line
from watchline.workers.sources.file import VideoFile
from watchline.workers.sources.picture import Picture
from watchline.workers.watcher import LONGEST_COVERED_GAP_SECONDS, Watcher

LONGEST_SECONDS = 48 * 3600

_PICTURES_A_PROGRESS = 50


@dataclass(frozen=True, slots=True)
class Footage:
    """A file whose first picture was taken at `start`. Only what it shows from `since` and before `until` is wanted."""

    path: Path
    start: float
    since: float
    until: float = math.inf


@dataclass(frozen=True, slots=True)
class Terms:
    """The server's answer to the work's first question."""

    camera: int
    epoch: int
    plan: Plan
    opening: Opening
    folder: DataFolder


@dataclass(frozen=True, slots=True)
class Outcome:
    found: Yield
    tracks: int
    frames_damaged: int
    cut_short: bool


def check_end(footage: Footage, opening: Opening, end: float) -> None:
    end = min(end, footage.until)
    if end > opening.end + TRIMMED_SECONDS:
        raise InputError(opening.beyond)
    if end - footage.since > LONGEST_SECONDS:
        raise InputError(f"one import takes at most {LONGEST_SECONDS // 3600} hours: give `since` and `until`")


def stated_seconds(video: VideoFile) -> float:
    return (video.frame_count or 0) / video.fps


class _Collector:
    """Takes the recorder's place, with a database of its own in which the tracks are compacted."""

    def __init__(self, terms: Terms, scratch: Connection) -> None:
        self.events: list[Occurrence] = []
        self.analysed: list[tuple[float, float]] = []
        self.tracks: set[int] = set()
        self._terms, self._scratch = terms, scratch
        self._rows = 0

    def take(self, findings: Findings) -> None:
        terms = self._terms
        self.events += findings.events
        for thumbnail in findings.thumbnails:
            terms.folder.save_thumbnail(terms.camera, terms.epoch, thumbnail.track, thumbnail.jpeg)
        if findings.analysed is not None:
            start, end = findings.analysed
            joins = self.analysed and self.analysed[-1][1] == start
            self.analysed.append((self.analysed.pop()[0] if joins else start, end))
        if findings.tracks is not None:
            log.append(self._scratch, terms.camera, terms.epoch, findings.tracks)
            self.tracks.update(findings.tracks.points["track"].tolist())
            self._rows += len(findings.tracks.points)
            if self._rows >= layout.MAX_ROWS // 2:
                self.compact()

    def compact(self) -> None:
        while compaction.due(self._scratch):
            compaction.compact(self._scratch, self._terms.camera)
        self._rows = 0


@contextmanager
def _scratch_database() -> Iterator[Connection]:
    """In memory: compacted, two days of a busy camera are some tens of megabytes."""
    with create_engine("sqlite://").connect() as connection:
        for table in (tables.runs, tables.log, tables.blocks):
            table.create(connection)
        yield connection


def _frame_at(picture: Picture, time: float) -> Frame:
    return replace(picture.frame(), time=time)


def _watch(footage: Footage, opening: Opening, video: VideoFile, watcher: Watcher, line: Line) -> float:
    """Returns when the last wanted picture ceased to be shown."""
    until, end = min(footage.until, opening.end), opening.start
    expected = min(footage.start + stated_seconds(video), until) - footage.start
    for picture in video.pictures():
        time = round(footage.start + picture.time, 3)
        if picture.number % _PICTURES_A_PROGRESS == 1:
            line.progress("analysing", min(picture.time / expected, 0.99) if expected > 0 else None)
        check_end(footage, opening, time)
        if time >= footage.until:
            return until
        if opening.start <= time < until:
            watcher.see(Picture(time, picture.number, partial(_frame_at, picture, time)))
            end = min(round(footage.start + picture.time + 1 / video.fps, 3), until)
    return end


def analyse(footage: Footage, line: Line) -> Outcome:
    """Its further questions are the blocks of tracks, for the server to store."""
    terms: Terms = line.ask(None)
    with VideoFile(footage.path) as video, _scratch_database() as scratch:
        collector = _Collector(terms, scratch)
        setup, rules = terms.plan.setup, terms.plan.rules
        needs_pixels = any(isinstance(rule, PixelRule) for _, rule in rules.values())
        watcher = Watcher(setup, rules, collector.take, sentry=Sentry(setup, None) if needs_pixels else None)
        end = _watch(footage, terms.opening, video, watcher, line)
        watcher.finish()
        if not (analysed := collector.analysed):
            raise InputError("the file has too few pictures in the time to be imported")

        line.progress("storing", 0.99)
        collector.compact()
        log.close(scratch, terms.camera)
        for block in scratch.execute(select(tables.blocks)):
            line.ask(block._asdict())
        run = scratch.execute(select(tables.runs)).one()._asdict()
    # The moments before the first analysed picture and after the last would be a gap between one file and the next.
    if analysed[0][0] - terms.opening.start <= LONGEST_COVERED_GAP_SECONDS:
        analysed[0] = terms.opening.start, analysed[0][1]
    if end - analysed[-1][1] <= LONGEST_COVERED_GAP_SECONDS:
        analysed[-1] = analysed[-1][0], end
    return Outcome(Yield(run, analysed, collector.events), len(collector.tracks), video.damaged, video.cut_short)
