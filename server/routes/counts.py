"""Counts, dwell times, heat maps and flows. Without a range, each covers the last 24 hours."""

import time
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, field_validator
from sqlalchemy import Connection

from watchline.rules.filters import Filters
from watchline.rules.schema import BaseRule, CrossingRule, Name, Zone
from watchline.rules.shapes import Polygon
from watchline.server.access import FilteringViewer, Running
from watchline.server.fields import Id, Strict
from watchline.server.problems import about
from watchline.server.questions import (
    Answer,
    Bucketed,
    Buckets,
    RuleQuestion,
    When,
    Where,
    answer_with,
    check_answerable,
    gaps_in,
    known_cameras,
)
from watchline.store import cameras, patterns, rules
from watchline.store.callers import Caller
from watchline.store.counts import Counts, saved_gaps
from watchline.store.rules import SavedRule
from watchline.vision.errors import InputError

router = APIRouter(tags=["counts"])

MOST_COUNTS = 2_000_000
"""Rules times buckets, in one reply."""


class SavedCounts(Bucketed):
    rule: list[Id] = Field(default=[], max_length=100, description="Saved rules' ids. Repeatable.")
    camera: Id | None = Field(default=None, description="In place of `rule`: all of this camera's rules.")


class NewCounts(Bucketed, RuleQuestion):
    pass


class Series(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)

    rule: str
    rule_id: int | None
    direction: str | None
    direction_name: str | None
    label: str | None = Field(serialization_alias="class")
    total: int
    counts: list[int]


class CountsView(Buckets):
    total: int
    counts: list[int] = Field(description="For each bucket, the sum of the series.")
    series: list[Series] = Field(description="One for each rule, direction and class that occurs.")


def _series(counts: Counts, rule: BaseRule, number: int | None) -> Iterator[Series]:
    for (direction, label), values in sorted(counts.series.items()):
        yield Series(
            rule=rule.name,
            rule_id=number,
            direction=direction or None,
            direction_name=getattr(rule.sides, direction, None) if isinstance(rule, CrossingRule) else None,
            label=label or None,
            total=values.sum(),
            counts=values.tolist(),
        )


def _buckets(gaps: Answer, edges: NDArray[np.int64], zone: str) -> Buckets:
    return Buckets(time_zone=zone, starts=(edges[:-1] / 1000).tolist(), **dict(gaps))


def _counts_view(buckets: Buckets, series: list[Series]) -> CountsView:
    sums = sum((np.array(one.counts, np.int64) for one in series), np.zeros(len(buckets.starts), np.int64))
    return CountsView(total=sums.sum(), counts=sums.tolist(), series=series, **dict(buckets))


def saved_rules(connection: Connection, caller: Caller, question: SavedCounts) -> Iterator[SavedRule]:
    with about("rule"):
        if bool(question.rule) == (question.camera is not None):
            raise InputError("give either rule or camera")
        for number in dict.fromkeys(question.rule):
            if (saved := rules.get(connection, number)) is None or not caller.sees(saved.camera):
                raise InputError(f"there is no rule {number}")
            yield saved
    if question.camera is not None:
        known_cameras(connection, caller, [question.camera], "camera")
        if cameras.get(connection, question.camera) is None:
            raise InputError(f"camera: camera {question.camera} was removed with its rules, so count with a new rule")
        yield from rules.find(connection, question.camera)


@router.get("/counts")
def count_saved_rules(
    runtime: Running, caller: FilteringViewer, question: Annotated[SavedCounts, Query()]
) -> CountsView:
    """The events that saved rules raised. For the time before a rule was made, those that it would have raised."""
    site_zone = runtime.settings.time_zone
    with runtime.database.read() as connection:
        chosen = list(saved_rules(connection, caller, question))
        numbers = sorted({saved.camera for saved in chosen}) if question.camera is None else [question.camera]
        scope = question.scope(connection, numbers, site_zone, bounded=True)
        edges = question.edges(scope, site_zone)
        if len(chosen) * len(edges) > MOST_COUNTS:
            raise InputError(f"interval: rules times buckets come to more than {MOST_COUNTS:,}")
        series: list[Series] = []
        for saved in chosen:
            counts = Counts(edges)
            counts.add_saved(scope, saved)
            series += _series(counts, saved.definition, saved.id)
        gaps = answer_with(saved_gaps(scope, chosen, edges, time.time()))
        return _counts_view(_buckets(gaps, edges, question.time_zone or site_zone), series)


