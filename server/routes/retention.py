"""How long things are kept, and how much room they take."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from watchline.server.access import Admin, Running
from watchline.server.fields import Time
from watchline.server.problems import about
from watchline.store.retention import policy
from watchline.store.retention.policy import Kept, Policy
from watchline.vision.errors import InputError

router = APIRouter(prefix="/retention", tags=["retention"])


class Usage(BaseModel):
    database_bytes: int
    media_bytes: int = Field(description="As of the last ten minutes.")
    foreign_bytes: int = Field(description="Media from before this database, which are never deleted.")
    free_bytes: int


class RetentionView(Policy):
    model_config = ConfigDict(title="Retention")

    usage: Usage
    deleted_before: dict[Kept, Time] = Field(description="Questions about earlier times get a gap, imports apart.")
    warning: str | None = Field(description="Set while the disk is low, or the clock is in doubt.")


@router.get("")
def get_retention(runtime: Running, caller: Admin) -> RetentionView:
    with runtime.database.read() as connection:
        state = policy.get(connection)
    janitor = runtime.janitor
    usage = Usage(
        database_bytes=runtime.database.size_bytes(),
        media_bytes=janitor.media.own_bytes,
        foreign_bytes=janitor.media.foreign_bytes,
        free_bytes=janitor.free_bytes(),
    )
    horizons = {kept: time for kept, time in state.horizons.items() if time}
    return RetentionView(**dict(state.policy), usage=usage, deleted_before=horizons, warning=janitor.warning)


@router.patch("")
def change_retention(runtime: Running, caller: Admin, change: Policy) -> RetentionView:
    """Fields that are left out stay as they are. What a shorter period no longer covers is deleted at once."""
    with about("min_free_gb"):
        # Megabytes typed for gigabytes would delete every picture.
        if "min_free_gb" in change.model_fields_set and change.min_free_gb >= (
            size := runtime.janitor.disk_bytes() / 1e9
        ):
            raise InputError(f"the whole disk has only {size:.0f} GB")
    with runtime.database.write() as connection:
        policy.save(connection, policy.get(connection).policy.model_copy(update=change.model_dump(exclude_unset=True)))
    runtime.janitor.wake()
    return get_retention(runtime, caller)
