"""What a camera may show and keep. Apart from the tables, so that a worker need not load SQLAlchemy."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from watchline.rules.shapes import Polygon

Masks = Annotated[tuple[Polygon, ...], Field(max_length=32)]


def masks_from_json(stored: Sequence[Sequence[Sequence[float]]]) -> Masks:
    return tuple(tuple((x, y) for x, y in mask) for mask in stored)


@dataclass(frozen=True, slots=True)
class KeptView:
    """What the health check remembers of a camera's view."""

    memory: bytes = field(repr=False)
    confirmations: int
    """How many of the camera's it has taken in."""
    masks: Masks
    """With which the view was seen."""


class EvidenceSettings(BaseModel):
    """What is kept of each alarm."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    snapshots: bool = True
    clips: bool = True
    before_seconds: float = Field(default=5, ge=0, le=30, description="How much a clip shows before the alarm.")
    after_seconds: float = Field(default=5, ge=0, le=60, description="And after it.")
