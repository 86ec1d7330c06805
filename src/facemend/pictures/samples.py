"""Statistics of a picture, from a few thousand of its pixels."""

import math

import numpy as np

SAMPLES = 3000


def sample(picture: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The pixels `where` (bool) among about `SAMPLES` that are spread evenly over the picture."""
    step = max(1, math.isqrt(where.size // SAMPLES))
    return picture[::step, ::step][where[::step, ::step]]


def median_size(values: np.ndarray) -> float:
    """0 of none. NumPy's own median imports its masked arrays, which takes as long as painting a face."""
    return float(np.sort(np.abs(values), axis=None)[values.size // 2]) if values.size else 0
