"""`watchline train`, `evaluate` and `detect`."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from watchline.cli.status import print_summary, status_bar
from watchline.vision.errors import InputError

ModelName = Annotated[str, Argument(metavar="MODEL", help="A model file, or a shipped name such as person.")]
MinHeight = Annotated[
    int | None, Option(min=8, help="Look for objects from this height up. Unset, from the model's smallest.")
]

train = Typer(no_args_is_help=True, help="Train a model on labelled pictures.")


@train.command()
def detector(
    data: Annotated[
        list[Path], Argument(help="COCO files or folders with a boxes.json, and folders without the object.")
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
    from watchline.vision.training.dataset import read_dataset, read_pictures
    from watchline.vision.training.photos import train_on_photos, usable
    from watchline.workers.offline.staging import Staging

    datasets = []
    for path in data:
        dataset, note = usable(read_dataset(path, label))
        if not dataset.labels and (stray := next(path.rglob("*.json"), None)):
            # Taken as pictures without the object, labelled ones would teach the opposite.
            raise InputError(f"if {stray} holds the labels, give that file; if not, give {path} after --background")
        if note:
            print(f"Note: {note}.", file=sys.stderr)
        datasets.append(dataset)
    datasets += map(read_pictures, background or ())
    names = [dataset.classes[0] for dataset in datasets if len(dataset.classes) == 1]
    with Staging(file for dataset in datasets for file in dataset.files) as staging, status_bar() as report:
        draft = staging.draft(output)
        model = train_on_photos(datasets, label or (names[0] if names else "object"), report)
        draft.write_bytes(model.to_bytes())
    categories = ", ".join(sorted({name for dataset in datasets for name in dataset.classes})) or "no category"
    boxes, pictures = sum(each.objects for each in datasets), sum(len(each.photos) for each in datasets)
    print_summary([f"Trained '{model.label}' on {boxes:,} boxes ({categories}) in {pictures:,} pictures"], output)


def evaluate(
    name: ModelName,
    data: Annotated[Path, Argument(help="A COCO file, or a folder with one named boxes.json.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    min_height_px: MinHeight = None,
) -> None:
    """Score a model on labelled pictures."""
    from watchline.vision.model import Model
    from watchline.vision.training.dataset import LABELS, read_dataset
    from watchline.vision.training.evaluation import detect_in_photos, score_detections

    model = Model.load(name)
    dataset = read_dataset(data, model.label)
    photos, objects = dataset.photos, dataset.objects
    if not objects:
        raise InputError(f"{data} has no {LABELS} with boxes of '{model.label}' to score against")
    with status_bar() as status:
        curve = score_detections(photos, detect_in_photos(model, photos, min_height_px, partial(status, "Searching")))
    scores = {"ap50": curve.average_precision, "f1": curve.f1.max(initial=0), "recall": curve.recall.max(initial=0)}
    if as_json:
        counts = {"pictures": len(photos), "objects": objects}
        print(json.dumps({key: round(float(value), 4) for key, value in scores.items()} | counts))
        return
    categories = ", ".join(dataset.classes) or "no category"
    print(f"{model.label}: {objects:,} objects ({categories}) in {len(photos):,} pictures")
    print(f"AP50 {scores['ap50']:.3f}, best F1 {scores['f1']:.3f}, highest recall {scores['recall']:.3f}")


def detect(
    name: ModelName,
    data: Annotated[
        Path, Argument(help="A picture, a folder of pictures, a COCO file, or a folder with a boxes.json.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="Write COCO results here.")],
    min_height_px: MinHeight = None,
) -> None:
    """Find objects in still pictures."""
    from watchline.vision.model import Model
    from watchline.vision.training.dataset import read_dataset
    from watchline.vision.training.evaluation import coco_results, detect_in_photos
    from watchline.workers.offline.staging import Staging

    model, dataset = Model.load(name), read_dataset(data)
    with Staging([Path(name), *dataset.files]) as staging, status_bar() as status:
        draft = staging.draft(output)
        found = detect_in_photos(model, dataset.photos, min_height_px, partial(status, "Searching"))
        results = coco_results(dataset.photos, found, data if data.is_dir() else data.parent)
        with draft.open("a") as file:
            print(json.dumps(results), file=file)
    likely, pictures = sum(result["score"] >= 0.5 for result in results), len(dataset.photos)
    print_summary([f"{len(results):,} detections in {pictures:,} pictures, {likely:,} scored 0.5 or more"], output)
