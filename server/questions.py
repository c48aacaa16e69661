"""What every question about the past shares: which cameras, when, which rule, and the gaps in the answer."""

import time
from collections.abc import Collection, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, model_validator
from sqlalchemy import Connection, select

from watchline.rules.filters import Filters
from watchline.rules.schedule import time_zone
from watchline.rules.schema import Rule, TrackRule
from watchline.server.fields import Id, Time
from watchline.server.moments import TimeRange
from watchline.server.problems import about
from watchline.store import search
from watchline.store.buckets import Interval, bucket_edges
from watchline.store.callers import Caller
from watchline.store.past import Scope
from watchline.store.schema import cameras
from watchline.store.tracks.runs import milliseconds
from watchline.vision.errors import InputError

MOST_GAPS = 1000
USUAL_RANGE_SECONDS = 24 * 3600


class When(TimeRange):
    def scope(self, connection: Connection, numbers: Collection[int], site_zone: str, *, bounded: bool) -> Scope:
        """A `bounded` range ends now, and begins a day before its end, unless it says otherwise."""
        start, end = self.seconds(site_zone)
        if bounded:
            end = max(time.time(), start or 0) if end is None else end
            start = end - USUAL_RANGE_SECONDS if start is None else start
        first, last = milliseconds(start, end)
        return Scope(connection, numbers, first, last, time_zone(site_zone))


class Where(When):
    camera: Id | None = Field(default=None, description="Short for `cameras` with one.")
    cameras: list[Id] | None = Field(default=None, min_length=1, max_length=1000, description="Unset, all of yours.")

    @model_validator(mode="after")
    def _named_once(self) -> Self:
        if self.camera is not None and self.cameras is not None:
            raise ValueError("give either camera or cameras")
        return self

    def chosen_cameras(self, connection: Connection, caller: Caller) -> list[int]:
        """A removed camera can still be named, because its tracks outlive it."""
        if self.camera is not None:
            return known_cameras(connection, caller, [self.camera], "camera")
        if self.cameras is not None:
            return known_cameras(connection, caller, self.cameras, "cameras")
        present = select(cameras.c.id).where(cameras.c.removed.is_(None)).order_by(cameras.c.id)
        return list(filter(caller.sees, connection.scalars(present)))


class RuleQuestion(Where):
    rule: Rule = Field(description="As for a new rule, without `camera`. It is not saved.")

    @property
    def track_rule(self) -> TrackRule:
        with about("rule.type"):
            if not isinstance(self.rule, TrackRule):
                raise InputError(f"{self.rule.type} needs the pictures, so it runs only live")
        return self.rule


class Bucketed(When):
    interval: Interval = "hour"

    def edges(self, scope: Scope, site_zone: str) -> NDArray[np.int64]:
        edges = bucket_edges(scope.start, scope.end, self.interval, time_zone(self.time_zone or site_zone))
        if edges[0] < 0:
            raise InputError("start: the first bucket would begin before 1970")
        return edges


def known_cameras(connection: Connection, caller: Caller, numbers: Collection[int], field: str) -> list[int]:
    """To a limited caller, the other cameras do not exist."""
    known = sorted(filter(caller.sees, connection.scalars(select(cameras.c.id).where(cameras.c.id.in_(numbers)))))
    with about(field):
        if unknown := set(numbers).difference(known):
            raise InputError(f"there is no camera {min(unknown)}")
    return known


def check_answerable(scope: Scope, filters: Filters) -> None:
    """Refuses a class that was not tracked, because "none found" would mislead."""
    if filters.classes and (tracked := sorted({name for run in scope.runs() for name in run.classes})):
        filters.check_classes(tracked)


class GapView(BaseModel):
    camera: int
    start: Time
    end: Time


class Answer(BaseModel):
    gaps: list[GapView] = Field(
        description=f"When a camera was not analysed, or its records were deleted; the {MOST_GAPS} longest, in order."
    )
    gap_seconds: float = Field(description="The sum of all gaps.")


class Buckets(Answer):
    time_zone: str
    starts: list[Time] = Field(description="Of the buckets. The first and the last count only what is in the range.")


def gaps_in(scope: Scope) -> Answer:
    return answer_with(search.gaps(scope, time.time()))


def answer_with(gaps: Sequence[search.Gap]) -> Answer:
    longest = sorted(gaps, key=lambda gap: gap.start - gap.end)[:MOST_GAPS]
    shown = sorted(longest, key=lambda gap: (gap.camera, gap.start))
    return Answer(
        gaps=[GapView(camera=gap.camera, start=gap.start, end=gap.end) for gap in shown],
        gap_seconds=round(sum(gap.end - gap.start for gap in gaps), 3),
    )
