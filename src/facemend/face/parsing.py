"""The 11 parsing classes, in LaPa's order. Left is the image's left."""

from typing import Any

import cv2
import numpy as np

CLASSES = (
    "background",
    "skin",
    "left brow",
    "right brow",
    "left eye",
    "right eye",
    "nose",
    "upper lip",
    "inner mouth",
    "lower lip",
    "hair",
)
SKIN, INNER_MOUTH, HAIR = map(CLASSES.index, ("skin", "inner mouth", "hair"))
MOUTH_CLASSES = (7, 8, 9)
OUTSIDE = 255  # In training data: beyond the source picture.

# The class that takes each one's place when the picture is mirrored.
MIRRORED = np.arange(256, dtype=np.uint8)
MIRRORED[2:6] = 3, 2, 5, 4

PALETTE = np.zeros((256, 3), np.uint8)
PALETTE[1 : len(CLASSES)] = [
    (240, 190, 150),
    (140, 80, 20),
    (200, 130, 0),
    (0, 110, 255),
    (0, 210, 230),
    (60, 180, 75),
    (230, 25, 75),
    (255, 255, 255),
    (240, 50, 230),
    (110, 60, 160),
]


def enlarged(labels: np.ndarray, side: int) -> np.ndarray:
    """A square parsing at a larger side, with smooth borders."""
    if side <= len(labels):
        return labels
    present = np.unique(labels)
    planes = (cv2.GaussianBlur((labels == each).view(np.uint8) * np.uint8(255), (3, 3), 0.6) for each in present)
    return present[np.argmax([cv2.resize(plane, (side, side)) for plane in planes], axis=0)]


def is_face(labels: Any) -> Any:
    """For NumPy arrays and for PyTorch tensors."""
    return (labels > 0) & (labels < HAIR)
