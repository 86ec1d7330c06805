"""Making a fill look like the photo around it: in tone, in grain, and in having no colour."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from facemend.models.interface import Crop
from facemend.pictures.samples import SAMPLES, median_size, sample

LEVELS = 4096
MONOCHROME = 3.5 / 255  # A print's tint strays no further than this from one curve over its greys.


def tint_of(crop: Crop) -> Callable[[np.ndarray], np.ndarray]:
    """If all that is visible of the crop is grey or of one tint, what gives a picture that tint and no other colour."""
    colours = sample(crop.image, ~crop.hole)
    greys = colours.mean(axis=1)
    if len(greys) < 50 or greys.std() < 0.03:
        return np.asarray
    tints = colours - greys[:, None]
    powers = np.vander(greys, 4)
    curve = np.linalg.lstsq(powers, tints)[0]
    if np.quantile(np.abs(powers @ curve - tints), 0.995) > MONOCHROME:
        return np.asarray
    beyond = 0.25 * np.ptp(greys)  # Teeth can be brighter than all that is visible, but the curve holds only so far.
    levels = np.linspace(0, 1, LEVELS)[:, None]
    table = levels + np.polyval(curve, levels.clip(greys.min() - beyond, greys.max() + beyond))
    # Clipping one channel alone would change the tint.
    table = (table / table.max(axis=1, keepdims=True).clip(min=1)).astype(np.float32)

    def tinted(image: np.ndarray) -> np.ndarray:
        grey = cv2.transform(image, np.full((1, 3), (LEVELS - 1) / 3))
        return table.take((grey + 0.5).astype(np.int32), axis=0, mode="clip")

    return tinted


def carry_inwards(residual: np.ndarray, known: np.ndarray, reach: float) -> np.ndarray:
    """Continue what a fill lacks at the known pixels into the hole, fading over about `reach` pixels.

    `residual` is zero outside `known`.
    """
    weight = cv2.GaussianBlur(known.astype(np.float32), (0, 0), reach)
    return cv2.GaussianBlur(residual, (0, 0), reach) / cv2.cvtColor(weight + 0.02, cv2.COLOR_GRAY2RGB)


def grain_like(residual: np.ndarray, rim: np.ndarray, reach: int, rng: np.random.Generator) -> np.ndarray | float:
    """Noise of the strength, colour and coarseness that `residual` has at the pixels `rim`.

    Within `reach` pixels of the rim the strength is that nearby, so a smooth wall does not get the grain of skin.
    """
    places = np.flatnonzero(rim[:, :-1] & rim[:, 1:])
    if len(places) < 50:
        return 0.0
    rows, columns = np.divmod(places[:: max(1, len(places) // SAMPLES)], rim.shape[1] - 1)
    here, beside = residual[rows, columns], residual[rows, columns + 1]
    # Edges and hairs are not grain.
    limit = 3.5 * median_size(here)
    if limit < 1e-4:
        return 0.0
    here, beside = here.clip(-limit, limit), beside.clip(-limit, limit)
    correlation = np.clip((here * beside).mean() / (here * here).mean(), 0.01, 0.9)
    # Two bytes make a triangular noise, far more quickly than a normal one is drawn.
    first, second = np.frombuffer(rng.bytes(2 * residual.size), np.uint8).reshape(2, *residual.shape)
    white = cv2.subtract(first, second, dtype=cv2.CV_32F)
    noise = cv2.GaussianBlur(white, (0, 0), math.sqrt(-0.25 / math.log(correlation)))
    variances, directions = np.linalg.eigh(here.T @ here / len(here))
    strength = cv2.transform(np.abs(residual).clip(max=limit), np.full((1, 3), 1 / 3 / np.abs(here).mean()))
    near, weight = (
        cv2.blur(each, (2 * reach + 1, 2 * reach + 1)) + 0.01 for each in (strength, rim.astype(np.float32))
    )
    noise = cv2.transform(noise, directions * np.sqrt(variances.clip(0)) / noise[::3, ::3].std())
    return noise * cv2.cvtColor(np.minimum(near / weight, 1), cv2.COLOR_GRAY2RGB)


def shortfall(detail: np.ndarray, where: np.ndarray, residual: np.ndarray, rim: np.ndarray) -> float:
    """How much grain, from 0 to 1, makes `detail` in the hole as rough, pixel to pixel, as `residual` on its rim."""
    drawn, real = (
        median_size(sample(each[:, 1:], part[:, 1:]) - sample(each[:, :-1], part[:, 1:]))
        for each, part in ((detail, where), (residual, rim))
    )
    return math.sqrt(max(0, 1 - (drawn / (real + 1e-6)) ** 2))
