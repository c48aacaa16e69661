"""What a route may ask for: the running server, and proof of who is calling."""

from typing import Annotated, cast

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from watchline.server.runtime import Runtime
from watchline.store import tokens


async def _runtime(request: Request) -> Runtime:
    return cast(Runtime, request.app.state.runtime)


Running = Annotated[Runtime, Depends(_runtime)]
Credentials = Annotated[
    HTTPAuthorizationCredentials | None,
    Depends(HTTPBearer(auto_error=False, description="The token from the first start, or from `watchline token`.")),
]


def authenticate(runtime: Running, credentials: Credentials) -> tokens.Token:
    """Asks the database each time, so that a token made or revoked by another process counts at once."""
    if credentials is None:
        raise HTTPException(401, "send the header Authorization: Bearer <token>", {"WWW-Authenticate": "Bearer"})
    with runtime.database.read() as connection:
        token = tokens.identify(connection, credentials.credentials)
    if token is None:
        raise HTTPException(401, "the token is not valid", {"WWW-Authenticate": 'Bearer error="invalid_token"'})
    return token
