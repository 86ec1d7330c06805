"""Outlines of the parts of a face that people hide."""

import numpy as np

from facemend.face.alignment import CROP

# Left, top, right and bottom in an aligned crop.
BOXES = {
    "eyes": (64, 96, 192, 146),
    "left-eye": (72, 102, 122, 140),
    "right-eye": (134, 102, 184, 140),
    "nose": (102, 126, 154, 178),
    "mouth": (88, 170, 168, 216),
    "lower-face": (58, 140, 198, 242),
    "left-half": (40, 60, 128, 244),
    "right-half": (128, 60, 216, 244),
    "inner-face": (68, 92, 188, 218),
}


def outline(region: str, roundness: float = 0.0) -> np.ndarray:
    """A polygon (N x 2, crop pixels) around a region: a box at `roundness` 0, an ellipse at 1."""
    low, high = np.reshape(BOXES[region], (2, 2))
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    square = circle / np.abs(circle).max(axis=1, keepdims=True)
    return np.clip((low + high) / 2 + (high - low) / 2 * (square + roundness * (1.1 * circle - square)), 0, CROP - 1)
