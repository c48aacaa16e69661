"""Who may call what.

Each route declares it by the type of one parameter, as in `caller: Viewer`, and the server does not start otherwise.
`guard` enforces the declaration before anything of the route runs. For a caller who is limited to some cameras:

- the camera, rule, event, track, job, group or area that the path names must be theirs, or the answer is 404;
- a path that names none of these is refused, unless the route is declared as filtering and so limits its answer itself.
"""

import logging
import re
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, cast

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.routing import APIRoute, iter_route_contexts
from fastapi.security import HTTPBearer
from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from watchline.server.queries import QueryTerms
from watchline.server.runtime import Runtime
from watchline.store import displays, sessions, tokens
from watchline.store.callers import Caller, Role
from watchline.store.displays import Display
from watchline.store.ownership import CAMERAS_OF
from watchline.store.tracks.reading import TrackId
from watchline.vision.errors import InputError

log = logging.getLogger(__name__)

OWN_PAGE_HEADER = "X-Watchline"
"""A browser lets only the server's own pages send it."""
READING_METHODS = ("GET", "HEAD")
_OWNED = {"track", *CAMERAS_OF}


@dataclass(frozen=True)
class Need:
    role: Role | Literal["anyone", "display"]
    filtering: bool = False

    async def __call__(self, request: Request) -> Any:
        return request.state.admitted


@dataclass(frozen=True)
class Proof:
    """What a request shows. With a bearer token its cookie does not count."""

    bearer: str | None
    cookie: str | None


async def _runtime(request: Request) -> Runtime:
    return cast(Runtime, request.app.state.runtime)


Running = Annotated[Runtime, Depends(_runtime)]

Viewer = Annotated[Caller, Depends(Need("viewer"))]
Operator = Annotated[Caller, Depends(Need("operator"))]
Admin = Annotated[Caller, Depends(Need("admin"))]
FilteringViewer = Annotated[Caller, Depends(Need("viewer", filtering=True))]
FilteringOperator = Annotated[Caller, Depends(Need("operator", filtering=True))]
Anyone = Annotated[Caller | None, Depends(Need("anyone"))]
WallDisplay = Annotated[Display, Depends(Need("display"))]


def declared_needs(router: APIRouter) -> Iterator[tuple[APIRoute, Need]]:
    for context in iter_route_contexts(router.routes):
        route = context.original_route
        parameters = route.dependant.dependencies if isinstance(route, APIRoute) else []
        needs = [parameter.call for parameter in parameters if isinstance(parameter.call, Need)]
        if not isinstance(route, APIRoute) or len(needs) != 1:
            raise TypeError(f"{context.name} at {context.path} must declare one role, as in `caller: Viewer`")
        yield route, needs[0]


def cookie_name(request: Request) -> str:
    """Browsers share a host's cookies among its ports, so two servers on it would sign each other's users out."""
    port = re.search(r":([0-9]+)$", request.headers.get("host", ""))
    return f"watchline_{port[1]}" if port else "watchline"


def proof_of(request: Request) -> Proof:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return Proof(secret.strip(), None)
    # SameSite lets the cookie through from a page on another port or a sister domain.
    foreign = request.headers.get("sec-fetch-site") in ("same-site", "cross-site")
    return Proof(None, None if foreign else request.cookies.get(cookie_name(request)))


def address_of(request: Request) -> str | None:
    return request.client.host if request.client else None


def require_own_page(request: Request) -> None:
    if OWN_PAGE_HEADER not in request.headers:
        raise HTTPException(403, f"send the header {OWN_PAGE_HEADER}: 1, which shows that no other site is asking")


def identify(runtime: Runtime, proof: Proof) -> Caller | None:
    """Asks the database each time, so that a change by another process counts at once."""
    if proof.bearer:
        with runtime.database.read() as connection:
            token = tokens.identify(connection, proof.bearer)
        return token.caller if token else None
    if not proof.cookie:
        return None
    now = time.time()
    with runtime.database.read() as connection:
        session = sessions.identify(connection, proof.cookie, now)
    if session and now - session.used > sessions.RENEW_SECONDS:
        try:
            with runtime.database.write(flush=False) as connection:
                sessions.renew(connection, proof.cookie, now)
        except OperationalError as error:
            # A full disk must not keep an operator from looking.
            log.warning("A sign-in could not be prolonged: %s", error.orig)
    return session.caller if session else None


def _stranger(proof: Proof) -> HTTPException:
    if proof.bearer:
        return HTTPException(401, "the token is not valid", {"WWW-Authenticate": 'Bearer error="invalid_token"'})
    return HTTPException(401, "sign in, or send Authorization: Bearer <token>", {"WWW-Authenticate": "Bearer"})


def _cameras_of(connection: Connection, kind: str, written: str) -> Collection[int | None]:
    if kind != "track":
        # A route would also read "1.0" or "+1" as a number, so anything but plain digits is nobody's.
        return CAMERAS_OF[kind](connection, int(written)) if re.fullmatch("[0-9]{1,18}", written) else []
    try:
        return [TrackId.parse(written).camera]
    except InputError:
        return []


def _check_cameras(runtime: Runtime, caller: Caller, need: Need, path: dict[str, str]) -> None:
    named = [kind for kind in path if kind in _OWNED]
    if not named and not need.filtering:
        raise HTTPException(403, "this covers the whole site, and you are limited to some cameras")
    for kind in named:
        with runtime.database.read() as connection:
            if not caller.sees_all(_cameras_of(connection, kind, path[kind])):
                raise HTTPException(404, f"there is no {kind} {path[kind]}")


def _admit(runtime: Runtime, request: Request, need: Need) -> Caller | Display | None:
    proof = proof_of(request)
    if need.role == "display":
        with runtime.database.read() as connection:
            if display := displays.identify(connection, proof.bearer or ""):
                return display
        raise _stranger(proof)
    caller = identify(runtime, proof)
    if caller and proof.cookie and request.method not in READING_METHODS:
        require_own_page(request)
    if need.role == "anyone":
        return caller
    if caller is None:
        raise _stranger(proof)
    if not caller.ranks_as(need.role):
        raise HTTPException(403, f"this needs the role {need.role}, and yours is {caller.role}")
    if caller.cameras is not None:
        _check_cameras(runtime, caller, need, request.path_params)
    return caller


_BEARER = HTTPBearer(auto_error=False, description="A token: from the first start, `watchline token`, or POST tokens.")


def guard(request: Request, runtime: Running, _documented: Annotated[object, Depends(_BEARER)]) -> None:
    needs: dict[Callable[..., Any], Need] = request.app.state.needs
    request.state.need = needs[request.scope["endpoint"]]
    request.state.admitted = _admit(runtime, request, request.state.need)
    if request.query_params:
        QueryTerms.of(request.scope["route"]).check(request)


def describe(document: dict[str, Any], router: APIRouter) -> None:
    """State each operation's role in the OpenAPI document."""
    needs = {route.name: need for route, need in declared_needs(router)}
    for operations in document["paths"].values():
        for operation in operations.values():
            if need := needs.get(operation["operationId"]):
                operation["x-role"] = need.role
                if need.role == "anyone":
                    operation["security"] = []
