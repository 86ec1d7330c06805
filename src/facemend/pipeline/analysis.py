"""Analyze: each face's landmarks and parsing in the photo's pixels, and a user's changes to them."""

import dataclasses
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from facemend.errors import FacemendError
from facemend.face import parsing as classes
from facemend.face.alignment import CROP, Frame
from facemend.face.edits import Shape
from facemend.face.landmarks import COUNT, EYES
from facemend.face.warps import STILL
from facemend.models.catalogue import Model
from facemend.pictures.boxes import Box
from facemend.pictures.decoding import Picture, name_of
from facemend.pictures.photo import Photo
from facemend.pictures.reading import read_photo
from facemend.pipeline.canvas import Canvas, chain, shift
from facemend.pipeline.locating import FaceChoice, locate

FARTHEST_MOVE = 40  # Crop pixels: about a third of the face's width.


@dataclass(frozen=True, eq=False)
class Face:
    """A face, hidden parts included."""

    frame: Frame  # Where its aligned crop lies.
    estimate: Shape = field(repr=False)  # As it was found.
    photo_size: tuple[int, int] = field(repr=False)
    changes: Shape | None = field(default=None, repr=False)  # Moved landmarks; the parsing as repainted before that.

    @cached_property
    def shape(self) -> Shape:
        """In the aligned crop, with all changes made."""
        if not self.changes:
            return self.estimate
        return Shape(self.estimate.landmarks, self.changes.parsing).moved_to(self.changes.landmarks)

    @property
    def landmarks(self) -> np.ndarray:
        """68 x 2: x and y in the photo's pixels, in iBUG order."""
        return self.frame.to_photo((self.changes or self.estimate).landmarks)

    @property
    def parsing(self) -> np.ndarray:
        """The class of each pixel of the photo (uint8); background beyond the face's crop."""
        return self.parsing_in(shift(0, 0), self.photo_size)

    def parsing_in(self, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """The parsing of a picture of `size` whose pixels the 2 x 3 `matrix` maps to the photo's."""
        side = int(np.clip(round(self.frame.side / np.hypot(*matrix[:, 0])), CROP, 4 * CROP))
        to_picture = chain(self.frame.matrix(side), cv2.invertAffineTransform(matrix))
        return cv2.warpAffine(classes.enlarged(self.shape.parsing, side), to_picture, size, flags=cv2.INTER_NEAREST)

    @property
    def box(self) -> tuple[int, int, int, int]:
        """x, y, width and height of the landmarks' bounds within the photo."""
        box = Box.around(self.landmarks).cut_to(Box(0, 0, *self.photo_size))
        return box.left, box.top, *box.size

    @property
    def has_changed_eyes(self) -> bool:
        before, after = self.estimate, self.changes or self.estimate
        repainted = np.isin(before.parsing, (4, 5)) != np.isin(after.parsing, (4, 5))
        return bool(repainted.any() or np.abs(after.landmarks - before.landmarks)[EYES].max() > STILL)

    def changed(self, landmarks: np.ndarray | None = None, parsing: np.ndarray | None = None) -> "Face":
        """This face with other landmarks or another parsing, for the argument `geometry`.

        The parsing is a repainted copy of the one that `analyze` gave; moved landmarks carry it along.
        """
        now = self.changes or self.estimate
        points = now.landmarks if landmarks is None else self._in_crop(landmarks)
        labels = now.parsing if parsing is None else self._repainted(np.asarray(parsing))
        return self.with_changes(Shape(points, labels))

    def with_changes(self, changes: Shape) -> "Face":
        """The same, in the aligned crop."""
        still = np.abs(changes.landmarks - self.estimate.landmarks).max() < STILL
        same = still and np.array_equal(changes.parsing, self.estimate.parsing)
        return dataclasses.replace(self, changes=None if same else changes)

    def _in_crop(self, landmarks: np.ndarray) -> np.ndarray:
        points = np.asarray(landmarks, float)
        if points.shape != (COUNT, 2) or not np.isfinite(points).all():
            raise FacemendError(f"landmarks must be {COUNT} pairs of finite numbers")
        points = self.frame.to_crop(points)
        moves = np.hypot(*(points - self.estimate.landmarks).T)
        if moves.max() > FARTHEST_MOVE:
            moved, most = (each * self.frame.side / CROP for each in (moves.max(), FARTHEST_MOVE))
            raise FacemendError(
                f"landmarks[{moves.argmax()}] moves {moved:.0f} px; on this face {most:.0f} is the most"
            )
        return np.where(moves[:, None] < 2 * STILL, self.estimate.landmarks, points)

    def _repainted(self, labels: np.ndarray) -> np.ndarray:
        if labels.shape != self.photo_size[::-1] or labels.dtype.kind not in "iu":
            raise FacemendError("a parsing must hold a whole number for each pixel of the photo")
        if not 0 <= labels.min() <= labels.max() < len(classes.CLASSES):
            raise FacemendError(f"a parsing's classes are 0 to {len(classes.CLASSES) - 1}")
        # Only what differs is resampled, so that a parsing that was not touched changes nothing.
        new, old = (
            cv2.warpAffine(each, self.frame.matrix(), (CROP, CROP), flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
            for each in (labels.astype(np.uint8), dataclasses.replace(self, changes=None).parsing)
        )
        return np.where(new == old, self.estimate.parsing, new)


def analyze_photo(
    photo: Photo,
    mask: np.ndarray | None,
    model: Model,
    *,
    face: FaceChoice = None,
    aligned: bool = False,
    least_share: float = 0,
) -> list[Face]:
    canvas = Canvas(photo, mask)
    faces = locate(canvas, model, face, aligned, everywhere=True, least_share=least_share)
    return [Face(each.frame, each.geometry.shape(), photo.size) for each in faces]


def main_face(photo: Photo, model: Model, name: str) -> Face:
    """The largest face of a reference or a donor."""
    faces = analyze_photo(photo, None, model, least_share=1)
    if not faces:
        raise FacemendError(f"{name}: no face was found in it")
    return faces[0]


def read_donor(picture: Picture, model: Model) -> Face:
    return main_face(read_photo(picture, "donor"), model, name_of(picture, "donor"))
