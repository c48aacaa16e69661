"""Recorded files as a camera's past."""

import math
from pathlib import Path

from fastapi import APIRouter, HTTPException, Response
from pydantic import Field

from watchline.server.access import Admin, Running
from watchline.server.fields import API, PathId, Strict, Url, iso
from watchline.server.moments import Moment, seconds_of
from watchline.server.problems import about
from watchline.server.routes.cameras import existing
from watchline.server.routes.jobs import JobView, view
from watchline.vision.errors import InputError
from watchline.workers.footage import Footage
from watchline.workers.importing import Import, stated_end
from watchline.workers.sources.address import check_url

router = APIRouter(prefix="/cameras/{camera}/imports", tags=["jobs"])


class NewImport(Strict):
    file: Url = Field(description="A video in the media folder.")
    start: Moment = Field(description="When its first picture was taken. Without an offset, in the site's time zone.")
    since: Moment | None = Field(default=None, description="Leave out what it shows before this time.")
    until: Moment | None = Field(default=None, description="Leave out what it shows from this time on.")


def _footage(new: NewImport, media_folder: Path, site_zone: str) -> Footage:
    with about("file"):
        if (address := check_url(new.file, media_folder)).kind != "file":
            raise InputError("only a file in the media folder can be imported")
    start = seconds_of(new.start, site_zone, "start")
    since = max(start, seconds_of(new.since, site_zone, "since")) if new.since else start
    until = seconds_of(new.until, site_zone, "until") if new.until else math.inf
    with about("until"):
        if until <= since:
            raise InputError("it should be later than start and since")
    return Footage(Path(address.location), start, since, until)


@router.post("", status_code=202, responses={409: {"description": "Its time is not free"}})
def import_file(runtime: Running, caller: Admin, camera: PathId, new: NewImport, response: Response) -> JobView:
    """Analyse the file with the camera's masks, profile and rules. It raises no alarm, and overlaps nothing stored."""
    with runtime.database.read() as connection:
        existing(connection, camera)
    footage = _footage(new, runtime.settings.media_folder, runtime.settings.time_zone)
    with about("file"):
        end = stated_end(footage)
    with about("since"):
        if footage.start < end <= footage.since:
            raise InputError(f"the file ends before that, at {iso(end)}")
    work = Import(runtime.database, runtime.folder, runtime.settings.time_zone, camera, footage)
    try:
        work.check(end)
    except InputError as error:
        raise HTTPException(409, str(error)) from None
    job = work.submit(runtime.jobs)
    response.headers["Location"] = f"{API}/jobs/{job.id}"
    return view(runtime, job)
