"""Every error as RFC 9457 problem details. None repeats what was sent, which may have held a password."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, TypeVar

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field, ValidationError
from sqlalchemy.exc import OperationalError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from watchline.rules.schema import RULE_TYPES
from watchline.vision.errors import InputError

log = logging.getLogger(__name__)
T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)

MEDIA_TYPE = "application/problem+json"
MOST_BODY_BYTES = 1 << 20
_NAMES_A_FIELD = re.compile(r"([a-z_]+): (.+)")


class FieldError(BaseModel):
    field: str
    detail: str


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[FieldError] | None = Field(default=None, description="With status 422, what is wrong with each field.")


def found(thing: T | None, name: str) -> T:
    if thing is None:
        raise HTTPException(HTTPStatus.NOT_FOUND, f"there is no {name}")
    return thing


@contextmanager
def about(field: str) -> Iterator[None]:
    """Blame an InputError on this field of the request."""
    try:
        yield
    except InputError as error:
        raise RequestValidationError([{"type": "value_error", "loc": ("body", field), "msg": str(error)}]) from None


def parsed(model: type[Model], fields: Mapping[str, Any]) -> Model:
    """For a body that can be checked only once it is merged with what is stored."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise RequestValidationError([{**fault, "loc": ("body", *fault["loc"])} for fault in error.errors()]) from None


def _limit_bodies(app: ASGIApp) -> ASGIApp:
    """Starlette's limit answers a body of known length itself, in plain text, so that case is taken first."""
    limited = RequestBodyLimitMiddleware(app, max_body_size=MOST_BODY_BYTES)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and int(Headers(scope=scope).get("content-length", 0)) > MOST_BODY_BYTES:
            await _problem(413, f"a request may hold at most {MOST_BODY_BYTES} bytes")(scope, receive, send)
        else:
            await limited(scope, receive, send)

    return guarded


def install(app: FastAPI) -> None:
    app.add_middleware(_limit_bodies)

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        return _problem(error.status_code, error.detail, headers=error.headers)

    @app.exception_handler(InputError)
    async def unusable(request: Request, error: InputError) -> JSONResponse:
        named = _NAMES_A_FIELD.fullmatch(str(error))
        return _problem(422, str(error), [FieldError(field=named[1], detail=named[2])] if named else None)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        if isinstance(error.body, bytes):
            return _problem(415, "send JSON, with the header Content-Type: application/json")
        errors = [_field_error(fault) for fault in error.errors()[:20]]
        return _problem(422, "; ".join(f"{fault.field}: {fault.detail}" for fault in errors), errors)

    @app.exception_handler(OperationalError)
    async def unavailable(request: Request, error: OperationalError) -> JSONResponse:
        log.error("A request failed in the database: %s", error.orig)
        return _problem(503, f"the database cannot be used just now: {error.orig}", headers={"Retry-After": "5"})

    @app.exception_handler(Exception)
    async def broken(request: Request, error: Exception) -> JSONResponse:
        return _problem(500, "the server failed, and its log says how")


def describe(document: dict[str, Any]) -> None:
    """Give each operation's error replies their true media type in the OpenAPI document."""
    for operations in document["paths"].values():
        for operation in operations.values():
            if "4XX" in operation["responses"]:
                schema = {"$ref": "#/components/schemas/Problem"}
                operation["responses"]["4XX"]["content"] = {MEDIA_TYPE: {"schema": schema}}


def _field_error(fault: Mapping[str, Any]) -> FieldError:
    part, *path = fault["loc"]
    if fault["type"] == "json_invalid":
        return FieldError(field=part, detail=f"not valid JSON at character {path[0]}: {fault['ctx']['error']}")
    if fault["type"].startswith("union_tag"):
        return FieldError(field="type", detail=f"should be one of {', '.join(RULE_TYPES)}")
    # Pydantic puts the member of a union before the field. A question about the past has its rule under `rule`.
    tag = 1 if path[:1] == ["rule"] else 0
    if len(path) > tag and path[tag] in RULE_TYPES and (len(path) > tag + 1 or fault["type"] != "extra_forbidden"):
        del path[tag]
    return FieldError(field=".".join(map(str, path)) or part, detail=fault["msg"].removeprefix("Value error, "))


def _problem(
    status: int, detail: str, errors: list[FieldError] | None = None, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=errors)
    return JSONResponse(problem.model_dump(exclude_none=True), status, headers, MEDIA_TYPE)
