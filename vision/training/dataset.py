"""Folders of pictures, with COCO boxes or without any of the objects."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, cast

import cv2
import numpy as np
from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, ValidationError

from watchline.kernels.boxes import Boxes
from watchline.vision.errors import InputError
from watchline.vision.frame import Pixels

LABELS = "boxes.json"
PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}

_Length = Annotated[FiniteFloat, Field(ge=0, lt=1e6)]
_Place = Annotated[FiniteFloat, Field(gt=-1e5, lt=1e5)]
_Key = Annotated[int | str, AfterValidator(str)]
"""Tools write the same id as 7 in one place and as "7" in another."""


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: _Length | None = None
    height: _Length | None = None


class _Annotation(BaseModel):
    image_id: _Key
    category_id: _Key = "1"
    bbox: tuple[_Place, _Place, _Length, _Length]
    iscrowd: bool = False


class _Category(BaseModel):
    id: _Key
    name: str
    supercategory: str | None = None


class _Coco(BaseModel):
    images: list[_Image]
    annotations: list[_Annotation] = []
    categories: list[_Category] = []


@dataclass(frozen=True)
class Photo:
    path: Path
    id: int | str
    boxes: Boxes
    ignored: Boxes
    """Areas that are neither object nor background."""
    size: tuple[int, int] | None = None
    """Width and height, where the labels state them."""

    def luma(self) -> Pixels:
        """Upright, as its EXIF data says."""
        content = np.fromfile(self.path, np.uint8)
        try:
            picture = cv2.imdecode(content, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH)
        except cv2.error:
            picture = None
        if picture is None:
            raise InputError(f"{self.path} is not a picture that can be read")
        height, width = picture.shape
        if self.size not in (None, (width, height)):
            cause = "turned" if self.size == (height, width) else "resized"
            stated = "x".join(map(str, self.size or ()))
            raise InputError(f"{self.path} is {width}x{height} upright, but labelled as {stated}: was it {cause}?")
        if picture.dtype != np.uint8:
            # Thermal and 12-bit cameras use a small part of their files' range.
            picture = cv2.normalize(picture, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        return cast(Pixels, picture)


@dataclass(frozen=True)
class Dataset:
    photos: list[Photo]
    classes: list[str]
    """The names of the categories that have boxes."""
    labels: Path | None
    """The COCO file, if there is one."""

    @property
    def objects(self) -> int:
        return sum(len(photo.boxes) for photo in self.photos)

    @property
    def files(self) -> list[Path | None]:
        return [self.labels, *(photo.path for photo in self.photos)]


def read_dataset(path: Path, label: str | None = None) -> Dataset:
    """Read a COCO file, a folder with `boxes.json`, a folder of pictures, or one picture.

    Where `label` names a category or a supercategory only its boxes count; otherwise all do, as one class.
    """
    file = path if path.suffix.lower() == ".json" else path / LABELS
    return _read_coco(file, label) if file.is_file() else read_pictures(path)


def read_pictures(path: Path) -> Dataset:
    """One picture, or all in a folder and below it, without labels."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    files = [path] if path.is_file() else sorted(filter(_is_picture, path.rglob("*")))
    if not files:
        raise InputError(f"{path} holds neither {LABELS} nor pictures")
    none = _boxes([])
    return Dataset([Photo(file, number, none, none) for number, file in enumerate(files, start=1)], [], labels=None)


def _is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".")


def _read_coco(file: Path, label: str | None) -> Dataset:
    try:
        coco = _Coco.model_validate_json(file.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{file}: {'.'.join(map(str, first['loc'])) or 'COCO labels'}: {first['msg']}") from None
    if coco.annotations and max(max(annotation.bbox) for annotation in coco.annotations) <= 1:
        raise InputError(f"{file}: every box lies between 0 and 1: give pixels, not shares of the picture")
    wanted = _wanted_categories(coco, label)
    by_image: dict[int | str, list[_Annotation]] = {str(image.id): [] for image in coco.images}
    if not by_image or len(by_image) < len(coco.images):
        raise InputError(f"{file} must list images, each with an id of its own")
    for number, annotation in enumerate(coco.annotations):
        if annotation.image_id not in by_image:
            raise InputError(f"{file}: annotations.{number} is for image {annotation.image_id}, which is not listed")
        if annotation.category_id in wanted and min(annotation.bbox[2:]) > 0:
            by_image[annotation.image_id].append(annotation)
    photos = [
        Photo(
            _find_picture(file, image.file_name),
            image.id,
            _boxes([each for each in by_image[str(image.id)] if not each.iscrowd]),
            _boxes([each for each in by_image[str(image.id)] if each.iscrowd]),
            (round(image.width), round(image.height)) if image.width and image.height else None,
        )
        for image in coco.images
    ]
    return Dataset(photos, sorted({category.name for category in coco.categories if category.id in wanted}), file)


def _wanted_categories(coco: _Coco, label: str | None) -> set[int | str]:
    """The ids of those that have boxes and count."""
    used = {annotation.category_id for annotation in coco.annotations}
    named = {
        category.id
        for category in coco.categories
        if label and label.casefold() in (category.name.casefold(), (category.supercategory or "").casefold())
    }
    return used & named if named else used


def _find_picture(labels: Path, name: str) -> Path:
    """Labelling tools name a picture from the labels' folder or from its `images` folder."""
    name = name.replace("\\", "/")
    for path in (labels.parent / name, labels.parent / "images" / name):
        if path.is_file():
            return path
    raise InputError(f"{labels} lists {name}, which is not in that folder")


def _boxes(annotations: list[_Annotation]) -> Boxes:
    return np.array([annotation.bbox for annotation in annotations], np.float32).reshape(-1, 4)
