"""Wall displays, which show areas' numbers and no video."""

import time
from datetime import datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from watchline.rules.schedule import TimeZoneName, time_zone
from watchline.server.access import Admin, Running, WallDisplay
from watchline.server.fields import API, Id, Name, Page, Paging, PathId, Strict, Time
from watchline.server.problems import about, found
from watchline.server.questions import Bucketed
from watchline.server.routes import areas
from watchline.store import displays, simulated
from watchline.store.areas import records
from watchline.vision.errors import InputError

router = APIRouter(tags=["access"])


class NewDisplay(Strict):
    name: Name
    areas: list[Id] = Field(min_length=1, max_length=100)


class DisplayView(BaseModel):
    model_config = ConfigDict(title="Display", from_attributes=True)

    id: int
    name: str
    areas: list[int]
    created: Time


class MadeDisplay(DisplayView):
    model_config = ConfigDict(title="MadeDisplay")

    key: str = Field(description="It is shown only this once. The link is `/#display=KEY`.")


class NumbersQuery(Strict):
    time_zone: TimeZoneName | None = Field(default=None, description="Of today. Unset, the site's.")


class Today(BaseModel):
    """By the hour, from midnight to midnight."""

    starts: list[Time]
    peaks: list[int | None]
    entered: list[int | None]
    left: list[int | None]
    complete: list[bool]


class AreaNumbers(BaseModel):
    """What is not named here is dropped, such as the cameras in an area's gaps."""

    id: int
    name: str
    count: int
    capacity: int | None
    over_capacity: bool
    per_m2: float | None
    complete: bool
    today: Today


class Numbers(BaseModel):
    name: str
    simulated_until: Time | None = Field(description="The end of the demo's simulated past.")
    areas: list[AreaNumbers]


@router.get("/displays")
def list_displays(runtime: Running, caller: Admin, paging: Annotated[Paging, Query()]) -> Page[DisplayView]:
    with runtime.database.read() as connection:
        return paging.page(displays.find(connection, paging.window), DisplayView.model_validate)


@router.post("/displays", status_code=201)
def add_display(runtime: Running, caller: Admin, new: NewDisplay, response: Response) -> MadeDisplay:
    with runtime.database.write() as connection:
        with about("areas"):
            if unknown := [area for area in new.areas if records.get(connection, area) is None]:
                raise InputError(f"there is no area {unknown[0]}")
        display, key = displays.add(connection, new.name, list(dict.fromkeys(new.areas)), time.time())
    response.headers["Location"] = f"{API}/displays/{display.id}"
    return MadeDisplay(**dict(DisplayView.model_validate(display)), key=key)


@router.delete("/displays/{display}", status_code=204)
def remove_display(runtime: Running, caller: Admin, display: PathId) -> None:
    """Its link stops working at once."""
    with runtime.database.write() as connection:
        found(displays.remove(connection, display) or None, f"display {display}")


@router.get("/display")
def get_display_numbers(runtime: Running, display: WallDisplay, query: Annotated[NumbersQuery, Query()]) -> Numbers:
    """Takes a display's key as its bearer token. Areas that were removed are left out."""
    zone = query.time_zone or runtime.settings.time_zone
    midnight = datetime.combine(datetime.now(time_zone(zone)).date(), datetime.min.time())
    today = Bucketed(time_zone=zone, start=midnight, end=midnight + timedelta(days=1))
    with runtime.database.read() as connection:
        shown = [
            AreaNumbers(
                **dict(areas.view(runtime, connection, area)),
                today=Today(**dict(areas.history(runtime, connection, area, today))),
            )
            for number in display.areas
            if (area := records.get(connection, number))
        ]
        return Numbers(name=display.name, simulated_until=simulated.until(connection), areas=shown)
