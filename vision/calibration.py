"""A camera's calibration: from the picture to metres on the ground, true heights, and the map."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator, model_validator

from watchline.kernels.ground import GROUND, Grounds, measure
from watchline.vision import ground_fit
from watchline.vision.documents import first_fault, read_document
from watchline.vision.errors import InputError
from watchline.vision.ground_fit import Floats

Share = Annotated[float, Field(ge=0, le=1)]
Metres = Annotated[float, Field(ge=-1e8, le=1e8)]
Pixels = Annotated[int, Field(ge=1, le=100_000)]
MapPlace = tuple[Annotated[float, Field(ge=-89, le=89)], Annotated[float, Field(ge=-180, le=180)]]

_EQUATOR_RADIUS_M = 6_378_137  # WGS 84
_ECCENTRICITY_SQUARED = 6.69437999014e-3


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class GroundPoint(_Strict):
    image: tuple[Share, Share] = Field(description="Where it is in the picture, as shares of width and height.")
    ground: tuple[Metres, Metres] | None = Field(default=None, description="Metres, on any two square axes.")
    map: MapPlace | None = Field(default=None, description="Latitude and longitude, in place of `ground`.")


class Mounting(_Strict):
    height_m: float = Field(gt=0, le=10_000, description="Of the lens above the ground.")
    tilt_degrees: float = Field(ge=-30, le=90, description="Down from level: 90 looks straight down.")
    field_of_view_degrees: float = Field(ge=0.5, le=170, description="From the picture's left edge to its right.")
    roll_degrees: float = Field(default=0, ge=-180, le=180, description="Clockwise, seen from behind the camera.")
    heading_degrees: float | None = Field(default=None, ge=-360, le=360, description="Clockwise from north.")
    map: MapPlace | None = Field(default=None, description="The camera's latitude and longitude.")

    @model_validator(mode="after")
    def _faces_somewhere(self) -> "Mounting":
        if self.map and self.heading_degrees is None:
            raise ValueError("with map, give heading_degrees too")
        return self


def _metres_a_degree(latitude: float) -> Floats:
    """Northwards and eastwards. Within a kilometre, taking them as constant errs by centimetres."""
    flattening = 1 - _ECCENTRICITY_SQUARED * math.sin(math.radians(latitude)) ** 2
    across = _EQUATOR_RADIUS_M / math.sqrt(flattening)
    return np.radians([across * (1 - _ECCENTRICITY_SQUARED) / flattening, across * math.cos(math.radians(latitude))])


def _wrapped(degrees: Floats) -> Floats:
    return (degrees + 180) % 360 - 180


def _fit(points: Sequence[GroundPoint], size: tuple[int, int]) -> tuple[Floats, float]:
    if all(point.ground and not point.map for point in points):
        ground = np.array([point.ground for point in points])
    elif all(point.map and not point.ground for point in points):
        places = np.array([point.map for point in points])
        ground = (_wrapped(places - places[0]) * _metres_a_degree(places[0, 0]))[:, ::-1]
    else:
        raise ValueError("give ground for every point, or map for every point")
    return ground_fit.from_points(ground, (np.array([point.image for point in points]) - 0.5) * (size[0] / size[1], 1))


class Calibration(_Strict):
    """Either `points` or `mounting`. The ground is taken to be flat."""

    size: tuple[Pixels, Pixels] = Field(description="The picture's width and height. Only their ratio matters.")
    points: tuple[GroundPoint, ...] | None = Field(default=None, min_length=4, max_length=100)
    mounting: Mounting | None = None

    @field_validator("points")
    @classmethod
    def _fit_a_camera(cls, points: tuple[GroundPoint, ...] | None, info: ValidationInfo) -> object:
        if points and "size" in info.data:
            _fit(points, info.data["size"])
        return points

    @model_validator(mode="after")
    def _has_one_source(self) -> "Calibration":
        if (self.points is None) == (self.mounting is None):
            raise ValueError("give either points or mounting")
        return self

    @property
    def origin(self) -> tuple[float, float] | None:
        """Latitude and longitude of (0, 0), where the calibration is tied to the map. Then x is east and y north."""
        return self.points[0].map if self.points else self.mounting.map if self.mounting else None

    def ground(self, since: float = 0) -> Grounds:
        """In the kernels' form."""
        aspect = self.size[0] / self.size[1]
        if mounting := self.mounting:
            angles = np.radians([mounting.tilt_degrees, mounting.roll_degrees, mounting.heading_degrees or 0])
            focal = aspect / 2 / math.tan(math.radians(mounting.field_of_view_degrees / 2))
            projection = ground_fit.from_mounting(mounting.height_m, angles[0], angles[1], angles[2], focal)
            distortion = 0.0
        else:
            projection, distortion = _fit(self.points or (), self.size)
        to_ground = np.linalg.inv(projection[:, [0, 1, 3]])
        return np.array([(round(since * 1000), aspect, distortion, to_ground, projection[:, 2])], GROUND)

    def to_ground(self, places: ArrayLike) -> Floats:
        """Rows of x and y as shares of the picture, to metres. NaN above the horizon."""
        return measure(self.ground(), np.insert(np.asarray(places, np.float64).reshape(-1, 2), 2, 0, axis=1))[:, :2]

    def heights_m(self, boxes: ArrayLike) -> Floats:
        """The true height of upright things, from rows of left, top, width and height as shares of the picture."""
        left, top, width, height = np.asarray(boxes, np.float64).reshape(-1, 4).T
        return measure(self.ground(), np.stack([left + width / 2, top + height, height], axis=1))[:, 2]

    def to_map(self, metres: Floats) -> Floats:
        """Rows from `to_ground`, to latitude and longitude."""
        if self.origin is None:
            raise InputError("the calibration has no map coordinates")
        return _wrapped(self.origin + metres[:, ::-1] / _metres_a_degree(self.origin[0]))


class History:
    """A camera's calibrations, each with the time from which it holds. The first also holds before its time."""

    def __init__(self, calibrations: Sequence[tuple[float, Calibration]] = ()) -> None:
        in_order = sorted(calibrations, key=lambda pair: pair[0])
        self._calibrations = [calibration for _, calibration in in_order]
        self.grounds: Grounds = np.concatenate([np.zeros(0, GROUND), *(one.ground(since) for since, one in in_order)])

    def __len__(self) -> int:
        return len(self._calibrations)

    def locate(self, time: float, x: float, y: float) -> dict[str, list[float]]:
        """`ground_m`, and `map` (latitude, longitude), as far as they are known for that place in the picture."""
        if not self._calibrations:
            return {}
        index = max(0, int(np.searchsorted(self.grounds["since"], round(time * 1000), "right")) - 1)
        metres = measure(self.grounds[index : index + 1], np.array([[x, y, 0.0]]))[:, :2]
        if np.isnan(metres).any():
            return {}
        found = {"ground_m": metres[0].round(2).tolist()}
        if self._calibrations[index].origin:
            found["map"] = self._calibrations[index].to_map(metres)[0].round(7).tolist()
        return found


def read_calibration(path: Path, size: tuple[int, int]) -> Calibration:
    """`size` is the video's, which serves where the file names none."""
    document = read_document(path)
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected a calibration, with points or mounting")
    try:
        return Calibration.model_validate({"size": size} | document)
    except ValidationError as error:
        raise InputError(f"{path}: {first_fault(error)}") from None
