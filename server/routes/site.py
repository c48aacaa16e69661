"""Many cameras at once. Each request is all or nothing, and tells its problems in a reply of status 200."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import Field

from watchline.server.access import Admin, Running
from watchline.server.fields import Id, PathId, Strict
from watchline.server.routes.cameras import existing
from watchline.server.site import camera_list, file
from watchline.server.site import cameras as camera_steps
from watchline.server.site.cameras import Wish
from watchline.server.site.description import MOST_CAMERAS, CameraEntry
from watchline.server.site.plan import Outcome, Plan
from watchline.store import cameras, rules
from watchline.vision.errors import InputError

router = APIRouter(tags=["site"])

YAML = "application/yaml"


class Options(Strict):
    """Strict, because a misspelt `dry_run` would apply the file."""

    dry_run: bool = Field(default=False, description="Tell what would change, and change nothing.")
    check: bool = Field(default=True, description="Connect to new URLs, and refuse those that the camera rejects.")


class SiteOptions(Options):
    prune: bool = Field(default=False, description="Remove the cameras, groups and areas that the file's lists omit.")


class Copy(Strict):
    to: list[Id] = Field(min_length=1, max_length=MOST_CAMERAS)
    what: list[Literal["analysis", "evidence", "rules", "privacy_masks", "ignore_areas"]] = Field(min_length=1)
    dry_run: bool = False


class DryRun(Strict):
    dry_run: bool = Field(default=False, description="As in the body.")


async def _content(request: Request) -> bytes:
    return await request.body()


Content = Annotated[bytes, Depends(_content)]


def _takes(media_type: str) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": {"type": "string"}}}}}


@router.post("/cameras/import", openapi_extra=_takes("text/csv"))
def import_cameras(runtime: Running, caller: Admin, content: Content, options: Annotated[Options, Query()]) -> Outcome:
    """A CSV file with the columns name and url, and perhaps main_url, username, password and group."""
    plan = Plan(runtime, caller, options.dry_run)
    camera_list.apply(plan, content, check=options.check)
    return plan.outcome


@router.get("/site", response_class=Response, responses={200: {"content": {YAML: {}}}})
def export_site(runtime: Running, caller: Admin) -> Response:
    """The cameras, rules, groups and areas as a site file, with `***` for each password."""
    with runtime.database.read() as connection:
        text = file.export(connection)
    return Response(text, media_type=YAML, headers={"Content-Disposition": 'attachment; filename="site.yaml"'})


@router.post("/site", openapi_extra=_takes(YAML))
def apply_site(runtime: Running, caller: Admin, content: Content, options: Annotated[SiteOptions, Query()]) -> Outcome:
    """A site file in YAML or JSON."""
    plan = Plan(runtime, caller, options.dry_run)
    file.apply(plan, content, check=options.check, prune=options.prune)
    return plan.outcome


@router.post("/cameras/{camera}/copy")
def copy_settings(
    runtime: Running, caller: Admin, camera: PathId, copy: Copy, options: Annotated[DryRun, Query()]
) -> Outcome:
    """Settings, masks and ignore areas are replaced. A rule replaces the one of its name, and other rules stay."""
    plan = Plan(runtime, caller, copy.dry_run or options.dry_run)
    with plan.transaction() as connection:
        source = existing(connection, camera)
        fields: dict[str, Any] = {name: getattr(source, name) for name in copy.what if name != "rules"}
        saved = [one.definition.model_dump(mode="json") for one in rules.find(connection, camera)]
        wishes = []
        for number in sorted(set(copy.to) - {camera}):
            with plan.at(f"camera {number}"):
                if (target := cameras.get(connection, number)) is None:
                    raise InputError("there is no such camera")
                entry = CameraEntry(name=target.name, rules=saved if "rules" in copy.what else None)
                wishes.append(Wish(f"camera {target.name}", entry, target, fields))
        camera_steps.store(plan, connection, wishes, keep_other_rules=True)
    return plan.outcome
