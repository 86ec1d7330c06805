"""A smooth flow through moved landmarks, with which one face is laid over another."""

from typing import Any

import cv2
import numpy as np

from facemend.face.alignment import CROP
from facemend.face.warps import pixel_grid

GRID = 32  # The flow is worked out at the centres of this many cells each way.
_SOFTNESS = 0.03  # In half-sides of the crop: landmarks nearer to each other than this are averaged.


def flow_through(points: Any, shifts: Any, steps: Any) -> Any:
    """Shepard's interpolation, for NumPy arrays and for PyTorch tensors.

    `points` and `shifts` are ... x K x 2, in half-sides of the crop from its centre, and `steps` (S) are the places of
    the grid's rows and columns. Gives ... x S² x 2.
    """
    across, down = ((steps[:, None] - points[..., None, :, axis]) ** 2 for axis in (0, 1))
    squares = down[..., :, None, :] + (across[..., None, :, :] + _SOFTNESS**2)
    weights = (1 / (squares * squares)).reshape(*points.shape[:-2], -1, points.shape[-2])
    return weights @ shifts / weights.sum(-1)[..., None]


_STEPS = ((np.arange(GRID) + 0.5) * 2 / GRID - 1).astype(np.float32)
_PIXELS = pixel_grid(CROP, CROP)


def sources(own: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each pixel of a crop, where to read another so that its `own` landmarks lie at the `wanted` ones."""
    points = ((wanted + 0.5) * 2 / CROP - 1).astype(np.float32)
    shifts = flow_through(points, (own - wanted).astype(np.float32), _STEPS).reshape(GRID, GRID, 2)
    return cv2.resize(shifts, (CROP, CROP)) + _PIXELS
