"""Stores made-up tracks as a camera's past, with the alarms that its rules find in them."""

import os
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

import cv2
from sqlalchemy import Connection

from watchline.rules.schema import TrackRule
from watchline.store import imports, rules, search, simulated
from watchline.store.cameras import Camera
from watchline.store.database import Database
from watchline.store.events import Verdict
from watchline.store.folder import DataFolder
from watchline.store.occurrence import Occurrence
from watchline.store.past import Scope
from watchline.store.tracks.blocks import DAY_MS, FORMAT, Span, build, read_open_tracks
from watchline.vision.errors import InputError
from watchline.workers.messages import OFFLINE, ONLINE
from watchline.workers.past.repertoire import CLASSES, STEP_SECONDS, Repertoire
from watchline.workers.past.timetable import Timetable
from watchline.workers.sources.address import check_url

_OUTAGE_MS = 100 * 60_000
_OUTAGE_AGO_MS = 3 * DAY_MS
_MOST_ALARMS = 10_000_000
_FROM_THE_RULE = ("type", "time", "alarm", "priority", "track", "label", "details")
_VERDICTS: tuple[Verdict, ...] = ("authorised", "authorised", "authorised", "real", "test")


def fill(
    database: Database, folder: DataFolder, cameras: Sequence[Camera], start: float, end: float, zone: ZoneInfo
) -> None:
    """Rules that raise alarms are dated back to `start`. Others are counted from the tracks, as any new rule is.

    In a past of more than three days, the first camera is away for a while.
    """
    if any(check_url(camera.url).kind != "sim" for camera in cameras):
        raise InputError("only a simulated camera can have a simulated past")
    first, last = round(start * 1000), round(end * 1000)
    away = last - _OUTAGE_AGO_MS
    pasts = []
    for camera in cameras:
        fails = camera is cameras[0] and away > first
        spans = [(first, away), (away + _OUTAGE_MS, last)] if fails else [(first, last)]
        with database.write(flush=False) as connection:
            epoch = imports.begin(connection, camera.id, simulated.SOURCE, folder.epochs(camera.id))
        pasts.append(_Past(camera, epoch, spans, folder, zone))
    for past in pasts:
        past.save_thumbnails()
    with database.write() as connection:
        for past in pasts:
            past.store_tracks(connection)
        simulated.add_events(connection, [one for past in pasts for one in past.handled(connection)])


class _Past:
    def __init__(
        self, camera: Camera, epoch: int, spans: Sequence[tuple[int, int]], folder: DataFolder, zone: ZoneInfo
    ) -> None:
        self._camera, self._epoch, self._spans, self._folder, self._zone = camera.id, epoch, spans, folder, zone
        self._start, self._end = spans[0][0], spans[-1][1]
        self._repertoire = Repertoire(camera)
        self._timetable = Timetable(self._repertoire.passages, spans, zone, camera.id)
        self._snapshots: dict[tuple[int, int], Path] = {}

    def save_thumbnails(self) -> None:
        """Tracks of one passage share a file, through hard links."""
        saved: dict[int, str] = {}
        home = ""
        for track, passage in enumerate(self._timetable.chosen.tolist(), 1):
            if track == 1 or track % 1000 == 0:
                home = str(self._folder.thumbnail(self._camera, self._epoch, track).parent)
                Path(home).mkdir(parents=True, exist_ok=True)
            path = f"{home}/{track}.jpg"
            if passage in saved:
                _share(saved[passage], path)
            else:
                Path(saved.setdefault(passage, path)).write_bytes(self._repertoire.passages[passage].thumbnail)

    def store_tracks(self, connection: Connection) -> None:
        open_tracks: dict[int, Span] = {}
        for rows in self._timetable.days():
            settled = int(rows["known"].max()) - round(STEP_SECONDS * 1000)
            block, parts = build(self._camera, self._epoch, rows, settled, open_tracks)
            imports.add_block(connection, dict([("format", FORMAT), *block._asdict().items(), *parts.items()]))
            open_tracks = read_open_tracks(parts["open_tracks"])
        run = {"camera": self._camera, "epoch": self._epoch, "classes": CLASSES, "closed": True}
        run |= {"started": self._start, "known": self._end, "settled": self._end}
        found = imports.Yield(run, [(since / 1000, until / 1000) for since, until in self._spans], [])
        imports.publish(connection, self._camera, self._epoch, found, self._end / 1000, self._zone)

    def handled(self, connection: Connection) -> Iterator[simulated.Handled]:
        chance = random.Random(self._camera)
        for what in (*self._outages(), *self._alarms(connection)):
            closed = min(what.time + chance.uniform(10, 240), self._end / 1000)
            verdict = chance.choice(_VERDICTS) if what.rule else "real"
            yield simulated.Handled(self._camera, self._epoch, what, verdict, closed)

    def _outages(self) -> Iterator[Occurrence]:
        for (_, gone), (back, _) in zip(self._spans, self._spans[1:], strict=False):
            yield Occurrence(OFFLINE, gone / 1000, alarm=True, details={"reason": "a simulated power cut"})
            yield Occurrence(ONLINE, back / 1000, alarm=False)

    def _alarms(self, connection: Connection) -> Iterator[Occurrence]:
        scope = Scope(connection, [self._camera], self._start, self._end, self._zone)
        for saved in rules.find(connection, self._camera):
            if isinstance(saved.definition, TrackRule) and saved.definition.alarm:
                simulated.backdate(connection, saved.id, self._start / 1000)
                for hit in search.all_hits(scope, saved.definition, _MOST_ALARMS):
                    fields = {name: getattr(hit.event, name) for name in _FROM_THE_RULE}
                    what = Occurrence(rule=saved.id, rule_version=saved.version, **fields)
                    yield what if what.track is None else replace(what, snapshot=self._snapshot(what.track, what.time))

    def _snapshot(self, track: int, time: float) -> int:
        """Saves it, and returns its name."""
        name, passage = round(time * 1000), int(self._timetable.chosen[track - 1])
        seconds = round(time - self._timetable.starts[track - 1] / 1000)
        path = self._folder.evidence.path(self._camera, name, "jpg")
        path.parent.mkdir(parents=True, exist_ok=True)
        if (first := self._snapshots.setdefault((passage, seconds), path)) is path:
            picture = self._repertoire.picture(self._repertoire.passages[passage].actor, seconds)
            path.unlink(missing_ok=True)
            path.write_bytes(cv2.imencode(".jpg", picture.to_bgr(), [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes())
        else:
            _share(str(first), str(path))
        return name


def _share(source: str, target: str) -> None:
    """Two alarms of one millisecond have one snapshot. On a disk without hard links, the picture is left out."""
    with suppress(OSError):
        os.link(source, target)
