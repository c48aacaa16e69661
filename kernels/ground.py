"""From places in the picture to metres on flat ground."""

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import _ground

GROUND = np.dtype(
    [
        ("since", np.int64),  # ms; of several, each holds from this time on
        ("aspect", np.float64),  # the picture's width over its height
        # The rest works on places measured from the picture's middle, in picture heights.
        ("distortion", np.float64),  # a place at radius r belongs at r / (1 + distortion * r²)
        ("to_ground", np.float64, (3, 3)),  # a homography whose last output is positive below the horizon
        ("up", np.float64, 3),  # what one metre of height adds to the output of its inverse
    ]
)

Grounds = NDArray[np.void]


def measure(ground: Grounds, feet: NDArray[np.float64]) -> NDArray[np.float64]:
    """Turns rows of x, y and height as shares of the picture into x, y and height in metres; NaN above the horizon."""
    if ground.dtype != GROUND or ground.shape != (1,) or feet.ndim != 2 or feet.shape[1] != 3:
        raise ValueError("expected one ground and rows of three values")
    out = np.empty(feet.shape)
    _ground.measure(ground, np.ascontiguousarray(feet, np.float64), out)
    return out
