"""Rules. Their fields come from the one table of rule types."""

import operator
import time
from functools import reduce
from typing import TYPE_CHECKING, Annotated, Any, get_args

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, RootModel, TypeAdapter, create_model
from sqlalchemy import Connection

from watchline.rules.judge import check_calibrated
from watchline.rules.schema import RULE_TYPES, Rule, TrackRule, parse_rule
from watchline.server.access import FilteringOperator, FilteringViewer, Operator, Running, Viewer
from watchline.server.fields import API, Id, Page, Paging, PathId
from watchline.server.problems import about, found, parsed
from watchline.store import calibrations, cameras, rules
from watchline.store.callers import Caller
from watchline.store.rules import SavedRule
from watchline.vision.errors import InputError
from watchline.workers.admission import tracked_classes

router = APIRouter(prefix="/rules", tags=["rules"])


def _every_type_with(prefix: str, **fields: Any) -> Any:
    """The union `Rule` with more fields, whose members are told apart in the same way."""
    models = [create_model(prefix + base.__name__, __base__=base, **fields) for base in RULE_TYPES.values()]
    return Annotated[reduce(operator.or_, models), *get_args(Rule)[1:]]


if TYPE_CHECKING:
    NewRule = BaseModel
    RuleView = BaseModel
else:
    # As a model, because FastAPI would take the annotations of a bare union apart.
    NewRule = create_model("NewRule", __base__=RootModel[_every_type_with("New", camera=Id)])
    RuleView = _every_type_with("Saved", id=int, camera=int, version=int)

_VIEW: TypeAdapter[RuleView] = TypeAdapter(RuleView)


class RuleQuery(Paging):
    camera: Id | None = None


def _view(saved: SavedRule) -> RuleView:
    fields = saved.definition.model_dump(mode="json")
    return _VIEW.validate_python(fields | {"id": saved.id, "camera": saved.camera, "version": saved.version})


def _existing(connection: Connection, rule: int) -> SavedRule:
    return found(rules.get(connection, rule), f"rule {rule}")


def admit(connection: Connection, caller: Caller, new: NewRule) -> tuple[int, Rule]:
    """The camera and the definition. A rule that could never fire is refused."""
    fields = new.model_dump(mode="json")
    number = fields.pop("camera")
    with about("camera"):
        if (camera := cameras.get(connection, number)) is None or not caller.sees(number):
            raise InputError(f"there is no camera {number}")
    definition = parse_rule(fields)
    if isinstance(definition, TrackRule):
        definition.check_classes(tracked_classes(connection, camera))
        check_calibrated(definition, bool(calibrations.find(connection, camera.id)))
    return camera.id, definition


def _replace(connection: Connection, caller: Caller, saved: SavedRule, fields: dict[str, Any]) -> RuleView:
    # A client may send back what it was shown.
    fields = {"camera": saved.camera} | {name: fields[name] for name in fields if name not in ("id", "version")}
    camera, definition = admit(connection, caller, parsed(NewRule, fields))
    with about("camera"):
        if camera != saved.camera:
            raise InputError("a rule stays with its camera: add a new one instead")
    return _view(rules.change(connection, saved, definition, time.time()))


@router.get("")
def list_rules(runtime: Running, caller: FilteringViewer, query: Annotated[RuleQuery, Query()]) -> Page[RuleView]:
    with runtime.database.read() as connection:
        return query.page(rules.find(connection, query.camera, query.window, caller.cameras), _view)


@router.post("", status_code=201)
def add_rule(runtime: Running, caller: FilteringOperator, new: NewRule, response: Response) -> RuleView:
    with runtime.reconfigure() as connection:
        saved = rules.add(connection, *admit(connection, caller, new), time.time())
    response.headers["Location"] = f"{API}/rules/{saved.id}"
    return _view(saved)


@router.get("/{rule}")
def get_rule(runtime: Running, caller: Viewer, rule: PathId) -> RuleView:
    with runtime.database.read() as connection:
        return _view(_existing(connection, rule))


@router.get("/{rule}/versions/{version}")
def get_rule_version(runtime: Running, caller: Viewer, rule: PathId, version: PathId) -> RuleView:
    """The rule as an event's `rule_version` saw it, even if it was removed since."""
    with runtime.database.read() as connection:
        return _view(found(rules.get(connection, rule, version), f"version {version} of rule {rule}"))


@router.put("/{rule}")
def replace_rule(runtime: Running, caller: Operator, rule: PathId, fields: dict[str, Any]) -> RuleView:
    """Takes the fields of a new rule, and makes them this rule's next version."""
    with runtime.reconfigure() as connection:
        return _replace(connection, caller, _existing(connection, rule), fields)


@router.patch("/{rule}")
def change_rule(runtime: Running, caller: Operator, rule: PathId, fields: dict[str, Any]) -> RuleView:
    """Takes some of a rule's fields. The others stay as they are."""
    with runtime.reconfigure() as connection:
        saved = _existing(connection, rule)
        return _replace(connection, caller, saved, saved.definition.model_dump(mode="json") | fields)


@router.delete("/{rule}", status_code=204)
def remove_rule(runtime: Running, caller: Operator, rule: PathId) -> None:
    """Its events stay."""
    with runtime.reconfigure() as connection:
        rules.remove(connection, _existing(connection, rule).id, time.time())
