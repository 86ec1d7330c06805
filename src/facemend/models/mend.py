"""The three networks of `mend`, in NumPy's terms."""

from dataclasses import dataclass

import cv2
import numpy as np

from facemend.face.alignment import CROP, Frame
from facemend.models.interface import Crop, Geometry, Guidance, Painting
from facemend.models.sessions import Exported
from facemend.models.shapes import FINDER_MULTIPLE, FINDER_STRIDE, FINDER_UNIT, GEOMETRY_SIZE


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
        return Geometry((points + 1) * CROP / 2 - 0.5, logits, float(presence))


@dataclass(frozen=True)
class MendPainter:
    network: Exported
    size = CROP

    def __call__(self, crop: Crop, guidance: Guidance) -> Painting:
        step = CROP // GEOMETRY_SIZE
        parsing = guidance.shape.parsing[::step, ::step] if guidance.shape else guidance.geometry.parsing(GEOMETRY_SIZE)
        (filled,) = self.network(*_planes(crop.image, crop.hole.astype(np.float32)), parsing)
        return Painting(cv2.merge(list((filled.clip(-1, 1) + 1) / 2)))
