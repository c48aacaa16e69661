"""A large neural detector that labels a camera's frames once. It needs the extra `teach`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from watchline.vision.adaptation.labels import Labelled
from watchline.vision.adaptation.sampler import Shot
from watchline.vision.errors import InputError
from watchline.vision.frame import Frame, Pixels
from watchline.vision.model import check_label

SURE_SCORE = 0.8
DOUBTFUL_SCORE = 0.3
"""Between the two, a box is used as neither object nor background."""
_MIN_SIDE_PX = 8
_VEHICLES = {"vehicle", "car", "truck", "bus", "van"}


@dataclass(frozen=True)
class Network:
    names: list[str]
    detect: Callable[[Pixels], list[dict[str, Any]]]
    """From an RGB picture to what the `object-detection` pipeline of transformers gives: label, score and box."""


class Teacher:
    def __init__(self, network: Network, classes: Sequence[str] | None = None) -> None:
        """Without `classes`, it labels people and vehicles."""
        self._network = network
        known = {name.casefold() for name in network.names}
        wanted = [each.casefold() for each in classes or ("person", "vehicle")]
        self._names = {label: known & (_VEHICLES if label == "vehicle" else {label}) for label in wanted}
        lacking = [label for label, names in self._names.items() if not names]
        if lacking and (classes or len(lacking) == len(wanted)):
            raise InputError(f"the teacher does not know '{lacking[0]}'; it knows {', '.join(sorted(known - {'n/a'}))}")
        self.classes = [check_label(label) for label, names in self._names.items() if names]
        self._boxes_seen = 0

    def label(self, frame: Frame, shot: Shot) -> dict[str, Labelled]:
        """The shot's model-labelled objects, by class. `frame` is the same picture in colour."""
        found = self._network.detect(frame.to_bgr()[..., ::-1])
        corners = [[each["box"][side] for side in ("xmin", "ymin", "xmax", "ymax")] for each in found]
        boxes = np.array(corners, np.float32).reshape(-1, 4)
        boxes[:, 2:] = np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
        sure = (np.array([each["score"] for each in found]) >= SURE_SCORE) & (boxes[:, 2:].min(axis=1) >= _MIN_SIDE_PX)
        # The frames are far apart, so each box counts as an object of its own.
        numbers = np.arange(len(found)) + self._boxes_seen
        self._boxes_seen += len(found)
        labels = {}
        for label in self.classes:
            ours = np.array([each["label"].casefold() in self._names[label] for each in found], bool)
            labels[label] = Labelled(shot, boxes[ours], numbers[ours], sure[ours], boxes[:0]).in_plain_view()
        return labels


def load_network(name: str) -> Network:
    """A Hugging Face model, or a local folder with one."""
    try:
        import transformers
        from PIL import Image
    except ImportError:
        raise InputError("a teacher needs the extra 'teach': pip install '.[teach]' in Watchline's folder") from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        # Safetensors only, and none of the model's own code: loading a teacher must not run what it contains.
        options = {"use_safetensors": True}
        pipeline = transformers.pipeline("object-detection", name, trust_remote_code=False, model_kwargs=options)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"the teacher {name} cannot be loaded: {str(error).strip().splitlines()[0]}") from None
    names = [str(each) for each in pipeline.model.config.id2label.values()]
    return Network(names, lambda rgb: pipeline(Image.fromarray(rgb), threshold=DOUBTFUL_SCORE))
