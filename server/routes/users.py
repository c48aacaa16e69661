"""Users and tokens, and what each may do."""

import time
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import Connection

from watchline.rules.words import AnyCase
from watchline.server.access import Admin, Running
from watchline.server.fields import API, Id, Name, Page, Paging, PathId, Strict, Time
from watchline.server.problems import about, found
from watchline.server.questions import known_cameras
from watchline.store import tokens, users
from watchline.store.callers import Caller, Role, check_limit
from watchline.store.users import User
from watchline.vision.errors import InputError

router = APIRouter(tags=["access"])

Password = Annotated[str, StringConstraints(max_length=users.LONGEST_PASSWORD)]
GivenRole = Annotated[Role, AnyCase]
Cameras = Annotated[list[Id] | None, Field(max_length=10_000, description="Null is all, also those added later.")]


class NewToken(Strict):
    name: Name
    role: GivenRole = "viewer"
    cameras: Cameras = None


class NewUser(NewToken):
    password: Password


class UserChange(Strict):
    """What is left out stays as it is."""

    name: Name | None = None
    password: Password | None = None
    role: GivenRole | None = None
    cameras: Cameras = None


class TokenView(BaseModel):
    model_config = ConfigDict(title="Token", from_attributes=True)

    id: int
    name: str
    role: Role
    cameras: Cameras
    created: Time


class MadeToken(TokenView):
    model_config = ConfigDict(title="MadeToken")

    token: str = Field(description="It is shown only this once.")


class UserView(TokenView):
    model_config = ConfigDict(title="User")

    last_sign_in: Time | None


def _limit(connection: Connection, caller: Caller, role: Role, cameras: list[int] | None) -> list[int] | None:
    with about("cameras"):
        check_limit(role, cameras)
    return None if cameras is None else known_cameras(connection, caller, cameras, "cameras")


def _hashed(password: str) -> str:
    with about("password"):
        return users.hash_password(password)


def _check_free(connection: Connection, name: str, user: int | None = None) -> None:
    with about("name"):
        if (other := users.named(connection, name)) and other.id != user:
            raise InputError("another user has this name")


def _keep_an_admin(connection: Connection) -> None:
    """Comes last in a transaction, which it undoes."""
    if not tokens.has_admin(connection):
        raise HTTPException(409, "that would leave no admin: add another first")


def _existing(connection: Connection, user: int) -> User:
    return found(users.get(connection, user), f"user {user}")


@router.get("/users")
def list_users(runtime: Running, caller: Admin, paging: Annotated[Paging, Query()]) -> Page[UserView]:
    with runtime.database.read() as connection:
        return paging.page(users.find(connection, paging.window), UserView.model_validate)


@router.post("/users", status_code=201)
def add_user(runtime: Running, caller: Admin, new: NewUser, response: Response) -> UserView:
    password_hash = _hashed(new.password)
    with runtime.database.write() as connection:
        _check_free(connection, new.name)
        cameras = _limit(connection, caller, new.role, new.cameras)
        user = users.add(connection, new.name, password_hash, new.role, cameras, time.time())
    response.headers["Location"] = f"{API}/users/{user.id}"
    return UserView.model_validate(user)


@router.get("/users/{user}")
def get_user(runtime: Running, caller: Admin, user: PathId) -> UserView:
    with runtime.database.read() as connection:
        return UserView.model_validate(_existing(connection, user))


@router.patch("/users/{user}", responses={409: {"description": "No admin would be left"}})
def change_user(runtime: Running, caller: Admin, user: PathId, change: UserChange) -> UserView:
    """It counts at once, also for open streams. A new password signs the user out everywhere."""
    password_hash = None if change.password is None else _hashed(change.password)
    with runtime.database.write() as connection:
        before = _existing(connection, user)
        name, role = change.name or before.name, change.role or before.role
        _check_free(connection, name, user)
        cameras = change.cameras if "cameras" in change.model_fields_set else before.cameras
        changed = replace(
            before,
            name=name,
            role=role,
            cameras=_limit(connection, caller, role, cameras),
            password_hash=password_hash or before.password_hash,
        )
        users.save(connection, changed)
        _keep_an_admin(connection)
    return UserView.model_validate(changed)


@router.delete("/users/{user}", status_code=204, responses={409: {"description": "No admin would be left"}})
def remove_user(runtime: Running, caller: Admin, user: PathId) -> None:
    """Their sessions and streams end. Their entries in the audit log stay, and so do tokens that they made."""
    with runtime.database.write() as connection:
        users.remove(connection, _existing(connection, user).id)
        _keep_an_admin(connection)


@router.get("/tokens")
def list_tokens(runtime: Running, caller: Admin, paging: Annotated[Paging, Query()]) -> Page[TokenView]:
    with runtime.database.read() as connection:
        return paging.page(tokens.find(connection, paging.window), TokenView.model_validate)


@router.post("/tokens", status_code=201)
def add_token(runtime: Running, caller: Admin, new: NewToken, response: Response) -> MadeToken:
    with about("name"):
        tokens.check_name(new.name)
    with runtime.database.write() as connection:
        cameras = _limit(connection, caller, new.role, new.cameras)
        secret = tokens.create(connection, new.name, time.time(), new.role, cameras)
        shown = TokenView.model_validate(tokens.identify(connection, secret))
    response.headers["Location"] = f"{API}/tokens/{shown.id}"
    return MadeToken(**dict(shown), token=secret)


@router.delete("/tokens/{token}", status_code=204, responses={409: {"description": "No admin would be left"}})
def remove_token(runtime: Running, caller: Admin, token: PathId) -> None:
    """Its streams end, and browsers that signed in with it are signed out."""
    with runtime.database.write() as connection:
        found(tokens.revoke(connection, token) or None, f"token {token}")
        _keep_an_admin(connection)
