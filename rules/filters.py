"""Which objects a rule takes. Each filter looks at the object as it was at that moment."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints, ValidationInfo, field_validator

from watchline.kernels.watch import Filter
from watchline.rules.words import OneOrMore, Strict, folded
from watchline.vision.errors import InputError
from watchline.vision.tracks import COLOURS

KMH = 3.6
"""Kilometres an hour in one metre a second."""

if TYPE_CHECKING:
    ColourName = str
else:
    ColourName = Literal[COLOURS[1:]]


def _colour(name: Any) -> Any:
    return "grey" if folded(name) == "gray" else folded(name)


ClassName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Classes = Annotated[tuple[ClassName, ...], Field(min_length=1, max_length=100), OneOrMore]
Colours = Annotated[
    tuple[Annotated[ColourName, BeforeValidator(_colour)], ...], Field(min_length=1, max_length=len(COLOURS)), OneOrMore
]


def labels_of(wanted: Iterable[str] | None, classes: Sequence[str]) -> set[int]:
    """The numbers, among `classes`, of the wanted ones. None wants all."""
    names = {name.lower() for name in (classes if wanted is None else wanted)}
    return {label for label, name in enumerate(classes) if name.lower() in names}


def _colour_mask(names: Sequence[str] | None) -> int:
    return sum(1 << COLOURS.index(name) for name in set(names or COLOURS))


def _limit(value: float | None, unset: float, divisor: float = 1) -> float:
    return unset if value is None else value / divisor


class Filters(Strict):
    classes: Classes | None = Field(default=None, description="Only these classes.")
    colours: Colours | None = Field(default=None, description="The upper or the lower half has one of these colours.")
    upper_colours: Colours | None = Field(default=None, description="The upper half has one of these colours.")
    lower_colours: Colours | None = Field(default=None, description="The lower half has one of these colours.")
    min_height: float | None = Field(default=None, ge=0, le=1, description="As a share of the picture's height.")
    max_height: float | None = Field(default=None, gt=0, le=1, description="As a share of the picture's height.")
    min_height_m: float | None = Field(default=None, ge=0, description="True height. Needs a calibration.")
    max_height_m: float | None = Field(default=None, gt=0, description="True height. Needs a calibration.")
    min_speed_kmh: float | None = Field(default=None, ge=0, description="Over the ground. Needs a calibration.")
    max_speed_kmh: float | None = Field(default=None, gt=0, description="Over the ground. Needs a calibration.")

    @field_validator("max_height", "max_height_m", "max_speed_kmh")
    @classmethod
    def _not_below_minimum(cls, most: float | None, info: ValidationInfo) -> float | None:
        other = str(info.field_name).replace("max_", "min_")
        if most is not None and most < (info.data.get(other) or 0):
            raise ValueError(f"the range is reversed: it is less than {other}")
        return most

    def field_in_metres(self) -> str | None:
        """The first field that needs a calibration."""
        fields = ("min_speed_kmh", "max_speed_kmh", "min_height_m", "max_height_m")
        return next((name for name in fields if getattr(self, name) is not None), None)

    def check_classes(self, tracked: Sequence[str]) -> None:
        """Refuses a class that is not tracked, for which a rule would stay silent for ever."""
        for name in self.classes or ():
            if not labels_of([name], tracked):
                raise InputError(f"classes: {name!r} is not among those tracked ({', '.join(tracked)})")

    def kernel_filter(self) -> Filter:
        return Filter(
            colours=_colour_mask(self.colours),
            upper_colours=_colour_mask(self.upper_colours),
            lower_colours=_colour_mask(self.lower_colours),
            min_height=_limit(self.min_height, 0),
            max_height=_limit(self.max_height, math.inf),
            min_metres=_limit(self.min_height_m, -math.inf),
            max_metres=_limit(self.max_height_m, math.inf),
            min_speed=_limit(self.min_speed_kmh, -math.inf, KMH),
            max_speed=_limit(self.max_speed_kmh, math.inf, KMH),
        )
