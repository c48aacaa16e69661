"""The site file: cameras with their rules, groups and areas."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import yaml
from sqlalchemy import Connection

from watchline.rules.schedule import time_zone
from watchline.server import camera_changes
from watchline.server.routes import areas as area_routes
from watchline.server.site import cameras as camera_steps
from watchline.server.site.cameras import Wish
from watchline.server.site.description import (
    VERSION,
    AreaEntry,
    CameraEntry,
    GroupEntry,
    LineEntry,
    Model,
    SiteFile,
    labels,
    matched,
    parsed,
)
from watchline.server.site.groups import store_group
from watchline.server.site.plan import Kind, Plan, differences
from watchline.store import arming, calibrations, cameras, rules
from watchline.store.areas import capacity, past, records
from watchline.store.areas.definition import AreaLine, Definition
from watchline.store.areas.records import Area
from watchline.store.cameras import Camera
from watchline.store.past import Scope
from watchline.store.rules import SavedRule
from watchline.vision.documents import parse_document
from watchline.vision.errors import InputError
from watchline.workers.sources.address import redact

Known = Mapping[str, tuple[Camera | None, Sequence[SavedRule]]]
"""By label. A camera is None if its entry is faulty."""


def _rule_labels(saved: Sequence[SavedRule]) -> dict[str, int]:
    return dict(zip(labels(rule.definition.name for rule in saved), (rule.id for rule in saved), strict=True))


def _camera_entry(connection: Connection, camera: Camera, saved: Sequence[SavedRule]) -> dict[str, Any]:
    """With every setting, so that applying it later also takes back what was set since."""
    fields = {name: getattr(camera, name) for name in CameraEntry.model_fields if name in Camera.__slots__}
    fields |= {name: fields[name] and redact(fields[name]) for name in camera_changes.URLS}
    entry = CameraEntry.model_construct(**fields).model_dump(mode="json", include=set(fields))
    if known := calibrations.find(connection, camera.id):
        entry["calibration"] = known[-1].definition.model_dump(mode="json", exclude_none=True)
    entry["rules"] = [
        {"name": rule.name, "type": rule.type} | rule.model_dump(mode="json", exclude_defaults=True)
        for rule in (one.definition for one in saved)
    ]
    return entry


def export(connection: Connection) -> str:
    stored = cameras.find(connection)
    names = dict(zip((camera.id for camera in stored), labels(camera.name for camera in stored), strict=True))
    saved = {camera.id: rules.find(connection, camera.id) for camera in stored}
    lines = {
        rule: {"camera": names[camera], "rule": label}
        for camera in saved
        for label, rule in _rule_labels(saved[camera]).items()
    }
    site = {
        "version": VERSION,
        "cameras": [_camera_entry(connection, camera, saved[camera.id]) for camera in stored],
        "groups": [
            {"name": group.name, "cameras": [names[camera] for camera in group.cameras if camera in names]}
            for group in arming.find(connection)
        ],
        "areas": [
            area.model_dump(mode="json")
            | {"lines": [lines[line.rule] | {"inward": line.inward} for line in area.lines if line.rule in lines]}
            for area in (one.definition for one in records.find(connection))
        ],
    }
    return yaml.safe_dump(site, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)


def _entries(plan: Plan, kind: Kind, model: type[Model], given: list[Any] | None) -> Iterator[tuple[str, Model]]:
    for number, fields in enumerate(given or (), 1):
        name = fields.get("name") if isinstance(fields, dict) else None
        with plan.at(where := f"{kind} {name[:200] if name and isinstance(name, str) else number}"):
            yield where, parsed(model, fields)


def apply(plan: Plan, content: bytes, *, check: bool, prune: bool) -> None:
    """With `prune`, what a list of the file leaves out is removed."""
    with plan.at("the file"):
        site = parsed(SiteFile, parse_document(content, "the site file", is_json=content.lstrip().startswith(b'{"')))
    if not plan.outcome.ok:
        return
    wishes = [Wish(*one) for one in _entries(plan, "camera", CameraEntry, site.cameras)]
    groups = list(_entries(plan, "group", GroupEntry, site.groups))
    areas = list(_entries(plan, "area", AreaEntry, site.areas))
    if not plan.outcome.ok:
        return
    others = camera_steps.recognise(plan, wishes)
    camera_steps.admit(plan, wishes, check)
    with plan.transaction() as connection:
        camera_steps.store(plan, connection, wishes)
        named = [(wish.entry.name, (wish.camera, wish.rules)) for wish in wishes]
        for camera in others:
            if _drops(plan, "camera", camera.name, prune and site.cameras is not None):
                camera_changes.remove(connection, camera.id, plan.now)
            else:
                named.append((camera.name, (camera, rules.find(connection, camera.id))))
        # What refers to a faulty camera or rule would only repeat its fault.
        if plan.outcome.ok:
            known = dict(zip(labels(name for name, _ in named), (one for _, one in named), strict=True))
            _store_groups(plan, connection, groups, known, prune and site.groups is not None)
            _store_areas(plan, connection, areas, known, prune and site.areas is not None)


def _drops(plan: Plan, kind: Kind, name: str, prune: bool) -> bool:
    plan.note("remove" if prune else "keep", kind, name, "not in the file")
    return prune


def _camera(known: Known, label: str) -> tuple[Camera, Sequence[SavedRule]]:
    camera, saved = known.get(label, (None, ()))
    if camera is None:
        raise InputError(f"there is no camera named {label!r}")
    return camera, saved


def _store_groups(
    plan: Plan, connection: Connection, given: Sequence[tuple[str, GroupEntry]], known: Known, prune: bool
) -> None:
    partners, others = matched([entry for _, entry in given], arming.find(connection), lambda one: one.name)
    for (where, entry), before in zip(given, partners, strict=True):
        with plan.at(where):
            store_group(plan, connection, entry.name, before, {_camera(known, one)[0].id for one in entry.cameras})
    for group in others:
        if _drops(plan, "group", group.name, prune):
            arming.remove(connection, group.id, plan.now)


def _store_areas(
    plan: Plan, connection: Connection, given: Sequence[tuple[str, AreaEntry]], known: Known, prune: bool
) -> None:
    partners, others = matched(
        [entry for _, entry in given],
        records.find(connection),
        lambda one: (one.definition if isinstance(one, Area) else one).name,
    )
    for (where, entry), before in zip(given, partners, strict=True):
        with plan.at(where):
            fields = entry.model_dump() | {"lines": tuple(_line(known, line) for line in entry.lines)}
            if before is None:
                _add_area(plan, connection, parsed(Definition, fields))
            else:
                _change_area(plan, connection, before, fields)
    for area in others:
        if _drops(plan, "area", area.definition.name, prune):
            records.remove(connection, area.id)


def _line(known: Known, line: LineEntry) -> AreaLine:
    if (rule := _rule_labels(_camera(known, line.camera)[1]).get(line.rule)) is None:
        raise InputError(f"camera {line.camera!r} has no rule named {line.rule!r}")
    return AreaLine(rule=rule, inward=line.inward)


def _add_area(plan: Plan, connection: Connection, given: Definition) -> None:
    """It counts from its last reset, as one that is added alone does."""
    now, zone = round(plan.now * 1000), time_zone(plan.runtime.settings.time_zone)
    definition = area_routes.admit(connection, plan.caller, given)
    start = area_routes.start_of(plan.runtime, area_routes.NewArea(**dict(definition)), now)
    steps = [past.stored_steps(connection, definition, start)]
    steps += past.searched_steps(Scope(connection, [], start, time_zone=zone), definition)
    capacity.add_past(connection, records.add(connection, definition, start, 0), np.concatenate(steps), now, zone)
    plan.note("add", "area", definition.name)


def _change_area(plan: Plan, connection: Connection, before: Area, fields: dict[str, Any]) -> None:
    old = before.definition
    # A file cannot name a line whose rule was removed. Leaving it out must not make the count look complete.
    if fields["lines"] == tuple(line for line in old.lines if rules.get(connection, line.rule)):
        del fields["lines"]
    definition = area_routes.admit(connection, plan.caller, parsed(Definition, dict(old) | fields), old.lines)
    if changed := differences(old, definition):
        records.change(
            connection, before, definition, round(plan.now * 1000), time_zone(plan.runtime.settings.time_zone)
        )
    plan.note_differences("area", definition.name, changed)
