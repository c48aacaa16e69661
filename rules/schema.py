"""The rule types. Validation, the API's schema and docs/rules.md all follow from these classes."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import BeforeValidator, Field, StringConstraints, TypeAdapter, ValidationError, model_validator

from watchline.kernels.watch import ENTER, LEAVE, LEFT, MATCH, RIGHT, UNSEEN, Kind, Plan
from watchline.rules.filters import Filters
from watchline.rules.schedule import Period
from watchline.rules.shapes import WHOLE_PICTURE, Arrow, Polygon, Polyline
from watchline.rules.words import AnyCase, Strict, folded
from watchline.vision.documents import first_fault
from watchline.vision.errors import InputError

MAX_SECONDS = 7 * 24 * 3600

# It goes into the API's schema, so it keeps to what every language's patterns can say.
_NO_CONTROL_CHARACTERS = r"^[^\x00-\x1f\x7f-\x9f]*$"

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=_NO_CONTROL_CHARACTERS)
]
Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS)]


class BaseRule(Strict):
    name: Name = Field(default="", description="Names its events. Unset, it is the type.")
    type: str
    alarm: bool = Field(default=True, description="False: the rule only counts.")
    priority: Annotated[Literal["low", "normal", "high", "critical"], AnyCase] = Field(
        default="normal", description="Of its alarms."
    )
    schedule: tuple[Period, ...] | None = Field(
        default=None, min_length=1, max_length=50, description="Only events in these hours, in the site's time zone."
    )
    cooldown_seconds: Seconds = Field(default=0, description="After an event, none for this long.")

    @model_validator(mode="before")
    @classmethod
    def _named(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("name") is None:
            return given | {"name": cls.model_fields["type"].default}
        return given


class TrackRule(Filters, BaseRule):
    """A rule that needs only tracks, and so can be asked of the past."""

    value_name: ClassVar[str] = "speed_kmh"
    """What the value of its marks is called in an event."""

    def plan(self) -> Plan:
        raise NotImplementedError


class Sides(Strict):
    left: Name | None = None
    right: Name | None = None


class CrossingRule(TrackRule):
    points: Polyline = Field(description="The line, which may bend.")
    direction: Annotated[Literal["left", "right", "any"], AnyCase] = Field(
        default="any", description="The side that the object ends on, seen along the line from its first point."
    )
    sides: Sides | None = Field(default=None, description="Your names for the directions: `{left: in, right: out}`.")

    def plan(self) -> Plan:
        wanted = {"left": LEFT, "right": RIGHT, "any": LEFT | RIGHT}[self.direction]
        return Plan(Kind.LINE, wanted, self.points, filter=self.kernel_filter())


class Line(CrossingRule):
    """An object crosses a line."""

    type: Literal["line"] = "line"


class Tailgating(CrossingRule):
    """An object crosses a line close behind another, in the same direction."""

    value_name = "gap_seconds"
    type: Literal["tailgating"] = "tailgating"
    seconds: float = Field(default=2, gt=0, le=60, description="The longest gap that is too close.")


class Zone(TrackRule):
    """An object enters a zone or appears in it; or it leaves the zone or vanishes in it."""

    type: Literal["zone"] = "zone"
    points: Polygon = Field(description="The zone.")
    when: Annotated[Literal["enter", "leave", "any"], AnyCase] = Field(default="enter", description="Which to report.")

    def plan(self) -> Plan:
        wanted = {"enter": ENTER, "leave": LEAVE, "any": ENTER | LEAVE}[self.when]
        return Plan(Kind.ZONE, wanted, self.points, filter=self.kernel_filter())


class Loitering(TrackRule):
    """An object stays in a zone, moving or not. One event a visit."""

    type: Literal["loitering"] = "loitering"
    points: Polygon = Field(description="The zone.")
    seconds: Seconds = Field(description="For this long.")

    def plan(self) -> Plan:
        return Plan(Kind.LOITERING, MATCH, self.points, seconds=self.seconds, filter=self.kernel_filter())


class Occupancy(TrackRule):
    """The number of objects in a zone rises above a limit, or falls below one."""

    value_name = "count"
    type: Literal["occupancy"] = "occupancy"
    points: Polygon = Field(default=WHOLE_PICTURE, description="The zone.")
    above: int | None = Field(default=None, ge=0, le=100_000, description="More than this many.")
    below: int | None = Field(default=None, ge=1, le=100_000, description="Fewer than this many.")
    seconds: Seconds = Field(default=0, description="For this long.")

    @model_validator(mode="after")
    def _has_one_limit(self) -> "Occupancy":
        if (self.above is None) == (self.below is None):
            raise ValueError("give either above or below")
        return self

    def plan(self) -> Plan:
        return Plan(Kind.ZONE, ENTER | LEAVE | UNSEEN, self.points, filter=self.kernel_filter())


class WrongWay(TrackRule):
    """An object in a zone moves against the arrow, to within 60 degrees. One event a visit."""

    type: Literal["wrong_way"] = "wrong_way"
    points: Polygon = Field(default=WHOLE_PICTURE, description="The zone.")
    arrow: Arrow = Field(description="Two points: the way that traffic should go.")
    min_distance: float = Field(default=0.05, gt=0, le=1, description="How far, as a share of the picture.")

    def plan(self) -> Plan:
        (x, y), (to_x, to_y) = self.arrow
        length = math.hypot(to_x - x, to_y - y)
        arrow = (to_x - x) / length, (to_y - y) / length
        return Plan(
            Kind.WRONG_WAY, MATCH, self.points, arrow=arrow, reach=self.min_distance, filter=self.kernel_filter()
        )


class Speed(TrackRule):
    """An object in a zone is faster than `min_speed_kmh`, or slower than `max_speed_kmh`. One event a visit."""

    type: Literal["speed"] = "speed"
    points: Polygon = Field(default=WHOLE_PICTURE, description="The zone.")
    seconds: Seconds = Field(default=0.5, description="For this long.")

    @model_validator(mode="after")
    def _has_a_limit(self) -> "Speed":
        if self.min_speed_kmh is None and self.max_speed_kmh is None:
            raise ValueError("give min_speed_kmh or max_speed_kmh")
        return self

    def plan(self) -> Plan:
        return Plan(Kind.SPEED, MATCH, self.points, seconds=self.seconds, filter=self.kernel_filter())


class Stopped(TrackRule):
    """An object stands still in a zone; with `classes: [vehicle]`, a stopped vehicle. One event a stop."""

    type: Literal["stopped"] = "stopped"
    points: Polygon = Field(default=WHOLE_PICTURE, description="The zone.")
    seconds: float = Field(ge=1, le=MAX_SECONDS, description="For this long.")

    def plan(self) -> Plan:
        return Plan(Kind.STOPPED, MATCH, self.points, seconds=self.seconds, filter=self.kernel_filter())


class Route(TrackRule):
    """An object that was in one zone enters another."""

    value_name = "seconds"
    type: Literal["route"] = "route"
    points: Polygon = Field(description="The first zone.")
    to_points: Polygon = Field(description="The second zone.")
    seconds: Seconds = Field(default=60, description="At most this long after it left the first.")

    def plan(self) -> Plan:
        return Plan(Kind.ROUTE, MATCH, self.points, self.to_points, seconds=self.seconds, filter=self.kernel_filter())


class SketchedPath(TrackRule):
    """An object follows a sketched path from its first point to its last. One event a track."""

    value_name = "seconds"
    type: Literal["path"] = "path"
    points: Polyline = Field(description="The path.")
    tolerance: float = Field(default=0.08, ge=0.01, le=0.5, description="How closely, as a share of the picture.")

    def plan(self) -> Plan:
        return Plan(Kind.PATH, MATCH, self.points, reach=self.tolerance, filter=self.kernel_filter())


class PixelRule(BaseRule):
    """A rule that needs the pictures, and so runs only live."""

    points: Polygon = Field(default=WHOLE_PICTURE, description="The zone.")
    seconds: float = Field(default=30, ge=1, le=3600, description="For this long.")


class ObjectLeft(PixelRule):
    """Something is put down in a zone and stays there."""

    type: Literal["object_left"] = "object_left"


class ObjectRemoved(PixelRule):
    """Something that belonged to the scene is gone from a zone."""

    type: Literal["object_removed"] = "object_removed"


def _type_in_any_case(given: Any) -> Any:
    if isinstance(given, dict) and isinstance(given.get("type"), str):
        return given | {"type": folded(given["type"]).replace("-", "_").replace(" ", "_")}
    return given


AnyTrackRule = Line | Zone | Loitering | Occupancy | WrongWay | Speed | Stopped | Route | Tailgating | SketchedPath
AnyRule = AnyTrackRule | ObjectLeft | ObjectRemoved
Rule = Annotated[AnyRule, Field(discriminator="type"), BeforeValidator(_type_in_any_case)]

RULE_TYPES: Mapping[str, type[BaseRule]] = {kind.model_fields["type"].default: kind for kind in get_args(AnyRule)}

_RULE: TypeAdapter[Rule] = TypeAdapter(Rule)


def parse_rule(given: Any) -> Rule:
    """Raises InputError with the first fault and its field."""
    if not isinstance(given, dict):
        raise InputError("a rule is a set of fields, as in {name: door, type: line, points: [[0.5, 0.2], [0.5, 0.9]]}")
    try:
        return _RULE.validate_python(given)
    except ValidationError as error:
        if not error.errors()[0]["type"].startswith("union_tag"):
            raise InputError(first_fault(error, skip=1)) from None
    got = f"{given['type']!r} is no rule type" if "type" in given else "it is missing"
    raise InputError(f"type: {got}; use one of {', '.join(RULE_TYPES)}")