@router.post("/counts")
def count_new_rule(runtime: Running, caller: FilteringViewer, question: NewCounts) -> CountsView:
    """The events that a rule would have raised."""
    site_zone, rule = runtime.settings.time_zone, question.track_rule
    with runtime.database.read() as connection:
        scope = question.scope(connection, question.chosen_cameras(connection, caller), site_zone, bounded=True)
        check_answerable(scope, rule)
        counts = Counts(question.edges(scope, site_zone))
        counts.add_past(scope, rule)
        buckets = _buckets(gaps_in(scope), counts.edges, question.time_zone or site_zone)
    return _counts_view(buckets, list(_series(counts, rule, None)))


class DwellQuestion(Bucketed, Where):
    rule: Zone = Field(description="Its `when` and cool-down do not apply.")


class DwellView(Buckets):
    """A visit counts when it ends. Without visits, the times are null."""

    total: int
    mean_seconds: float | None
    median_seconds: float | None
    p90_seconds: float | None
    longest_seconds: float | None
    counts: list[int]
    means_seconds: list[float | None] = Field(description="For each bucket.")


@router.post("/dwell")
def dwell_times(runtime: Running, caller: FilteringViewer, question: DwellQuestion) -> DwellView:
    """How long objects stayed in a zone."""
    site_zone = runtime.settings.time_zone
    with runtime.database.read() as connection:
        scope = question.scope(connection, question.chosen_cameras(connection, caller), site_zone, bounded=True)
        check_answerable(scope, question.rule)
        edges = question.edges(scope, site_zone)
        found = patterns.dwell(scope, question.rule, edges)
        buckets = _buckets(gaps_in(scope), edges, question.time_zone or site_zone)
    total, visits = int(found.visits.sum()), found.visits.tolist()
    return DwellView(
        total=total,
        mean_seconds=round(found.seconds.sum() / total, 2) if total else None,
        median_seconds=round(found.quantile(0.5), 1) if total else None,
        p90_seconds=round(found.quantile(0.9), 1) if total else None,
        longest_seconds=round(found.longest, 2) if total else None,
        counts=visits,
        means_seconds=[round(s / n, 2) if n else None for s, n in zip(found.seconds.tolist(), visits, strict=True)],
        **dict(buckets),
    )


class HeatQuestion(When):
    camera: Id
    classes: list[Name] = Field(default=[], max_length=100, alias="class", description="Only these. Repeatable.")


class HeatMap(Answer):
    seconds: list[list[float]] = Field(description="Spent in each cell of the picture, in rows from the top.")


@router.get("/heatmap")
def heat_map(runtime: Running, caller: FilteringViewer, question: Annotated[HeatQuestion, Query()]) -> HeatMap:
    """Where objects spent their time."""
    with runtime.database.read() as connection:
        numbers = known_cameras(connection, caller, [question.camera], "camera")
        scope = question.scope(connection, numbers, runtime.settings.time_zone, bounded=True)
        filters = Filters(classes=tuple(question.classes) or None)
        check_answerable(scope, filters)
        return HeatMap(seconds=patterns.heat_map(scope, filters.classes).tolist(), **dict(gaps_in(scope)))


class NamedZone(Strict):
    name: Name
    points: Polygon


class FlowQuestion(Where):
    zones: list[NamedZone] = Field(min_length=2, max_length=20)
    filters: Filters = Filters()

    @field_validator("zones")
    @classmethod
    def _told_apart(cls, zones: list[NamedZone]) -> list[NamedZone]:
        if len({zone.name for zone in zones}) < len(zones):
            raise ValueError("two zones have the same name, so their flows could not be told apart")
        return zones


class Flow(BaseModel):
    origin: str
    destination: str
    count: int


class Flows(Answer):
    flows: list[Flow] = Field(description="The largest first.")


@router.post("/flows")
def count_flows(runtime: Running, caller: FilteringViewer, question: FlowQuestion) -> Flows:
    """How many objects went from each zone, the first that they visited, to each zone, the last."""
    zones = [Zone(**dict(zone), **dict(question.filters)) for zone in question.zones]
    with runtime.database.read() as connection:
        numbers = question.chosen_cameras(connection, caller)
        scope = question.scope(connection, numbers, runtime.settings.time_zone, bounded=True)
        check_answerable(scope, question.filters)
        flows = [
            Flow(origin=zones[origin].name, destination=zones[destination].name, count=count)
            for (origin, destination), count in patterns.flows(scope, zones).most_common()
        ]
        return Flows(flows=flows, **dict(gaps_in(scope)))
