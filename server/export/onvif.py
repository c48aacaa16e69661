"""A metadata stream in ONVIF's format, after metadatastream.xsd. Its picture runs from -1 to 1, with y up."""

from collections.abc import Iterable, Sequence

import numpy as np

from watchline.kernels.text import When, moment, number, rows, word
from watchline.kernels.track_points import ENDS, SCORE_STEPS, Stored, boxes
from watchline.server.export.markup import DECLARATION, escaped, fields_of
from watchline.server.export.sources import CameraTracks, EventSource, Pieces
from watchline.server.fields import iso
from watchline.store.events import Event
from watchline.store.search import Gap
from watchline.store.track_stream import in_time

_OPENING = (
    f'{DECLARATION}<tt:MetadataStream xmlns:tt="http://www.onvif.org/ver10/schema"'
    ' xmlns:wsnt="http://docs.oasis-open.org/wsn/b-2" xmlns:tns1="http://www.onvif.org/ver10/topics"'
    ' xmlns:wl="urn:watchline:topics">\n'
)
_CLOSING = "</tt:MetadataStream>\n"
_DIALECT = "http://www.onvif.org/ver10/tev/topicExpression/ConcreteSet"

_CLASSES = {"person": "Human", "vehicle": "Vehicle", "animal": "Animal", "bicycle": "Bicycle", "unknown": "Other"}
_RULE_TOPICS = {
    "line": "tns1:RuleEngine/LineDetector/Crossed",
    "zone": "tns1:RuleEngine/FieldDetector/ObjectsInside",
    "loitering": "tns1:RuleEngine/LoiteringDetector/ObjectIsLoitering",
}
_STATE_TOPICS = {
    "offline": ("tns1:VideoSource/SignalLoss", "true"),
    "online": ("tns1:VideoSource/SignalLoss", "false"),
    "too_dark": ("tns1:VideoSource/ImageTooDark/AnalyticsService", "true"),
    "too_dark_cleared": ("tns1:VideoSource/ImageTooDark/AnalyticsService", "false"),
    "defocused": ("tns1:VideoSource/ImageTooBlurry/AnalyticsService", "true"),
    "defocused_cleared": ("tns1:VideoSource/ImageTooBlurry/AnalyticsService", "false"),
    "moved": ("tns1:VideoSource/GlobalSceneChange/AnalyticsService", "true"),
    "moved_cleared": ("tns1:VideoSource/GlobalSceneChange/AnalyticsService", "false"),
}

Items = Iterable[tuple[str, object]]


def _items(items: Items) -> str:
    return "".join([f'<tt:SimpleItem Name="{name}" Value="{value}"/>' for name, value in items])


def _notification(topic: str, time: float, source: Items, data: Items, *, changed: bool = False) -> str:
    """`changed` is for the topics that ONVIF defines as a state, not as something that happens."""
    operation = ' PropertyOperation="Changed"' if changed else ""
    return (
        f'<wsnt:NotificationMessage><wsnt:Topic Dialect="{_DIALECT}">{topic}</wsnt:Topic>'
        f'<wsnt:Message><tt:Message UtcTime="{iso(time)}"{operation}><tt:Source>{_items(source)}</tt:Source>'
        f"<tt:Data>{_items(data)}</tt:Data></tt:Message></wsnt:Message></wsnt:NotificationMessage>\n"
    )


def _gaps(gaps: Iterable[Gap]) -> str:
    return "".join(
        _notification("wl:Gap", gap.start, [("VideoSource", gap.camera)], [("End", iso(gap.end))]) for gap in gaps
    )


def _event(event: Event) -> str:
    """ONVIF's own items come first, and then the event's fields under their names in the API."""
    what, fields = event.what, fields_of(event)
    if what.type in _STATE_TOPICS:
        topic, state = _STATE_TOPICS[what.type]
        return _notification(topic, what.time, [("Source", event.camera)], [("State", state), *fields], changed=True)
    source: list[tuple[str, object]] = [("VideoSource", event.camera)]
    source += [("Rule", escaped(event.rule_name))] if event.rule_name else []
    data: list[tuple[str, object]] = [] if what.track is None else [("ObjectId", what.track)]
    if what.type == "zone":
        data.append(("IsInside", "true" if what.details.get("direction") == "enter" else "false"))
    topic = _RULE_TOPICS.get(what.type, f"wl:{what.type}")
    return _notification(topic, what.time, source, [*data, *fields], changed=what.type == "zone")


def events(source: EventSource) -> Pieces:
    yield f"{_OPENING}<tt:Event>\n{_gaps(source.gaps)}"
    yield from source.written(_event)
    yield f"</tt:Event>\n{_CLOSING}"


def _frames(camera: int, stored: Stored, classes: Sequence[str]) -> bytes:
    opens = np.diff(stored["time"], prepend=-1) != 0
    closes, gone = np.roll(opens, -1), (stored["flags"] & ENDS) != 0
    left, top, width, height = 2 * boxes(stored).T
    left, top, ids = left - 1, 1 - top, number(stored["track"])
    seen = When(
        ~gone,
        [
            ['<tt:Object ObjectId="', ids, '"><tt:Appearance><tt:Shape>'],
            ['<tt:BoundingBox left="', number(left, 4), '" top="', number(top, 4)],
            ['" right="', number(left + width, 4), '" bottom="', number(top - height, 4), '"/>'],
            ['<tt:CenterOfGravity x="', number(left + width / 2, 4), '" y="', number(top - height / 2, 4), '"/>'],
            ['</tt:Shape><tt:Class><tt:Type Likelihood="', number(stored["score"] / SCORE_STEPS, 2), '">'],
            word(stored["label"], [_CLASSES.get(name) or escaped(name) for name in classes]),
            "</tt:Type></tt:Class></tt:Appearance></tt:Object>",
        ],
    )
    return rows(
        len(stored),
        When(opens, ['<tt:Frame UtcTime="', moment(stored["time"]), f'" Source="{camera}">']),
        seen,
        When(gone & (opens | ~np.roll(gone, 1)), ["<tt:ObjectTree>"]),
        When(gone, ['<tt:Delete ObjectId="', ids, '"/>', When(closes, ["</tt:ObjectTree>"])]),
        When(closes, ["</tt:Frame>\n"]),
    )


def tracks(cameras: Sequence[CameraTracks]) -> Pieces:
    """An object's id is its track's number. A later run begins again at 1, but only after every object was deleted."""
    yield _OPENING
    for camera in cameras:
        if camera.gaps:
            yield f"<tt:Event>\n{_gaps(camera.gaps)}</tt:Event>\n"
        yield "<tt:VideoAnalytics>\n"
        for stretch in camera.stretches:
            yield from (_frames(camera.id, stored, stretch.classes) for stored in in_time(stretch.heard()))
        yield "</tt:VideoAnalytics>\n"
    yield _CLOSING
