"""Folders of pictures, with COCO boxes or without any of the objects."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, cast

import cv2
import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from watchline.kernels.boxes import Boxes
from watchline.vision.errors import InputError
from watchline.vision.frame import Pixels

LABELS = "boxes.json"
PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}

_Length = Annotated[FiniteFloat, Field(ge=0, lt=1e6)]
_Place = Annotated[FiniteFloat, Field(gt=-1e5, lt=1e5)]


class _Image(BaseModel):
    id: int | str
    file_name: str


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str = 1
    bbox: tuple[_Place, _Place, _Length, _Length]
    iscrowd: bool = False


class _Category(BaseModel):
    id: int | str
    name: str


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

    def luma(self) -> Pixels:
        content = np.fromfile(self.path, np.uint8)
        picture = cv2.imdecode(content, cv2.IMREAD_GRAYSCALE) if content.size else None
        if picture is None:
            raise InputError(f"{self.path} is not a picture that can be read")
        return cast(Pixels, picture)


@dataclass(frozen=True)
class Dataset:
    photos: list[Photo]
    classes: list[str]
    """The names of the categories that have boxes."""
    labelled: bool


def read_dataset(path: Path, label: str | None = None) -> Dataset:
    """Read a folder with `boxes.json`, a folder of pictures, or one picture.

    Where `label` names one of the categories only its boxes count; otherwise all do, as one class.
    """
    return _read_coco(path, label) if (path / LABELS).is_file() else read_pictures(path)


def read_pictures(path: Path) -> Dataset:
    """One picture, or all in a folder and below it, without labels."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    files = [path] if path.is_file() else sorted(filter(_is_picture, path.rglob("*")))
    if not files:
        raise InputError(f"{path} holds neither {LABELS} nor pictures")
    none = _boxes([])
    return Dataset([Photo(file, number, none, none) for number, file in enumerate(files, start=1)], [], labelled=False)


def _is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".")


def _read_coco(folder: Path, label: str | None) -> Dataset:
    file = folder / LABELS
    try:
        coco = _Coco.model_validate_json(file.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{file}: {'.'.join(map(str, first['loc'])) or 'COCO labels'}: {first['msg']}") from None
    used = {annotation.category_id for annotation in coco.annotations}
    names = {category.id: category.name for category in coco.categories if category.id in used}
    wanted = {key for key, name in names.items() if label and name.casefold() == label.casefold()} or used
    by_image: dict[int | str, list[_Annotation]] = {image.id: [] for image in coco.images}
    if not by_image or len(by_image) < len(coco.images):
        raise InputError(f"{file} must list images, each with an id of its own")
    for number, annotation in enumerate(coco.annotations):
        if annotation.image_id not in by_image:
            raise InputError(f"{file}: annotations.{number} is for image {annotation.image_id}, which is not listed")
        if annotation.category_id in wanted and min(annotation.bbox[2:]) > 0:
            by_image[annotation.image_id].append(annotation)
    photos = [
        Photo(
            _find_picture(folder, image.file_name),
            image.id,
            _boxes([each for each in by_image[image.id] if not each.iscrowd]),
            _boxes([each for each in by_image[image.id] if each.iscrowd]),
        )
        for image in coco.images
    ]
    return Dataset(photos, sorted(name for key, name in names.items() if key in wanted), labelled=True)


def _find_picture(folder: Path, name: str) -> Path:
    """Labelling tools name a picture from the labels' folder or from its `images` folder."""
    name = name.replace("\\", "/")
    for path in (folder / name, folder / "images" / name):
        if path.is_file():
            return path
    raise InputError(f"{folder / LABELS} lists {name}, which is not in that folder")


def _boxes(annotations: list[_Annotation]) -> Boxes:
    return np.array([annotation.bbox for annotation in annotations], np.float32).reshape(-1, 4)
