"""The options that `analyze` and `adapt` share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from typer import Option

from watchline.vision.errors import InputError

if TYPE_CHECKING:
    from watchline.vision.model import Model

Models = Annotated[
    list[str] | None, Option(help="A model file or shipped name, to use instead of the shipped ones. Repeatable.")
]
MaxSide = Annotated[int | None, Option(min=160, max=8192, help="Shrink pictures to this longer side.")]


def class_names(classes: str | None) -> tuple[str, ...] | None:
    names = None if classes is None else tuple(filter(None, map(str.strip, classes.split(","))))
    if names == ():
        raise InputError("--classes names no class")
    return names


def prepare(models: list[str] | None) -> list[Model]:
    """Set OpenCV up for analysis, and load the general models."""
    import cv2

    from watchline.vision.model import Model, shipped_models

    # On pictures this small, OpenCV's threads cost more than they save.
    cv2.setNumThreads(1)
    return [Model.load(name) for name in models] if models else shipped_models()
