"""Text inside XML."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from xml.sax.saxutils import escape

from watchline.server.event_view import view
from watchline.store.events import Event

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A parser would turn these three into spaces in an attribute.
_ENTITIES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}


@lru_cache(maxsize=4096)
def escaped(text: str) -> str:
    """For an element, or an attribute in double quotes."""
    return escape(_NOT_IN_XML.sub("\ufffd", text), _ENTITIES)


def _plain(value: Any) -> str:
    if isinstance(value, str):
        return escaped(value)
    if isinstance(value, list):
        return " ".join(map(_plain, value))
    if isinstance(value, bool):
        return "true" if value else "false"
    return escaped(json.dumps(value)) if isinstance(value, dict) else str(value)


def fields_of(event: Event) -> Iterator[tuple[str, str]]:
    """The names and escaped values of those of its fields in the API that it has. A list is its values with spaces."""
    shown = view(event).model_dump(mode="json", exclude_none=True, exclude={"cursor", "time"})
    return ((name, _plain(value)) for name, value in shown.items())
