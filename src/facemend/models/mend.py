"""The networks of `mend`, in NumPy's terms."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from facemend.face import flow, landmarks, warps
from facemend.face.alignment import CROP, Frame
from facemend.face.edits import Shape
from facemend.face.parsing import INNER_MOUTH
from facemend.models.interface import Crop, Geometry, Guidance, Guide, Painting
from facemend.models.sessions import Exported
from facemend.models.shapes import (
    DETAIL_MULTIPLE,
    DETAIL_ROUGHNESS,
    DETAIL_SCALES,
    FINDER_MULTIPLE,
    FINDER_STRIDE,
    FINDER_UNIT,
    GEOMETRY_SIZE,
)
from facemend.pictures.samples import median_size, sample

SLIVER = 36  # Pixels between the lips, at the geometry network's size.


def _planes(image: np.ndarray, hole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The networks' inputs, from colours that are multiplied by the visible share, and the hidden share."""
    planes = np.stack(cv2.split(image))
    planes *= 2
    planes -= 1 - hole
    return planes, hole[None]


@dataclass(frozen=True)
class Sighting:
    frame: Frame
    logit: float


@dataclass(frozen=True)
class Finder:
    network: Exported

    def __call__(self, image: np.ndarray, hole: np.ndarray, least_logit: float) -> list[Sighting]:
        """Faces in a picture of any size. `image` is multiplied by the visible share; `hole` is the hidden share."""
        padding = [(0, 0), *((0, -side % FINDER_MULTIPLE) for side in hole.shape)]
        (cells,) = self.network(*(np.pad(planes, padding) for planes in _planes(image, hole)))
        logits = cells[0]
        peaks = (logits >= cv2.dilate(logits, np.ones((3, 3), np.uint8))) & (logits > least_logit)
        return [self._read(cells, row, column) for row, column in np.argwhere(peaks)]

    @staticmethod
    def _read(cells: np.ndarray, row: int, column: int) -> Sighting:
        """The answer of a peak and its neighbours, each weighted by its confidence."""
        rows, columns = np.mgrid[
            max(row - 1, 0) : min(row + 2, cells.shape[1]), max(column - 1, 0) : min(column + 2, cells.shape[2])
        ]
        logit, x, y, log_side, cosine, sine = cells[:, rows, columns].astype(float)
        weights = np.exp(-2 * np.logaddexp(0, -logit))
        half_sides = FINDER_UNIT / 2 * np.exp(log_side)
        centres = (columns + 1j * rows + (0.5 + 0.5j)) * FINDER_STRIDE - (0.5 + 0.5j) + (x + 1j * y) * half_sides
        centre, half_side, direction = (
            np.average(each, weights=weights) for each in (centres, half_sides, cosine + 1j * sine)
        )
        return Sighting(
            Frame(complex(centre), complex(half_side * np.exp(1j * np.angle(direction)))), float(logit.max())
        )


@dataclass(frozen=True)
class Estimator:
    network: Exported

    def __call__(self, crop: Crop) -> Geometry:
        image, hole = (
            cv2.resize(each, (GEOMETRY_SIZE, GEOMETRY_SIZE), interpolation=cv2.INTER_AREA)
            for each in (crop.image, crop.hole.astype(np.float32))
        )
        points, logits, presence = self.network(*_planes(image, hole))
        return Geometry((points + 1) * CROP / 2 - 0.5, without_sliver(logits, hole), float(presence))


def without_sliver(logits: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Shuts a hidden mouth that is barely open. That is the network's doubt, and would be painted as a smudge."""
    hidden = hole[logits[INNER_MOUTH] == logits.max(axis=0)]
    if 0 < len(hidden) < SLIVER and hidden.mean() > 0.75:
        logits[INNER_MOUTH] = logits.min(axis=0)
    return logits


def mirror_image(crop: Crop, points: np.ndarray) -> Guide:
    """What is visible of each side of a face, laid over the other side."""
    sources = flow.sources(points[landmarks.MIRRORED] * (-1, 1) + (CROP - 1, 0), points)
    return Guide(warps.read_at(cv2.flip(crop.layers(), 1), sources))


def _without_shut_eye(guide: Guide, shape: Shape) -> Guide:
    """An eye that is to be shut beside an open one is offered nothing, or the painter would borrow the open one."""
    sizes = [np.count_nonzero(shape.parsing == label) for label in (4, 5)]
    if min(sizes) >= 0.4 * max(sizes):
        return guide
    centre = shape.landmarks[landmarks.LEFT_EYE if sizes[0] < sizes[1] else landmarks.RIGHT_EYE].mean(axis=0)
    away = np.linalg.norm(
        (warps.pixel_grid(CROP, CROP) - centre.astype(np.float32)) / np.array([16, 10], np.float32), axis=2
    )
    return Guide(guide.layers * (2 * away - 2).clip(0, 1)[..., None])


@dataclass(frozen=True)
class MendPainter:
    network: Exported
    size = CROP
    obeys_shape: ClassVar = True
    takes_guide: ClassVar = True

    def __call__(self, crop: Crop, guidance: Guidance) -> Painting:
        step, shape = CROP // GEOMETRY_SIZE, guidance.shape
        parsing = shape.parsing[::step, ::step] if shape else guidance.geometry.parsing(GEOMETRY_SIZE)
        guide = guidance.guide or mirror_image(crop, (shape or guidance.geometry).landmarks)
        if shape and not guidance.guide:
            guide = _without_shut_eye(guide, shape)
        offer = np.stack(cv2.split(guide.layers))
        offer[:3] *= 2
        offer[:3] -= offer[3]
        modes = np.array([shape is not None, guide.other, guide.same], np.float32)
        noise = np.random.default_rng(guidance.seed).random((1, CROP, CROP), np.float32)
        filled, borrowed = self.network(
            *_planes(crop.image, crop.hole.astype(np.float32)), parsing, offer, noise, modes
        )
        filled += 1
        filled *= 0.5
        return Painting(cv2.merge(list(filled.clip(0, 1, out=filled))), borrowed=borrowed[0])


@dataclass(frozen=True)
class Detailer:
    network: Exported

    def __call__(self, enlarged: np.ndarray, around: Crop, scale: float, seed: int) -> np.ndarray:
        """What to add to a painting that was enlarged `scale` times, to match the photo `around` its hole."""
        height, width = around.hole.shape
        padding = 0, -height % DETAIL_MULTIPLE, 0, -width % DETAIL_MULTIPLE, cv2.BORDER_REFLECT

        def planes(picture: np.ndarray) -> np.ndarray:
            return np.stack(cv2.split(cv2.copyMakeBorder(picture, *padding)))

        residual = cv2.subtract(around.image, enlarged, None, (~around.hole).view(np.uint8))
        hole = planes(around.hole.astype(np.float32))
        noise = np.random.default_rng(seed).random(hole.shape, np.float32)
        roughness = 2 * median_size(sample(residual, ~around.hole))
        facts = np.log([np.clip(scale, *DETAIL_SCALES), np.clip(roughness, *DETAIL_ROUGHNESS)]).astype(np.float32)
        (detail,) = self.network(planes(2 * enlarged - 1), planes(2 * residual), hole, noise, facts)
        return cv2.merge(list(detail[:, :height, :width] / 2))
