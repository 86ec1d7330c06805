"""The regions that `fill --region` hides, drawn around a face's own landmarks."""

import cv2
import numpy as np

from facemend.face.landmarks import BROWS, LEFT_EYE, MOUTH, RIGHT_EYE

_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)


def around(points: np.ndarray, across: float, down: float) -> np.ndarray:
    """The convex hull of an ellipse about each point."""
    return cv2.convexHull((points[:, None] + _CIRCLE * (across, down)).reshape(-1, 2).astype(np.float32))[:, 0]


def outlines(landmarks: np.ndarray) -> dict[str, np.ndarray]:
    """A polygon for each region. Landmarks and polygons are in the aligned crop."""
    temples, eyes, down = landmarks[[0, 16]], landmarks[[36, 45]], np.array([0, 1])
    # Sunglasses reach from temple to temple, and from the brows to the middle of the nose.
    glasses = np.r_[
        landmarks[BROWS] + 3 * down, temples - 8 * down, temples + 4 * down, (eyes + temples) / 2 + 26 * down
    ]
    # A medical mask stands off the chin, and its straps run to the ears.
    medical = np.r_[landmarks[2:15], landmarks[6:11] + 10 * down, temples + 18 * down, landmarks[28:29] + 6 * down]
    return {
        "eyes": around(glasses, 10, 10),
        "left-eye": around(landmarks[LEFT_EYE], 10, 10),
        "right-eye": around(landmarks[RIGHT_EYE], 10, 10),
        "brows": around(landmarks[BROWS] - (0, 1), 7, 6),
        "nose": around(np.r_[landmarks[28:36], landmarks[[31, 35]] - (0, 8)], 12, 6),
        "mouth": around(landmarks[MOUTH], 11, 9),
        "lower-face": around(medical, 10, 9),
    }
