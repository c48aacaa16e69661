"""An event before it is stored. Apart from the tables, so that a worker need not load SQLAlchemy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Occurrence:
    type: str
    time: float
    alarm: bool
    priority: str | None = None
    rule: int | None = None
    rule_version: int | None = None
    track: int | None = None
    label: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    snapshot: int | None = None
    clip: int | None = None
    """With the camera, these two times in ms name the files."""
