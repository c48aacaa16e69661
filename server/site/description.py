"""What a site file holds. Things refer to each other by name, so that a file also fits another server."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from watchline.server.fields import Name, Strict
from watchline.server.routes.cameras import CameraChange
from watchline.vision.calibration import Calibration
from watchline.vision.documents import first_fault
from watchline.vision.errors import InputError

VERSION = 1
MOST_CAMERAS = 1000
MOST_RULES = 10_000

Model = TypeVar("Model", bound=BaseModel)
Given = TypeVar("Given")
Stored = TypeVar("Stored")

Label = Annotated[str, Field(max_length=220)]


class CameraEntry(CameraChange):
    """What is left out stays as it is."""

    name: Name
    calibration: Calibration | None = None
    rules: list[Any] | None = Field(default=None, max_length=500)


class GroupEntry(Strict):
    name: Name
    cameras: list[Label] = Field(max_length=MOST_CAMERAS)


class LineEntry(Strict):
    camera: Label
    rule: Label
    inward: Name | None = None


class AreaEntry(BaseModel):
    """Its other fields are an area's."""

    model_config = ConfigDict(extra="allow")

    name: Name
    lines: list[LineEntry] = Field(max_length=200)


class SiteFile(Strict):
    """Each entry is checked apart, so that all faults are told at once. A list that is left out is not touched."""

    version: Annotated[Literal["1"], BeforeValidator(str)] = "1"
    cameras: list[Any] | None = Field(default=None, max_length=MOST_CAMERAS)
    groups: list[Any] | None = Field(default=None, max_length=1000)
    areas: list[Any] | None = Field(default=None, max_length=1000)


def parsed(model: type[Model], given: Any) -> Model:
    if not isinstance(given, dict):
        raise InputError(f"expected fields such as {', '.join(f'{name}:' for name in list(model.model_fields)[:3])}")
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InputError(first_fault(error)) from None


def labels(names: Iterable[str]) -> list[str]:
    """Names need not be unique. The second `gate` of a list is referred to as `gate #2`."""
    given: dict[str, None] = {}
    for name in names:
        label, number = name, 1
        while label in given:
            number += 1
            label = f"{name} #{number}"
        given[label] = None
    return list(given)


def matched(
    given: Sequence[Given], stored: Sequence[Stored], *keys: Callable[[Given | Stored], Hashable]
) -> tuple[list[Stored | None], list[Stored]]:
    """The stored thing that each given one stands for, and those left over. The keys are tried in turn."""
    partners: list[Stored | None] = [None] * len(given)
    free = dict(enumerate(stored))
    for key in keys:
        places: dict[Hashable, list[int]] = {}
        for place, thing in free.items():
            places.setdefault(key(thing), []).append(place)
        for index, one in enumerate(given):
            if partners[index] is None and (alike := places.get(key(one))):
                partners[index] = free.pop(alike.pop(0))
    return partners, list(free.values())
