"""The 68 iBUG landmarks: x, y in pixels, with pixel centres at integers. Left is the image's left."""

import numpy as np

COUNT = 68
LEFT_EYE = slice(36, 42)
RIGHT_EYE = slice(42, 48)
OUTER_EYE_CORNERS = (36, 45)
PARTS = {"shape": [slice(0, 17)], "nose": [slice(27, 36)], "eyes": [LEFT_EYE, RIGHT_EYE], "mouth": [slice(48, 68)]}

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
