"""The classical fill: Telea's fast marching method, as OpenCV has it."""

from typing import ClassVar

import cv2
import numpy as np

from facemend.face.alignment import CROP
from facemend.models.interface import Crop, Guidance, Painting

RADIUS = 3


def telea(crop: Crop) -> np.ndarray:
    """Fill a crop of any size."""
    # OpenCV misreads the outermost pixels, so they are given a border.
    image, hole = (
        cv2.copyMakeBorder(each, 2, 2, 2, 2, cv2.BORDER_REPLICATE)
        for each in (cv2.convertScaleAbs(crop.image, alpha=255), crop.hole.view(np.uint8))
    )
    filled = cv2.inpaint(image, hole, RADIUS, cv2.INPAINT_TELEA)[2:-2, 2:-2]
    return np.where(crop.hole[..., None], filled / np.float32(255), crop.image)


class TeleaPainter:
    obeys_shape: ClassVar = False
    takes_guide: ClassVar = False
    size = CROP

    def __call__(self, crop: Crop, guidance: Guidance) -> Painting:
        return Painting(telea(crop))
