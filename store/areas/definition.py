"""What a user says about an area."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from watchline.rules.schedule import Clock
from watchline.rules.schema import BaseRule, Line, Name
from watchline.rules.words import AnyCase, OneOrMore, Strict

MOST_PEOPLE = 10_000_000


def misses_nobody(rule: BaseRule) -> bool:
    return isinstance(rule, Line) and not rule.cooldown_seconds and not rule.schedule


class AreaLine(Strict):
    rule: int = Field(ge=0, lt=2**63, description="The id of a line rule.")
    inward: Name | None = Field(
        default=None, description="The direction that leads in: left, right, or a name from its `sides`. Unset, `in`."
    )


def _distinct(lines: tuple[AreaLine, ...]) -> tuple[AreaLine, ...]:
    if len({line.rule for line in lines}) < len(lines):
        raise ValueError("a line is listed twice")
    return lines


def _in_order(clocks: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted({"00:00" if clock == "24:00" else clock for clock in clocks}))


class Definition(Strict):
    name: Name
    lines: Annotated[tuple[AreaLine, ...], Field(min_length=1, max_length=200), AfterValidator(_distinct)]
    resets: Annotated[tuple[Clock, ...], Field(max_length=24), OneOrMore, AfterValidator(_in_order)] = Field(
        default=(), description="Times of day, in the site's time zone, at which the count becomes zero."
    )
    size_m2: float | None = Field(default=None, ge=0.1, le=1e9, description="Of its floor.")
    capacity: int | None = Field(default=None, ge=0, le=MOST_PEOPLE, description="More than this raises an alarm.")
    clear_at: int | None = Field(
        default=None, ge=0, description="The alarm ends at this many or fewer. Unset, nine tenths of the capacity."
    )
    priority: Annotated[Literal["low", "normal", "high", "critical"], AnyCase] = Field(
        default="normal", description="Of its alarms."
    )

    @model_validator(mode="after")
    def _clears_within_capacity(self) -> Self:
        if self.clear_at is not None and (self.capacity is None or self.clear_at > self.capacity):
            raise ValueError("clear_at needs a capacity that is at least as large")
        return self

    def is_over(self, count: int, was_over: bool) -> bool:
        """Two limits, so that people who come and go at the capacity raise one alarm."""
        if self.capacity is None:
            return False
        clear_at = self.capacity * 9 // 10 if self.clear_at is None else self.clear_at
        return count > (clear_at if was_over else self.capacity)

    def density(self, count: int) -> float | None:
        """People per square metre."""
        return None if self.size_m2 is None else round(count / self.size_m2, 4)

    def reset_times(self, after: int, until: int, zone: ZoneInfo) -> list[int]:
        """Once a day each: a time that the clocks skip comes late, and one that they repeat counts the first time."""
        if not self.resets or until <= after:
            return []
        first, last = (datetime.fromtimestamp(ms / 1000, UTC).astimezone(zone) for ms in (after, until))
        times = set()
        for day in range(-1, (last.date() - first.date()).days + 1):
            for clock in self.resets:
                local = (first + timedelta(day)).replace(
                    hour=int(clock[:2]), minute=int(clock[3:]), second=0, microsecond=0, fold=0
                )
                times.add(round(local.timestamp() * 1000))
        return sorted(time for time in times if after < time <= until)
