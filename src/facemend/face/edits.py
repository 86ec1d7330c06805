"""A face's shape in its aligned crop, and changes to it."""

from dataclasses import dataclass

import cv2
import numpy as np

from facemend.face.alignment import CROP, as_complex, as_points
from facemend.face.landmarks import PARTS
from facemend.face.parsing import MOUTH_CLASSES

_GRID = 64  # The flow between landmarks is smooth enough to be worked out at this size.


@dataclass(frozen=True)
class Shape:
    landmarks: np.ndarray  # 68 x 2, in the crop's pixels
    parsing: np.ndarray  # 256 x 256, uint8

    def moved_to(self, landmarks: np.ndarray) -> "Shape":
        """The landmarks in new places, and the parsing carried along by a spline that holds the crop's edge still."""
        edge = CROP * np.array([0, 0.5, 1, 0.5j, 1 + 0.5j, 1j, 0.5 + 1j, 1 + 1j])
        after, before = (np.r_[as_complex(points), edge] for points in (landmarks, self.landmarks))
        # A little slack lets points that coincide, as the lips' do in a closed mouth, go different ways.
        weights = np.linalg.solve(np.abs(after[:, None] - after) - 0.1 * np.eye(len(after)), before - after)
        steps = (np.arange(_GRID) + 0.5) * CROP / _GRID - 0.5
        flow = as_points(np.abs((steps + 1j * steps[:, None])[..., None] - after) @ weights).astype(np.float32)
        sources = cv2.resize(flow, (CROP, CROP)) + np.dstack(np.meshgrid(*[np.arange(CROP, dtype=np.float32)] * 2))
        parsing = cv2.remap(
            self.parsing, sources[..., 0], sources[..., 1], cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
        )
        return Shape(landmarks, parsing)

    def scaled(self, part: str, across: float, down: float) -> "Shape":
        landmarks = self.landmarks.copy()
        for group in PARTS[part]:
            centre = landmarks[group].mean(axis=0)
            landmarks[group] = centre + (landmarks[group] - centre) * (across, down)
        return self.moved_to(landmarks)

    def with_part_of(self, donor: "Shape", part: str) -> "Shape":
        """The donor's part in the place of this face's own."""
        landmarks = self.landmarks.copy()
        for group in PARTS[part]:
            landmarks[group] = donor.landmarks[group] + (self.landmarks[group] - donor.landmarks[group]).mean(axis=0)
        ours = self.moved_to(landmarks).parsing
        if part == "mouth":
            # No warp opens a closed mouth, so the donor's lips and what is between them are pasted.
            theirs = donor.moved_to(landmarks).parsing
            ours = np.where(np.isin(ours, MOUTH_CLASSES) | np.isin(theirs, MOUTH_CLASSES), theirs, ours)
        return Shape(landmarks, ours)
