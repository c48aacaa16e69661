"""The demo's made-up past. It is stored as an import, under a name that no file can have."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, func, insert, select, update

from watchline.store import counts, coverage
from watchline.store.events import Verdict
from watchline.store.occurrence import Occurrence
from watchline.store.schema import cameras, events, imports, rule_versions
from watchline.store.schema import coverage as coverage_table

SOURCE = "sim://past"
OPERATOR = "simulation"
NOTE = "Simulated"

_OURS = imports.c.file == SOURCE
_UNTIL = select(func.max(imports.c.end)).where(_OURS)


@dataclass(frozen=True, slots=True)
class Handled:
    """An event, and what became of it if it is an alarm."""

    camera: int
    epoch: int
    what: Occurrence
    verdict: Verdict
    closed: float


def until(connection: Connection) -> float | None:
    """When the simulated past ends, if there is one."""
    end: float | None = connection.scalar(_UNTIL)
    return end


def is_blank(connection: Connection, but_cameras: int) -> bool:
    """Whether nothing was ever analysed here, and there never were more than this many cameras."""
    ever = connection.scalar(select(func.count()).select_from(cameras))
    return ever == but_cameras and connection.execute(select(coverage_table).limit(1)).first() is None


def backdate(connection: Connection, rule: int, made: float) -> None:
    """A rule has events only from when it was made. Before, it is counted from the tracks."""
    connection.execute(update(rule_versions).filter_by(rule=rule, version=1).values(created=made))


def add_events(connection: Connection, handled: Sequence[Handled]) -> None:
    """Their ids follow their times. None is queued for a destination."""
    rows = []
    for one in sorted(handled, key=lambda one: one.what.time):
        handling = {"status": one.verdict, "note": NOTE, "closed": one.closed, "closed_by": OPERATOR}
        handling |= {"acknowledged": one.closed, "acknowledged_by": OPERATOR}
        rows.append(
            {"camera": one.camera, "epoch": one.epoch}
            | {name: getattr(one.what, name) for name in Occurrence.__slots__}
            | (handling if one.what.alarm else dict.fromkeys(handling))
        )
    if rows:
        connection.execute(insert(events), rows)
    counts.tally(connection, (one.what for one in handled))


def meet_present(connection: Connection, camera: int, now: float) -> bool:
    """Lengthen the camera's simulated past up to its first live picture. False while there has been none."""
    own = _OURS & (imports.c.camera == camera)
    end = connection.execute(select(imports.c.end).where(own)).scalar_one()
    if not (live := coverage.analysed(connection, camera, end, now)):
        return False
    coverage.add(connection, camera, end, live[0][0])
    connection.execute(update(imports).where(own).values(end=live[0][0]))
    return True
