"""Brings cameras, with their calibrations and rules, to what their entries say."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import Connection

from watchline.rules.schema import Rule, parse_rule
from watchline.server import camera_changes
from watchline.server.problems import about
from watchline.server.routes import rules as rule_routes
from watchline.server.site.description import MOST_RULES, CameraEntry, matched
from watchline.server.site.plan import Plan, differences
from watchline.store import calibrations, cameras, rules
from watchline.store.cameras import Camera
from watchline.store.rules import SavedRule
from watchline.vision.errors import InputError
from watchline.workers.admission import check_classes
from watchline.workers.sources.address import check_url, redact
from watchline.workers.sources.login import is_network, without_login

_TRIALS_AT_ONCE = 32
_HIDDEN = "***"


@dataclass(slots=True, repr=False)
class Wish:
    where: str
    entry: CameraEntry
    before: Camera | None = None
    fields: dict[str, Any] | None = None
    """Once they are admitted."""
    camera: Camera | None = None
    """Once it is stored."""
    rules: list[SavedRule] = field(default_factory=list)
    """Once they are stored: those of the entry in its order, or else all of the camera's."""


def _name(one: Wish | Camera) -> str:
    return (one.entry if isinstance(one, Wish) else one).name.casefold()


def _stream(one: Wish | Camera) -> str:
    url = (one.entry if isinstance(one, Wish) else one).url or ""
    try:
        return without_login(url)
    except InputError:
        return url


def recognise(plan: Plan, wishes: Sequence[Wish]) -> list[Camera]:
    """An entry stands for the camera of its name, or else for that of its stream. Returns the other cameras."""
    with plan.runtime.database.read() as connection:
        stored = cameras.find(connection)
    partners, others = matched(wishes, stored, lambda one: (_name(one), redact(_stream(one))), _name, _stream)
    for wish, partner in zip(wishes, partners, strict=True):
        wish.before = partner
    return others


def _completed(url: str, stored: str | None) -> str:
    """With the stored login where the entry lacks it. A password never goes to another host, port or user."""
    if stored and url == redact(stored):
        return url
    if stored and is_network(url) and is_network(stored):
        new, old = (urlsplit(check_url(one).location) for one in (url, stored))
        same_camera = (new.scheme, new.hostname, new.port) == (old.scheme, old.hostname, old.port)
        lacks = new.password in (None, _HIDDEN) and new.username in (None, old.username)
        if same_camera and lacks and old.password is not None:
            new = new._replace(netloc=old.netloc)
            url = new.geturl()
        if new == old:
            return redact(stored)
    if f":{_HIDDEN}@" in url or f"={_HIDDEN}" in url:
        raise InputError(f"no password is stored for this address: write it in place of {_HIDDEN}")
    return url


def admit(plan: Plan, wishes: Sequence[Wish], check: bool) -> None:
    """With `check` it connects to the new URLs, side by side."""

    def admitted(wish: Wish) -> dict[str, Any]:
        entry, before = wish.entry, wish.before
        if before is None and entry.url is None:
            raise InputError("url: a new camera needs one")
        for name in camera_changes.URLS:
            if url := getattr(entry, name):
                with about(name):
                    entry = entry.model_copy(update={name: _completed(url, getattr(before, name, None))})
        return camera_changes.admitted(plan.runtime, entry, before, check and entry.enabled is not False)

    with ThreadPoolExecutor(_TRIALS_AT_ONCE) as pool:
        for wish, trial in [(wish, pool.submit(admitted, wish)) for wish in wishes]:
            with plan.at(wish.where):
                wish.fields = trial.result()


def store(plan: Plan, connection: Connection, wishes: Sequence[Wish], *, keep_other_rules: bool = False) -> None:
    with plan.at("the rules"):
        if sum(len(wish.entry.rules or ()) for wish in wishes) > MOST_RULES:
            raise InputError(f"at most {MOST_RULES:,} can be applied at once")
        for wish in wishes:
            if wish.fields is not None:
                with plan.at(wish.where):
                    _store(plan, connection, wish, wish.fields, keep_other_rules)


def _store(plan: Plan, connection: Connection, wish: Wish, fields: dict[str, Any], keep_other_rules: bool) -> None:
    before = wish.before and cameras.get(connection, wish.before.id)
    if wish.before and not before:
        raise InputError("the camera was removed meanwhile")
    changed = [name for name, value in fields.items() if before is None or getattr(before, name) != value]
    camera = before if before and not changed else camera_changes.store(connection, before, fields, plan.now)
    wish.camera = camera
    if before is None:
        plan.note("add", "camera", camera.name)
    else:
        shown = [f"name (was {before.name})" if name == "name" else name for name in changed]
        plan.note_differences("camera", camera.name, shown)
        if "privacy_masks" in changed:
            plan.remasked.append(camera.id)

    if calibration := wish.entry.calibration:
        known = calibrations.find(connection, camera.id)
        if not known or known[-1].definition.model_dump() != calibration.model_dump():
            calibrations.add(connection, camera.id, calibration, plan.now)
            plan.note("change" if known else "add", "calibration", camera.name)
    if wish.entry.rules is None:
        wish.rules = rules.find(connection, camera.id)
    else:
        _store_rules(plan, connection, wish, camera, keep_other_rules)
    # After the rules, since an entry may drop a class together with the rule that needed it.
    if "analysis" in changed:
        with about("analysis.classes"):
            check_classes(connection, camera)


def _definition(one: Rule | SavedRule) -> Rule:
    return one.definition if isinstance(one, SavedRule) else one


def _store_rules(plan: Plan, connection: Connection, wish: Wish, camera: Camera, keep_others: bool) -> None:
    """A rule of the same name becomes its next version, so it keeps its counts and its place in an area."""
    given: list[Rule] = []
    for number, fields in enumerate(wish.entry.rules or (), 1):
        with plan.at(f"{wish.where}, rule {number}"):
            given.append(parse_rule(fields))
    stored = rules.find(connection, camera.id)
    partners, others = matched(
        given, stored, lambda one: _definition(one).model_dump_json(), lambda one: _definition(one).name
    )
    for rule, saved in zip(given, partners, strict=True):
        name = f"{camera.name}: {rule.name}"
        with plan.at(f"{wish.where}, rule {rule.name}"):
            if saved is None or saved.definition != rule:
                new = rule_routes.NewRule.model_validate(rule.model_dump(mode="json") | {"camera": camera.id})
                rule_routes.admit(connection, plan.caller, new)
            if saved is None:
                wish.rules.append(rules.add(connection, camera.id, rule, plan.now))
                plan.note("add", "rule", name)
            else:
                wish.rules.append(rules.change(connection, saved, rule, plan.now))
                plan.note_differences("rule", name, differences(saved.definition, rule))
    for saved in () if keep_others else others:
        rules.remove(connection, saved.id, plan.now)
        plan.note("remove", "rule", f"{camera.name}: {saved.definition.name}")
