"""The audit log. No route changes it."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from watchline.server.access import Admin, Running
from watchline.server.fields import Name, Page, Paging, Time
from watchline.server.moments import TimeRange
from watchline.store import audit

router = APIRouter(tags=["access"])


class EntryView(BaseModel):
    model_config = ConfigDict(title="AuditEntry")

    id: int
    time: Time
    actor: str = Field(description="The name that the user or token had then.")
    user: int | None
    token: int | None
    action: str = Field(description="The operation's id in this document, or `wrong_password`.")
    target: str = Field(description="The path of what was made, changed or taken.")
    details: dict[str, Any] = Field(description="The `fields` that were sent, and the values of harmless ones.")
    address: str | None


class AuditQuery(Paging, TimeRange):
    actor: Name | None = None
    action: Name | None = None


@router.get("/audit")
def list_audit_entries(runtime: Running, caller: Admin, query: Annotated[AuditQuery, Query()]) -> Page[EntryView]:
    start, end = query.seconds(runtime.settings.time_zone)
    with runtime.database.read() as connection:
        entries = audit.find(connection, query.window, start, end, actor=query.actor, action=query.action)
    return query.page(entries, lambda entry: EntryView(id=entry.id, time=entry.time, **asdict(entry.deed)))
