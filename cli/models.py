"""`watchline train`, `evaluate` and `detect`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from watchline.cli.status import status_line
from watchline.vision.errors import InputError

ModelName = Annotated[str, Argument(metavar="MODEL", help="A model file, or a shipped name such as person.")]
MinHeight = Annotated[
    int | None, Option(min=8, help="Look for objects from this height up. Unset, from the model's smallest.")
]

train = Typer(no_args_is_help=True, help="Train a model on labelled pictures.")


@train.command()
def detector(
    data: Annotated[
        list[Path], Argument(help="Folders with a COCO boxes.json, and folders of pictures without the object.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="Write the model here.")],
    label: Annotated[
        str | None, Option(help="The class. If it names a category, only those boxes count; otherwise all do.")
    ] = None,
    background: Annotated[
        list[Path] | None, Option(help="More pictures without the object, whatever their labels say. Repeatable.")
    ] = None,
) -> None:
    """Train a detector for one class."""
    from watchline.vision.training.dataset import LABELS, read_dataset, read_pictures
    from watchline.vision.training.photos import train_on_photos
    from watchline.workers.offline.staging import Staging

    datasets = [read_dataset(path, label) for path in data] + [read_pictures(path) for path in background or ()]
    names = [dataset.classes[0] for dataset in datasets if len(dataset.classes) == 1]
    with Staging(path / LABELS for path in data) as staging, status_line() as report:
        draft = staging.draft(output)
        model = train_on_photos(datasets, label or (names[0] if names else "object"), report)
        draft.write_bytes(model.to_bytes())
    photos = [photo for dataset in datasets for photo in dataset.photos]
    categories = ", ".join(sorted({name for dataset in datasets for name in dataset.classes})) or "no category"
    boxes = sum(len(photo.boxes) for photo in photos)
    print(f"Trained '{model.label}' on {boxes:,} boxes ({categories}) in {len(photos):,} pictures: {output}")


def evaluate(
    name: ModelName,
    data: Annotated[Path, Argument(help="A folder with a COCO boxes.json.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    min_height_px: MinHeight = None,
) -> None:
    """Score a model on labelled pictures."""
    from watchline.vision.model import Model
    from watchline.vision.training.dataset import LABELS, read_dataset
    from watchline.vision.training.evaluation import detect_in_photos, score_detections

    model = Model.load(name)
    photos = read_dataset(data, model.label).photos
    if not (objects := sum(len(photo.boxes) for photo in photos)):
        raise InputError(f"{data} has no {LABELS} with boxes to score against")
    with status_line() as report:
        curve = score_detections(photos, detect_in_photos(model, photos, min_height_px, report))
    scores = {"ap50": curve.average_precision, "f1": curve.f1.max(initial=0), "recall": curve.recall.max(initial=0)}
    if as_json:
        counts = {"pictures": len(photos), "objects": objects}
        print(json.dumps({key: round(float(value), 4) for key, value in scores.items()} | counts))
        return
    print(f"{model.label}: {objects:,} objects in {len(photos):,} pictures")
    print(f"AP50 {scores['ap50']:.3f}, best F1 {scores['f1']:.3f}, highest recall {scores['recall']:.3f}")


def detect(
    name: ModelName,
    data: Annotated[Path, Argument(help="A picture, a folder of pictures, or a folder with a COCO boxes.json.")],
    output: Annotated[Path, Option("--output", "-o", help="Write COCO results here.")],
    min_height_px: MinHeight = None,
) -> None:
    """Find objects in still pictures."""
    from watchline.vision.model import Model
    from watchline.vision.training.dataset import LABELS, read_dataset
    from watchline.vision.training.evaluation import coco_results, detect_in_photos
    from watchline.workers.offline.staging import Staging

    model, photos = Model.load(name), read_dataset(data).photos
    with Staging([Path(name), data, data / LABELS]) as staging, status_line() as report:
        draft = staging.draft(output)
        results = coco_results(photos, detect_in_photos(model, photos, min_height_px, report))
        draft.write_text(json.dumps(results))
    likely = sum(result["score"] >= 0.5 for result in results)
    print(f"{len(results):,} detections in {len(photos):,} pictures, {likely:,} with a score of 0.5 or more: {output}")
