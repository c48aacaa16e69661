"""Signing in and out of a browser."""

import asyncio
import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import version
from typing import Annotated, Self

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from watchline.server import oversight
from watchline.server.access import (
    Anyone,
    FilteringViewer,
    Running,
    address_of,
    cookie_name,
    proof_of,
    require_own_page,
)
from watchline.server.fields import Name, Strict, Time
from watchline.server.problems import about
from watchline.server.routes.users import Password
from watchline.server.runtime import Runtime
from watchline.server.throttle import Throttle
from watchline.store import sessions, simulated, tokens, users
from watchline.store.audit import Deed
from watchline.store.callers import Caller, Role
from watchline.store.paging import Window
from watchline.store.users import User
from watchline.vision.errors import InputError

router = APIRouter(prefix="/session", tags=["access"])

_COOKIE_SECONDS = 400 * 86400
"""The longest that browsers keep one. It is the server that ends a session."""
_VERSION = version("watchline")
_CHALLENGE = {"WWW-Authenticate": "Bearer"}
# Strangers' attempts wait their turn here, so they can take neither much memory nor the threads that serve requests.
_CHECKER = ThreadPoolExecutor(1, "passwords")


class SignIn(Strict):
    name: Name | None = None
    password: Password | None = None
    token: Annotated[str, StringConstraints(strip_whitespace=True, max_length=4096)] | None = Field(
        default=None, description="In place of a name and a password."
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if not (self.name is None) == (self.password is None) == (self.token is not None):
            raise ValueError("give either a name and a password, or a token")
        return self


class PasswordChange(Strict):
    old: Password
    new: Password


class CallerView(BaseModel):
    model_config = ConfigDict(title="Caller")

    id: int | None = Field(description="The user's. Null for a token.")
    name: str
    role: Role
    cameras: list[int] | None = Field(description="Null is all of them.")


class SignedOut(BaseModel):
    user: None


class SignedIn(BaseModel):
    user: CallerView
    time_zone: str
    version: str
    has_users: bool
    simulated_until: Time | None = Field(description="The end of the demo's simulated past.")


def _view(runtime: Runtime, caller: Caller) -> SignedIn:
    cameras = None if caller.cameras is None else sorted(caller.cameras)
    with runtime.database.read() as connection:
        return SignedIn(
            user=CallerView(id=caller.user, name=caller.name, role=caller.role, cameras=cameras),
            time_zone=runtime.settings.time_zone,
            version=_VERSION,
            has_users=bool(users.find(connection, Window(limit=1))),
            simulated_until=simulated.until(connection),
        )


async def _with_password(runtime: Runtime, request: Request, name: str, password: str) -> User | None:
    """The user, if the password is theirs. Names that do not exist are treated alike in every way."""

    def look_up() -> User | None:
        with runtime.database.read() as connection:
            return users.named(connection, name)

    user = await run_in_threadpool(look_up)
    throttle: Throttle = request.app.state.throttle
    address, now = address_of(request), time.monotonic()
    if wait := throttle.attempt(users.login(name), address, user.last_address if user else None, now):
        detail = f"too many wrong passwords: try again in {math.ceil(wait / 60)} min"
        raise HTTPException(429, detail, {"Retry-After": str(math.ceil(wait))})
    if await asyncio.wrap_future(_CHECKER.submit(users.has_password, user, password)):
        throttle.succeeded(users.login(name), address, now)
        return user
    # An unknown name stays out of the log, because it is often a password typed into the wrong field.
    actor, number = (user.name, user.id) if user else ("(unknown)", None)
    deed = Deed(actor, "wrong_password", request.scope["path"], address, user=number)
    await run_in_threadpool(oversight.record, runtime, deed)
    return None


def _set_cookie(request: Request, response: Response, secret: str, seconds: int = _COOKIE_SECONDS) -> None:
    secure = request.scope["scheme"] == "https"
    response.set_cookie(cookie_name(request), secret, seconds, secure=secure, httponly=True, samesite="strict")


def _begin(runtime: Runtime, request: Request, response: Response, who: User | tokens.Token) -> SignedIn:
    with runtime.database.write() as connection:
        now = time.time()
        if isinstance(who, User):
            # The check took a while, in which an admin may have removed the user or changed the password.
            user = users.get(connection, who.id)
            if user is None or user.password_hash != who.password_hash:
                raise HTTPException(401, "the name or the password is wrong", _CHALLENGE)
            users.save(connection, replace(user, last_sign_in=now, last_address=address_of(request)))
        if earlier := proof_of(request).cookie:
            sessions.end(connection, earlier)
        _set_cookie(request, response, sessions.begin(connection, who.caller, now))
    oversight.note(request, who.caller, "sign_in")
    return _view(runtime, who.caller)


def _begin_with_token(runtime: Runtime, request: Request, response: Response, secret: str) -> SignedIn:
    with runtime.database.read() as connection:
        token = tokens.identify(connection, secret)
    if token is None:
        raise HTTPException(401, "the token is not valid", _CHALLENGE)
    return _begin(runtime, request, response, token)


@router.get("")
def get_session(runtime: Running, caller: Anyone) -> SignedIn | SignedOut:
    """Who is calling. A stranger learns nothing else."""
    return SignedOut(user=None) if caller is None else _view(runtime, caller)


@router.post("", responses={429: {"description": "Too many wrong passwords"}})
async def sign_in(runtime: Running, caller: Anyone, given: SignIn, request: Request, response: Response) -> SignedIn:
    """Sets a cookie. This request, and each change made with the cookie, needs the header `X-Watchline: 1`."""
    require_own_page(request)
    if given.name is None or given.password is None:
        return await run_in_threadpool(_begin_with_token, runtime, request, response, given.token or "")
    user = await _with_password(runtime, request, given.name, given.password)
    if user is None:
        raise HTTPException(401, "the name or the password is wrong", _CHALLENGE)
    return await run_in_threadpool(_begin, runtime, request, response, user)


@router.delete("", status_code=204)
def sign_out(runtime: Running, caller: Anyone, request: Request, response: Response) -> None:
    """Ends this browser's session, and its streams."""
    if caller and (cookie := proof_of(request).cookie):
        with runtime.database.write() as connection:
            sessions.end(connection, cookie)
        oversight.note(request, caller, "sign_out")
        _set_cookie(request, response, "", 0)


@router.post("/password", status_code=204, responses={429: {"description": "Too many wrong passwords"}})
async def change_password(
    runtime: Running, caller: FilteringViewer, change: PasswordChange, request: Request, response: Response
) -> None:
    """Your own. It signs your other browsers out."""
    if caller.user is None:
        raise HTTPException(409, "a token has no password: sign in as a user")
    checked = await _with_password(runtime, request, caller.name, change.old)

    def store() -> None:
        with about("new"):
            password_hash = users.hash_password(change.new)
        with runtime.database.write() as connection, about("old"):
            user = users.get(connection, checked.id) if checked and checked.id == caller.user else None
            if checked is None or user is None or user.password_hash != checked.password_hash:
                raise InputError("this is not your password")
            users.save(connection, replace(user, password_hash=password_hash))
            _set_cookie(request, response, sessions.begin(connection, caller, time.time()))

    await run_in_threadpool(store)
    oversight.note(request, caller, "change_password")
