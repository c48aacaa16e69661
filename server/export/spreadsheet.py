"""CSV after RFC 4180. It begins with a byte order mark, without which Excel would not read it as UTF-8."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import islice
from zoneinfo import ZoneInfo

import numpy as np

from watchline.kernels.text import Part, When, moment, number, rows, word
from watchline.kernels.track_points import GRID, SCORE_STEPS, boxes
from watchline.server import playback
from watchline.server.export.sources import EVENTS_AT_ONCE, CameraTracks, EventSource, Pieces, RuleCounts
from watchline.server.fields import iso
from watchline.store.events import Event
from watchline.store.search import Gap, Hit
from watchline.store.track_stream import whole_tracks

EVENT_COLUMNS = (
    "type,time,end,camera,local_time,id,camera_name,rule_id,rule,alarm,priority,silenced,status,note,closed,"
    "epoch,track,class,direction,direction_name,details,playback"
)
HIT_COLUMNS = (
    "type,time,end,camera,local_time,camera_name,epoch,track,class,colours,direction,direction_name,details,playback"
)
TRACK_COLUMNS = (
    "type,time,end,camera,epoch,track,class,x,y,left,top,width,height,score,ground_x_m,ground_y_m,latitude,longitude"
)
COUNT_COLUMNS = "start,end,local_start,camera,camera_name,rule_id,rule,direction,direction_name,class,count,gap_seconds"

# Where the separator is a semicolon, a spreadsheet begins a new cell after one, whatever the quotes say.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])')


@lru_cache(maxsize=4096)
def text(given: str | None) -> str:
    """A cell that no spreadsheet takes for a formula."""
    return '"' + _FORMULA.sub(r"\1'", given).replace('"', '""') + '"' if given else ""


def _local(seconds: float, zone: ZoneInfo) -> str:
    return datetime.fromtimestamp(seconds, zone).isoformat(" ", "seconds")[:19]


def _opening(columns: str, gaps: Iterable[Gap] = ()) -> Pieces:
    yield f"\ufeff{columns}\r\n"
    empty = "," * (columns.count(",") - 3)
    yield "".join(f"gap,{iso(gap.start)},{iso(gap.end)},{gap.camera}{empty}\r\n" for gap in gaps)


def _row(*cells: object) -> str:
    return ",".join(["" if cell is None else str(cell) for cell in cells]) + "\r\n"


def _separated(*cells: Part) -> list[Part]:
    return [part for cell in cells for part in (cell, ",")][:-1]


def events(source: EventSource) -> Pieces:
    def row(event: Event) -> str:
        what = event.what
        details = dict(what.details)
        return _row(
            what.type,
            iso(what.time),
            None,
            event.camera,
            _local(what.time, source.zone),
            event.id,
            text(event.camera_name),
            what.rule,
            text(event.rule_name),
            "true" if what.alarm else "false",
            what.priority,
            event.silenced,
            event.status,
            text(event.note),
            event.closed and iso(event.closed),
            None if what.track is None else event.epoch,
            what.track,
            text(what.label),
            details.pop("direction", None),
            text(details.pop("direction_name", None)),
            text(json.dumps(details) if details else None),
            text(playback.link(event.playback_url, event.camera, event.camera_name, what.time)),
        )

    yield from _opening(EVENT_COLUMNS, source.gaps)
    yield from source.written(row)


def hits(
    found: Iterator[Hit], gaps: Iterable[Gap], cameras: Mapping[int, tuple[str, str | None]], zone: ZoneInfo
) -> Pieces:
    """`cameras` gives each one's name and playback template."""

    def row(hit: Hit) -> str:
        event, details = hit.event, dict(hit.event.details)
        name, template = cameras[hit.camera]
        return _row(
            event.type,
            iso(event.time),
            None,
            hit.camera,
            _local(event.time, zone),
            text(name),
            *(hit.track[1:] if hit.track else (None, None)),
            text(event.label),
            " ".join(details.pop("colours", None) or ()),
            details.pop("direction", None),
            text(details.pop("direction_name", None)),
            text(json.dumps(details) if details else None),
            text(playback.link(template, hit.camera, name, event.time)),
        )

    yield from _opening(HIT_COLUMNS, gaps)
    while page := "".join(map(row, islice(found, EVENTS_AT_ONCE))):
        yield page


def tracks(cameras: Sequence[CameraTracks]) -> Pieces:
    """A track's id is in three columns, because a spreadsheet would take 1-3-17 for a date."""
    yield from _opening(TRACK_COLUMNS, (gap for camera in cameras for gap in camera.gaps))
    for camera in cameras:
        for stretch in camera.stretches:
            for points in whole_tracks(stretch.heard()):
                places: list[Part] = [",,,"]
                if camera.calibrations:
                    places = [
                        When(~np.isnan(values), [number(np.nan_to_num(values), decimals)])
                        for values, decimals in zip(camera.located(points).T, (2, 2, 7, 7), strict=True)
                    ]
                cells = _separated(
                    "point",
                    moment(points["time"]),
                    f",{camera.id},{stretch.epoch}",
                    number(points["track"]),
                    word(points["label"], [text(name) for name in stretch.classes]),
                    *(number(shares, 4) for shares in (points["x"] / GRID, points["y"] / GRID, *boxes(points).T)),
                    number(points["score"] / SCORE_STEPS, 2),
                    *places,
                )
                yield rows(len(points), cells, "\r\n")


def counts(rules: Iterable[RuleCounts], zone: ZoneInfo) -> Pieces:
    yield from _opening(COUNT_COLUMNS)
    for rule in rules:
        kinds = [f"{direction},{text(name)},{text(label)}" for direction, name, label in rule.series]
        for chosen, bucket, series, values in rule.slices():
            starts, ends = rule.edges[:-1][chosen], rule.edges[1:][chosen]
            cells = _separated(
                moment(starts[bucket]),
                moment(ends[bucket]),
                word(bucket, [_local(start / 1000, zone) for start in starts.tolist()]),
                f"{rule.camera},{text(rule.camera_name)},{rule.rule_id},{text(rule.rule)}",
                word(series, kinds),
                When(~rule.unwatched[chosen][bucket] | (values > 0), [number(values)]),
                number(rule.gap_seconds[chosen][bucket], 3),
            )
            yield rows(len(values), cells, "\r\n")
