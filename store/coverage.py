"""When each camera was really analysed."""

from sqlalchemy import Connection, bindparam, func, insert, select, update

from watchline.store.schema import coverage

_earlier = coverage.alias()
_LAST_START = (
    select(func.max(_earlier.c.start))
    .where(_earlier.c.camera == bindparam("of_camera"), _earlier.c.start <= bindparam("since"))
    .scalar_subquery()
)
_OF_CAMERA = coverage.c.camera == bindparam("of_camera")
_EXTEND = (
    update(coverage)
    .where(_OF_CAMERA, coverage.c.start == _LAST_START, coverage.c.end == bindparam("since"))
    .values(end=bindparam("until"))
)
_OVERLAPPING = (
    select(coverage.c.start, coverage.c.end)
    .where(
        _OF_CAMERA,
        coverage.c.start >= func.coalesce(_LAST_START, bindparam("since")),
        coverage.c.start < bindparam("until"),
        coverage.c.end > bindparam("since"),
    )
    .order_by(coverage.c.start)
)


def add(connection: Connection, camera: int, start: float, end: float) -> None:
    """An interval that starts exactly where the last one ended extends it."""
    if not connection.execute(_EXTEND, {"of_camera": camera, "since": start, "until": end}).rowcount:
        connection.execute(insert(coverage).values(camera=camera, start=start, end=end))


def analysed(connection: Connection, camera: int, since: float, until: float) -> list[tuple[float, float]]:
    """The intervals within that range, in order."""
    rows = connection.execute(_OVERLAPPING, {"of_camera": camera, "since": since, "until": until})
    return [(max(start, since), min(end, until)) for start, end in rows]
