"""Any track rule, asked of the past."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from watchline.server.access import FilteringViewer, Running
from watchline.server.event_view import thumbnail_path
from watchline.server.fields import Page, Time
from watchline.server.playback import Links
from watchline.server.questions import Answer, RuleQuestion, check_answerable, gaps_in
from watchline.store.search import Hit, search

router = APIRouter(tags=["search"])


class Search(RuleQuestion):
    after: str | None = Field(default=None, description="The `next` of the page before.")
    limit: int = Field(default=100, ge=1, le=1000)
    order: Literal["newest", "oldest"] = Field(default="newest", description="Which come first.")


class HitView(BaseModel):
    """It has the further fields of the rule's events, such as a line's `direction`."""

    model_config = ConfigDict(extra="allow", serialize_by_alias=True, title="Hit")

    type: str
    time: Time
    camera: int
    track: str | None
    label: str | None = Field(serialization_alias="class")
    thumbnail: str | None = Field(description="The path of the track's picture.")
    playback: str | None = Field(description="The moment in the camera's own recorder.")


class Hits(Answer, Page[HitView]):
    total: int = Field(description="Of hits in the whole range, exactly.")


def _view(hit: Hit, links: Links) -> HitView:
    return HitView(
        type=hit.event.type,
        time=hit.event.time,
        camera=hit.camera,
        track=None if hit.track is None else str(hit.track),
        label=hit.event.label,
        thumbnail=None if hit.track is None else thumbnail_path(hit.track),
        playback=links.to(hit.camera, hit.event.time),
        **hit.event.details,
    )


@router.post("/search")
def search_tracks(runtime: Running, caller: FilteringViewer, question: Search) -> Hits:
    """The events that the rule would have raised, tracks in progress included. Without a range, over all time."""
    rule = question.track_rule
    with runtime.database.read() as connection:
        cameras = question.chosen_cameras(connection, caller)
        scope = question.scope(connection, cameras, runtime.settings.time_zone, bounded=False)
        check_answerable(scope, rule)
        found = search(scope, rule, question.after, question.limit, question.order == "newest")
        links = Links(connection)
        return Hits(
            total=found.total, items=[_view(hit, links) for hit in found.hits], next=found.next, **dict(gaps_in(scope))
        )
