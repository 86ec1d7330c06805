"""The 68 iBUG landmarks: x, y in pixels, with pixel centres at integers. Left is the image's left."""

import numpy as np

COUNT = 68
LEFT_EYE = slice(36, 42)
RIGHT_EYE = slice(42, 48)
OUTER_EYE_CORNERS = (36, 45)
JAW, BROWS, NOSE, EYES, MOUTH = slice(0, 17), slice(17, 27), slice(27, 36), slice(36, 48), slice(48, 68)
PARTS = {"eyes": [LEFT_EYE, RIGHT_EYE], "nose": [NOSE], "mouth": [MOUTH], "shape": [JAW]}

# By parsing class: the upper and the lower edge of each eye and of the inner mouth, from left to right.
OPENINGS = {
    4: ([36, 37, 38, 39], [36, 41, 40, 39]),
    5: ([42, 43, 44, 45], [42, 47, 46, 45]),
    8: ([60, 61, 62, 63, 64], [60, 67, 66, 65, 64]),
}
# Lines of landmarks: the jaw, the brows, the nose's ridge and base, the lips, and the openings' edges.
OUTLINES = [
    *(list(range(*span)) for span in ((0, 17), (17, 22), (22, 27), (27, 31), (31, 36), (48, 55))),
    [48, *range(59, 53, -1)],
    *(edge for edges in OPENINGS.values() for edge in edges),
]

# The parsing class that each landmark outlines.
CLASS_OF = np.repeat([1, 2, 3, 6, 4, 5, 7, 9, 8], [17, 5, 5, 9, 6, 6, 7, 5, 8])

# The landmark that takes each one's place when the picture is mirrored.
MIRRORED = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40, 54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1
]

# Weights (5 x 68) that give both eyes' centres, the nose tip and both mouth corners.
TO_FIVE_POINTS = np.zeros((5, COUNT), np.float32)
TO_FIVE_POINTS[0, LEFT_EYE] = TO_FIVE_POINTS[1, RIGHT_EYE] = 1 / 6
TO_FIVE_POINTS[[2, 3, 4], [30, 48, 54]] = 1


def under(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The values of a square plane at the pixels nearest to some points."""
    columns, rows = points.round().clip(0, len(plane) - 1).astype(int).T
    return plane[rows, columns]


def yaw(landmarks: np.ndarray) -> float:
    """Roughly the degrees by which a face in its aligned crop is turned; positive when the nose points right."""
    offset = (landmarks[30, 0] - landmarks[[1, 15], 0].mean()) / max(landmarks[15, 0] - landmarks[1, 0], 1)
    return float(np.degrees(np.arctan(1.45 * offset)))
