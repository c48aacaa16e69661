"""JSON Lines: an object on each line, told apart by its `type`."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from watchline.kernels.text import Part, When, moment, number, rows, word
from watchline.kernels.track_points import GRID, SCORE_STEPS, boxes
from watchline.server.event_view import view
from watchline.server.export.sources import CameraTracks, EventSource, Pieces, RuleCounts, Tracks
from watchline.server.fields import iso
from watchline.store.search import Gap
from watchline.store.track_stream import Stretch, whole_tracks
from watchline.vision.tracks import COLOURS


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def gap_object(gap: Gap) -> dict[str, Any]:
    return {"type": "gap", "camera": gap.camera, "start": iso(gap.start), "end": iso(gap.end)}


def _gaps(gaps: Iterable[Gap]) -> str:
    return "".join(compact(gap_object(gap)) + "\n" for gap in gaps)


def track_members(stretch: Stretch, tracks: Tracks) -> list[Part]:
    """For the row of a track's first point."""
    points, lasts = tracks.points, tracks.lasts
    return [
        [f'"type":"track","id":"{stretch.camera}-{stretch.epoch}-', number(points["track"])],
        [f'","camera":{stretch.camera},"class":', word(lasts["label"], [compact(name) for name in stretch.classes])],
        [',"start":"', moment(points["time"]), '","end":"', moment(lasts["time"])],
        ['","colours":["', word(lasts["upper"], COLOURS), '","', word(lasts["lower"], COLOURS), '"]'],
    ]


def events(source: EventSource) -> Pieces:
    yield _gaps(source.gaps)
    yield from source.written(lambda event: view(event).model_dump_json() + "\n")


def tracks(cameras: Sequence[CameraTracks]) -> Pieces:
    yield _gaps(gap for camera in cameras for gap in camera.gaps)
    for stretch in (stretch for camera in cameras for stretch in camera.stretches):
        for points in whole_tracks(stretch.heard()):
            tracks = Tracks(points)
            left, top, width, height = (number(shares, 4) for shares in boxes(points).T)
            yield rows(
                len(points),
                When(tracks.begins, ["{", track_members(stretch, tracks), ',"points":[']),
                ['{"time":"', moment(points["time"])],
                ['","position":[', number(points["x"] / GRID, 4), ",", number(points["y"] / GRID, 4)],
                ['],"box":[', left, ",", top, ",", width, ",", height],
                ['],"score":', number(points["score"] / SCORE_STEPS, 2)],
                [',"class":', word(points["label"], [compact(name) for name in stretch.classes])],
                word(tracks.ends, ["},", "}]}\n"]),
            )


def counts(rules: Iterable[RuleCounts]) -> Pieces:
    for rule in rules:
        named = {"camera": rule.camera, "camera_name": rule.camera_name, "rule_id": rule.rule_id, "rule": rule.rule}
        kinds = [
            compact(named | {"direction": direction or None, "direction_name": name or None, "class": label or None})
            for direction, name, label in rule.series
        ]
        for chosen, bucket, series, values in rule.slices():
            known = ~rule.unwatched[chosen][bucket] | (values > 0)
            yield rows(
                len(values),
                ['{"type":"count","start":"', moment(rule.edges[:-1][chosen][bucket])],
                ['","end":"', moment(rule.edges[1:][chosen][bucket])],
                ['",', word(series, [members[1:-1] for members in kinds])],
                [',"count":', When(known, [number(values)]), When(~known, ["null"])],
                [',"gap_seconds":', number(rule.gap_seconds[chosen][bucket], 3), "}\n"],
            )
