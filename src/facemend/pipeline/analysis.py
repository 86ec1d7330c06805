"""Analyze: each face's landmarks and parsing, in the photo's pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from facemend.face.alignment import CROP, Frame
from facemend.models.catalogue import Model
from facemend.models.interface import Geometry
from facemend.pictures.boxes import Box
from facemend.pictures.photo import Photo
from facemend.pipeline.canvas import Canvas, chain, shift
from facemend.pipeline.filling import locate


@dataclass(frozen=True, eq=False)
class Face:
    """A face, hidden parts included."""

    frame: Frame  # Where its aligned crop lies.
    _geometry: Geometry = field(repr=False)
    _photo_size: tuple[int, int] = field(repr=False)

    @cached_property
    def landmarks(self) -> np.ndarray:
        """68 x 2: x and y in the photo's pixels, in iBUG order."""
        return self.frame.to_photo(self._geometry.landmarks)

    @cached_property
    def parsing(self) -> np.ndarray:
        """The class of each pixel of the photo (uint8); background beyond the face's crop."""
        return self.parsing_in(shift(0, 0), self._photo_size)

    def parsing_in(self, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """The parsing of a picture of `size` whose pixels the 2 x 3 `matrix` maps to the photo's."""
        side = int(np.clip(round(self.frame.side / np.hypot(*matrix[:, 0])), CROP, 4 * CROP))
        to_picture = chain(self.frame.matrix(side), cv2.invertAffineTransform(matrix))
        return cv2.warpAffine(self._geometry.parsing(side), to_picture, size, flags=cv2.INTER_NEAREST)

    @property
    def box(self) -> tuple[int, int, int, int]:
        """x, y, width and height of the landmarks' bounds within the photo."""
        box = Box.around(self.landmarks).cut_to(Box(0, 0, *self._photo_size))
        return box.left, box.top, *box.size


def analyze_photo(
    photo: Photo, mask: np.ndarray, model: Model, *, face: Sequence[float] | None = None, aligned: bool = False
) -> list[Face]:
    canvas = Canvas(photo, mask)
    faces = locate(canvas, model, np.ones_like(mask), face, aligned)
    return [Face(each.frame, each.geometry, photo.size) for each in faces]
