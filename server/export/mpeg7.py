"""An MPEG-7 description (ISO/IEC 15938-5): events and gaps are segments of a video, and tracks its moving regions.

Media time is the time in UTC, as in 2026-06-01T08:30:00:250F1000.
"""

from collections.abc import Iterable, Sequence
from itertools import chain

from watchline.kernels.text import When, moment, number, rows, word
from watchline.kernels.track_points import Stored, boxes
from watchline.server.export.markup import DECLARATION, escaped, fields_of
from watchline.server.export.sources import CameraTracks, EventSource, Pieces, Tracks
from watchline.server.fields import iso
from watchline.store.events import Event
from watchline.store.search import Gap
from watchline.store.track_stream import Stretch, whole_tracks

_NAMESPACE = "urn:mpeg:mpeg7:schema:2004"
_OPENING = (
    f'{DECLARATION}<Mpeg7 xmlns="{_NAMESPACE}" xmlns:mpeg7="{_NAMESPACE}"'
    ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">\n<Description xsi:type="ContentEntityType">\n'
)
_CLOSING = "</Description>\n</Mpeg7>\n"
_VIDEO, _VIDEO_END = '<MultimediaContent xsi:type="VideoType"><Video>\n', "</Video></MultimediaContent>\n"


def _annotations(fields: Iterable[tuple[str, object]]) -> str:
    return "".join(
        [
            f'<TextAnnotation type="{name}"><FreeTextAnnotation>{value}</FreeTextAnnotation></TextAnnotation>'
            for name, value in fields
        ]
    )


def _segment(fields: Iterable[tuple[str, object]], start: float, end: float | None = None) -> str:
    time = f"<MediaTimePoint>{iso(start)[:-1].replace('.', ':')}F1000</MediaTimePoint>"
    if end is not None:
        seconds, rest = divmod(round((end - start) * 1000), 1000)
        time += f"<MediaDuration>PT{seconds}S{rest}N1000F</MediaDuration>"
    return f"<VideoSegment>{_annotations(fields)}<MediaTime>{time}</MediaTime></VideoSegment>\n"


def _gaps(gaps: Iterable[Gap]) -> str:
    return "".join(_segment([("type", "gap"), ("camera", gap.camera)], gap.start, gap.end) for gap in gaps)


def _decomposition(kind: str, parts: Iterable[bytes | str]) -> Pieces:
    """Nothing if there are no parts, because the schema allows no empty one."""
    present = filter(None, parts)
    if first := next(present, None):
        yield f'<{kind}Decomposition gap="true" overlap="true">\n'
        yield first
        yield from present
        yield f"</{kind}Decomposition>\n"


def _event(event: Event) -> str:
    return _segment(fields_of(event), event.what.time)


def events(source: EventSource) -> Pieces:
    yield _OPENING + _VIDEO
    yield from _decomposition("Temporal", chain([_gaps(source.gaps)], source.written(_event)))
    yield _VIDEO_END + _CLOSING


def _regions(stretch: Stretch, points: Stored, size_px: tuple[int, int]) -> bytes:
    """Each point is a trajectory that stands still, with its box as the corners' x and y in pixels."""
    tracks = Tracks(points)
    left, top, width, height = (boxes(points) * (size_px * 2)).T
    classes = [_annotations([("class", escaped(name))]) for name in stretch.classes]
    opening = When(
        tracks.begins,
        [
            f'<MovingRegion><TextAnnotation type="track"><FreeTextAnnotation>{stretch.camera}-{stretch.epoch}-',
            [number(points["track"]), "</FreeTextAnnotation></TextAnnotation>"],
            [word(tracks.lasts["label"], classes), "<SpatioTemporalLocator>\n"],
        ],
    )
    return rows(
        len(points),
        opening,
        '<ParameterTrajectory motionModel="still" ellipseFlag="false"><MediaTime><MediaTimePoint>',
        moment(points["time"], point=":", end="F1000"),
        '</MediaTimePoint></MediaTime><InitialRegion><Box mpeg7:dim="2 2">',
        [number(left), " ", number(top), " ", number(left + width), " ", number(top + height)],
        "</Box></InitialRegion></ParameterTrajectory>\n",
        When(tracks.ends, ["</SpatioTemporalLocator></MovingRegion>\n"]),
    )


def tracks(cameras: Sequence[CameraTracks]) -> Pieces:
    yield _OPENING
    for camera in cameras:
        assert camera.size_px is not None
        size = "{}x{}".format(*camera.size_px)
        yield _VIDEO + _annotations([("camera", camera.id), ("camera_name", escaped(camera.name)), ("size", size)])
        yield from _decomposition("Temporal", [_gaps(camera.gaps)])
        regions = (
            _regions(stretch, points, camera.size_px)
            for stretch in camera.stretches
            for points in whole_tracks(stretch.heard())
        )
        yield from _decomposition("SpatioTemporal", regions)
        yield _VIDEO_END
    yield _CLOSING
