"""A destination as the API takes and shows it."""

import base64
import binascii
import secrets
from dataclasses import replace
from typing import Annotated, Any

import httpx
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints
from sqlalchemy import Connection, Table, select

from watchline.server.fields import Id, Name, Strict, Time, Url
from watchline.server.problems import about
from watchline.store import deliveries, schema
from watchline.store.destinations import Destination, Kind
from watchline.vision.errors import InputError
from watchline.workers.destinations.addresses import check_address
from watchline.workers.sources.address import redact

_OPTIONS: dict[Kind, dict[str, Any]] = {
    "webhook": {},
    "mqtt": {"username": None, "topic_prefix": "watchline", "home_assistant": True, "verify_tls": True},
    "milestone": {"message": "Watchline", "external_ids": {}},
    "nx": {"username": None, "verify_tls": True, "external_ids": {}},
}
"""With their defaults."""
_SECRET_FIELD = {"webhook": "secret", "mqtt": "password", "nx": "password"}
_EXAMPLES = {
    "webhook": "http://host:port/path or https://..., with any password percent-encoded",
    "mqtt": "mqtt://host:1883 or mqtts://host:8883",
    "milestone": "http://host:9090",
    "nx": "https://host:7001",
}
_SHARED = {"name", "url", "enabled", "cameras", "rules", "heartbeat_seconds"}
_MAY_BE_CLEARED = {"cameras", "rules", "heartbeat_seconds", "username"}


def _signing_key(secret: str) -> str:
    try:
        size = len(base64.b64decode(secret.removeprefix("whsec_"), validate=True))
    except (binascii.Error, ValueError):
        size = 0
    if not 24 <= size <= 64:
        raise ValueError("should be whsec_ and then 24 to 64 bytes in base64")
    return secret


def _topic(prefix: str) -> str:
    if not (prefix := prefix.strip("/")) or "+" in prefix or "#" in prefix or prefix.startswith("$"):
        raise ValueError("a topic cannot be empty, begin with $, or hold + or #")
    return prefix


def _folded(word: Any) -> Any:
    return word.strip().lower() if isinstance(word, str) else word


Ids = Annotated[list[Id], Field(max_length=10_000)]
AnyKind = Annotated[Kind, BeforeValidator(_folded)]


class Common(Strict):
    name: Name | None = Field(default=None, description="Unset, the URL's host.")
    url: Url | None = None
    enabled: bool | None = None
    cameras: Ids | None = Field(default=None, description="Only their events. Null for all, later ones included.")
    rules: Ids | None = Field(default=None, description="Of the rules' alarms, only theirs. Null for all.")
    heartbeat_seconds: float | None = Field(default=None, ge=5, le=86400, description="Null for none.")


class WebhookChange(Common):
    secret: Annotated[str, AfterValidator(_signing_key)] | None = Field(
        default=None, description="Webhook: signs the requests. Unset at first, one is made."
    )


class NewWebhook(WebhookChange):
    url: Url


class Options(BaseModel):
    username: Name | None = Field(default=None, description="MQTT, Nx.")
    verify_tls: bool | None = Field(default=None, description="MQTT, Nx: false accepts any certificate.")
    topic_prefix: Annotated[Name, AfterValidator(_topic)] | None = Field(default=None, description="MQTT.")
    home_assistant: bool | None = Field(default=None, description="MQTT: let Home Assistant discover the cameras.")
    message: Name | None = Field(default=None, description="Milestone: the analytics event's name there.")
    external_ids: dict[Id, Name] | None = Field(default=None, description="Milestone, Nx: each camera's id there.")


class DestinationChange(Options, WebhookChange):
    kind: AnyKind | None = Field(default=None, description="It cannot be changed.")
    password: Annotated[str, StringConstraints(max_length=2000)] | None = Field(default=None, description="MQTT, Nx.")


class NewDestination(DestinationChange):
    kind: AnyKind
    url: Url


class Attempt(BaseModel):
    time: Time
    ok: bool
    outcome: str


class DestinationView(Options):
    """It has only the fields of its kind."""

    model_config = ConfigDict(title="Destination")

    id: int
    kind: Kind
    name: str
    url: str = Field(description="With `***` for its password.")
    enabled: bool
    cameras: list[int] | None
    rules: list[int] | None
    heartbeat_seconds: float | None
    created: Time
    pending: int = Field(description="Deliveries that are waiting.")
    last: Attempt | None
    secret: str | None = Field(default=None, description="Of a webhook, and only in the reply that makes it.")


def view(connection: Connection, destination: Destination) -> DestinationView:
    plain = {name: getattr(destination, name) for name in (*_SHARED, "id", "kind", "created", "last")}
    worked_out = {"url": redact(destination.url), "pending": deliveries.count_pending(connection, destination.id)}
    return DestinationView.model_validate(plain | worked_out | dict(destination.options))


def _checked_url(kind: Kind, text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        schemes = ("mqtt", "mqtts") if kind == "mqtt" else ("http", "https")
        usable = url.scheme in schemes and url.host and "%" not in url.host and 0 < (url.port or 1) < 65536
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise InputError(f"write it as {_EXAMPLES[kind]}")
    if _SECRET_FIELD.get(kind) == "password" and (url.userinfo or url.query or url.path != "/"):
        raise InputError(f"write it as {_EXAMPLES[kind]}, and give any login as username and password")
    check_address(url.host)
    return url


def _require(connection: Connection, table: Table, noun: str, given: dict[str, Any], field: str) -> None:
    chosen = set(map(int, given.get(field) or ()))
    with about(field):
        if unknown := chosen.difference(connection.scalars(select(table.c.id).where(table.c.id.in_(chosen)))):
            raise InputError(f"there is no {noun} {min(unknown)}")


def blank(kind: Kind) -> Destination:
    key = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}" if kind == "webhook" else None
    return Destination(kind, name="", url="", secret=key, options=_OPTIONS[kind])


def changed(connection: Connection, before: Destination, change: Common) -> Destination:
    """Refuses whatever could never be delivered to."""
    kind = before.kind
    sent = change.model_dump(mode="json", exclude_unset=True)
    own = _SHARED | _OPTIONS[kind].keys()
    given = {name: value for name, value in sent.items() if value is not None or name in _MAY_BE_CLEARED & own}
    with about("kind"):
        if given.pop("kind", kind) != kind:
            raise InputError("it cannot be changed: add another destination")
    secret = given.pop(_SECRET_FIELD.get(kind, ""), None)
    for name in given.keys() - own:
        with about(name):
            raise InputError(f"a destination of the kind {kind} has none")
    if given.get("url") == redact(before.url):
        del given["url"]
    _require(connection, schema.cameras, "camera", given, "cameras")
    _require(connection, schema.cameras, "camera", given, "external_ids")
    _require(connection, schema.rules, "rule", given, "rules")

    options = {name: given.pop(name, value) for name, value in before.options.items()}
    after = replace(before, **given, options=options, secret=before.secret if secret is None else secret or None)
    with about("url"):
        url = _checked_url(kind, after.url)
    if _SECRET_FIELD.get(kind) == "password":
        if options["username"] is None and secret is None:
            after = replace(after, secret=None)
        with about("username"):
            if options["username"] is None and (kind == "nx" or after.secret):
                raise InputError("give the user name")
        with about("password"):
            if kind == "nx" and not after.secret:
                raise InputError("give the password")
            # Otherwise one could learn a stored password by having it sent to a server of one's own.
            if after.secret and secret is None and url.host != httpx.URL(before.url).host:
                raise InputError("give it again, because the host has changed")
    return replace(after, name=after.name or url.host)
