"""Lets a model that was trained on photographs use the foreground mask."""

from dataclasses import replace

import numpy as np

from watchline.kernels.hog import FOREGROUND, MAX_VALUE, Template
from watchline.vision.model import Model

# What a window gains when that part of it is all foreground.
BODY_GAIN = 2.4
ENDS_GAIN = -0.8
SIDES_GAIN = -0.4
EMPTY_GAIN = -1.0


def with_silhouette(model: Model) -> Model:
    """Favour windows whose object is foreground and whose surroundings are not. A camera's own model knows better."""
    if model.template.weights[..., FOREGROUND].any():
        return model
    return replace(model, template=_add_silhouette(model.template))


def _add_silhouette(template: Template) -> Template:
    window = template.window
    # The centres of the cells' quarters, from the window's centre, in halves of the object's size.
    down = np.abs(np.arange(2 * window.rows) + 0.5 - window.rows)[:, None] / window.object_cells
    across = np.abs(np.arange(2 * window.columns) + 0.5 - window.columns) / (window.object_cells * window.aspect)
    parts = [
        (BODY_GAIN, (down < 0.95) & (across < 0.65)),
        (ENDS_GAIN, (down > 1.05) & (across < 0.8)),
        (SIDES_GAIN, (down < 0.95) & (across > 1.1)),
    ]
    gains = np.sum([gain * part / max(part.sum(), 1) for gain, part in parts], axis=0) / MAX_VALUE
    weights, biases = template.weights.copy(), template.biases.copy()
    by_cell = gains.reshape(window.rows, 2, window.columns, 2).transpose(0, 2, 1, 3)
    weights[0, ..., FOREGROUND] = by_cell.reshape(window.rows, window.columns, 4)
    biases[0] += EMPTY_GAIN
    return Template(window, weights, biases)
