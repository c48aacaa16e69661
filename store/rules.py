"""Saved rules. A change adds a version, so that an event can always show the rule that raised it."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, and_, insert, select, update

from watchline.rules.schema import Rule, parse_rule
from watchline.store.paging import EVERYTHING, Window
from watchline.store.schema import rule_versions, rules


@dataclass(frozen=True, slots=True)
class SavedRule:
    id: int
    camera: int
    version: int
    definition: Rule


_VERSIONS = select(rules.c.id, rules.c.camera, rule_versions.c.version, rule_versions.c.definition).join(rule_versions)
_PRESENT = _VERSIONS.where(and_(rules.c.removed.is_(None), rule_versions.c.version == rules.c.version))


def _add_version(connection: Connection, saved: SavedRule, now: float) -> SavedRule:
    definition = saved.definition.model_dump(mode="json")
    connection.execute(
        insert(rule_versions).values(rule=saved.id, version=saved.version, created=now, definition=definition)
    )
    return saved


def add(connection: Connection, camera: int, definition: Rule, now: float) -> SavedRule:
    rule = connection.execute(insert(rules).values(camera=camera, version=1).returning(rules.c.id)).scalar_one()
    return _add_version(connection, SavedRule(rule, camera, 1, definition), now)


def change(connection: Connection, saved: SavedRule, definition: Rule, now: float) -> SavedRule:
    if definition == saved.definition:
        return saved
    connection.execute(update(rules).where(rules.c.id == saved.id).values(version=saved.version + 1))
    return _add_version(connection, SavedRule(saved.id, saved.camera, saved.version + 1, definition), now)


def get(connection: Connection, rule: int, version: int | None = None) -> SavedRule | None:
    """The rule as it stands, or one of its versions, which stay when it is removed."""
    query = _PRESENT if version is None else _VERSIONS.where(rule_versions.c.version == version)
    row = connection.execute(query.where(rules.c.id == rule)).first()
    return None if row is None else SavedRule(row.id, row.camera, row.version, parse_rule(row.definition))


def find(
    connection: Connection, camera: int | None = None, window: Window = EVERYTHING, among: Collection[int] | None = None
) -> list[SavedRule]:
    query = _PRESENT if camera is None else _PRESENT.where(rules.c.camera == camera)
    if among is not None:
        query = query.where(rules.c.camera.in_(among))
    rows = connection.execute(window.apply(query, rules.c.id))
    return [SavedRule(row.id, row.camera, row.version, parse_rule(row.definition)) for row in rows]


def remove(connection: Connection, rule: int, now: float) -> None:
    connection.execute(update(rules).where(rules.c.id == rule).values(removed=now))
