"""The HTTP application."""

from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI, HTTPException
from fastapi_offline import FastAPIOffline
from sqlalchemy import select

from watchline.server import access, problems
from watchline.server.access import Running
from watchline.server.console import serving as console
from watchline.server.fields import API
from watchline.server.headers import with_security_headers
from watchline.server.oversight import Oversight
from watchline.server.routes import (
    alarms,
    areas,
    audit,
    calibrations,
    cameras,
    counts,
    crowds,
    destinations,
    displays,
    events,
    evidence,
    export,
    groups,
    hard_negatives,
    imports,
    jobs,
    live,
    models,
    profiles,
    retention,
    rules,
    search,
    session,
    site,
    stream,
    tracks,
    trials,
    users,
)
from watchline.server.runtime import Runtime
from watchline.server.throttle import Throttle

# Whatever is included here must declare who may call it.
api = APIRouter(
    prefix=API,
    dependencies=[Depends(access.guard)],
    responses={"4XX": {"model": problems.Problem, "description": "What is wrong with the request"}},
)
api.include_router(trials.router)
api.include_router(site.router)
api.include_router(cameras.router)
api.include_router(calibrations.router)
api.include_router(profiles.router)
api.include_router(imports.router)
api.include_router(groups.router)
api.include_router(rules.router)
api.include_router(events.router)
api.include_router(alarms.router)
api.include_router(hard_negatives.router)
api.include_router(evidence.router)
api.include_router(stream.router)
api.include_router(live.router)
api.include_router(tracks.router)
api.include_router(search.router)
api.include_router(counts.router)
api.include_router(crowds.router)
api.include_router(areas.router)
api.include_router(export.router)
api.include_router(destinations.router)
api.include_router(retention.router)
api.include_router(models.router)
api.include_router(jobs.router)
api.include_router(session.router)
api.include_router(users.router)
api.include_router(displays.router)
api.include_router(audit.router)

public = APIRouter(tags=["status"])


@public.get("/healthz")
async def alive() -> dict[str, str]:
    """The server answers."""
    return {"status": "ok"}


@public.get("/readyz", responses={503: {"description": "Results cannot be stored"}})
def ready(runtime: Running) -> dict[str, str]:
    """The server hands cameras to workers and can store what they find."""
    with runtime.database.read() as connection:
        connection.execute(select(1))
    if runtime.recorder.fault:
        raise HTTPException(503, f"alarms are waiting, because nothing can be stored: {runtime.recorder.fault}")
    if runtime.supervisor.fault or not runtime.supervisor.running:
        raise HTTPException(503, "cameras cannot be handed to workers: see the server's log")
    return {"status": "ok"} | ({"warning": low} if (low := runtime.janitor.warning) else {})


def create_app(runtime: Runtime) -> FastAPI:
    app = FastAPIOffline(
        title="Watchline",
        summary="Cameras and rules in; tracks, events and webhooks out.",
        version=version("watchline"),
        openapi_url=f"{API}/openapi.json",
        docs_url=f"{API}/docs",
        static_url=f"{API}/docs-files",
        redoc_url=None,
        # Swagger UI would otherwise show a badge fetched from its makers' site.
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.runtime = runtime
    app.state.needs = {route.endpoint: need for route, need in access.declared_needs(api)}
    app.state.throttle = Throttle()
    # The last to be added is the outermost.
    app.add_middleware(Oversight, runtime)
    problems.install(app)
    app.add_middleware(with_security_headers)
    app.include_router(api)
    app.include_router(public)
    app.include_router(console.router)

    generate = app.openapi

    def openapi() -> dict[str, object]:
        problems.describe(document := generate())
        access.describe(document, api)
        return document

    app.openapi = openapi  # type: ignore[method-assign]  # FastAPI's documented way to amend the document
    return app
