"""The 11 parsing classes, in LaPa's order. Left is the image's left."""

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
