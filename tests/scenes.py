"""Pictures that the tests build from scikit-image's public-domain astronaut."""

import cv2
import numpy as np
from skimage import data

from facemend.datasets.holes import polygon
from facemend.face import regions
from facemend.face.alignment import Frame

ASTRONAUT = data.astronaut()
ASTRONAUT.flags.writeable = False
# Her eyes, nose tip and mouth corners, read off the picture.
FIVE_POINTS = np.array([[203, 101], [246, 103], [224, 127], [203, 141], [245, 143]], float)
FRAME = Frame.of_five_points(FIVE_POINTS)
HEAD = ASTRONAUT[10:230, 110:340]  # Small, for tests that fill many times.
HEAD_FRAME = Frame(FRAME.centre - (110 + 10j), FRAME.axis)


def region_mask(region, frame=FRAME, shape=ASTRONAUT.shape):
    return 255 * polygon(frame.to_photo(regions.outline(region)), shape)


HEAD_MASK = region_mask("mouth", HEAD_FRAME, HEAD.shape)


def posed(scale, degrees, size, centre=None):
    """The astronaut scaled and turned about her face, which lands at `centre`; and her frame and points there."""
    turn = scale * np.exp(1j * np.radians(degrees))
    centre = complex(*size) / 2 if centre is None else centre
    origin = centre - turn * FRAME.centre
    matrix = np.array([[turn.real, -turn.imag, origin.real], [turn.imag, turn.real, origin.imag]])
    source = cv2.GaussianBlur(ASTRONAUT, (0, 0), 0.35 / scale) if scale < 1 else ASTRONAUT
    image = cv2.warpAffine(source, matrix, size, flags=cv2.INTER_CUBIC, borderValue=(170, 165, 160))
    return image, Frame(centre, FRAME.axis * turn), FIVE_POINTS @ matrix[:, :2].T + matrix[:, 2]


def error(one, other, mask=None):
    """Mean absolute difference, within `mask` if one is given."""
    difference = np.abs(np.asarray(one, float) - np.asarray(other, float))
    return (difference if mask is None else difference[mask > 0]).mean()
