"""A face's shape in its aligned crop, and changes to it."""

from dataclasses import dataclass

import cv2
import numpy as np

from facemend.face import warps
from facemend.face.alignment import CROP
from facemend.face.landmarks import MIRRORED, OPENINGS, PARTS

MOST_BORROWED = 12  # Crop pixels by which a donor may move a landmark.
_SUBPIXELS = 4


@dataclass(frozen=True)
class Shape:
    landmarks: np.ndarray  # 68 x 2, in the crop's pixels
    parsing: np.ndarray  # 256 x 256, uint8

    def moved_to(self, landmarks: np.ndarray) -> "Shape":
        """The landmarks in new places, and the parsing carried along."""
        box, field = warps.displacement(self.landmarks, landmarks)
        parsing = self.parsing.copy()
        if box.area:
            sources = field + warps.pixel_grid(*box.size) + np.array(box[:2], np.float32)
            parsing[box.slices] = warps.read_at(self.parsing, sources, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)
        for label, area in opened(self.landmarks, landmarks).items():
            parsing[area] = label
        return Shape(landmarks, parsing)


def opened(before: np.ndarray, after: np.ndarray) -> dict[int, np.ndarray]:
    """By class, each eye or mouth that opens so far that its own pixels cannot be stretched to fill it."""
    areas = {}
    for label, (upper, lower) in OPENINGS.items():
        was, now = ((points[lower] - points[upper])[1:-1, 1].mean() for points in (before, after))
        if now > 1.5 * was + 1.5:
            outline = np.vstack([warps.curve(upper, 4), warps.curve(lower[::-1], 4)]) @ after
            corners = (outline * 2**_SUBPIXELS).round().astype(np.int32)
            areas[label] = cv2.fillPoly(np.zeros((CROP, CROP), np.uint8), [corners], (1,), shift=_SUBPIXELS) > 0
    return areas


def with_part_of(landmarks: np.ndarray, donor: np.ndarray, part: str) -> np.ndarray:
    """A donor's part in the place of a face's own. Both sets of landmarks are in their aligned crops.

    Both sides change alike, since most of what is lopsided in a photo is only the turn of the head.
    """
    landmarks, gaps = landmarks.copy(), donor - landmarks
    gaps = (gaps + gaps[MIRRORED] * (-1, 1)) / 2
    for group in PARTS[part]:
        moves = gaps[group] - gaps[group].mean(axis=0)
        landmarks[group] += moves * min(1, MOST_BORROWED / max(np.hypot(*moves.T).max(), 1e-6))
    return landmarks
