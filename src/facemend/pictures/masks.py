"""Reading a mask, however it was drawn and saved."""

from functools import reduce

import cv2
import numpy as np

from facemend.errors import FacemendError
from facemend.pictures.boxes import Box
from facemend.pictures.decoding import Picture, decode, name_of

MOST_HIDDEN = 0.95
NEAR_BLACK = 12  # A mask that is nowhere brighter than this has nothing painted on it, unless it is of 0 and 1.
FAINT = 3  # Below this a feathered edge ends.
SOLID = 72  # Compression noise stays below this.


def read_mask(picture: Picture, size: tuple[int, int], *, grow: int = 0, invert: bool = False) -> np.ndarray:
    """The share of the fill in each pixel of a photo of `size`, as uint8. All that is not zero is the hole."""
    name = name_of(picture, "mask")
    paint = _paint(decode(picture, "mask")[0], name)
    width, height = paint.shape[::-1]
    # Either side may have been rounded when the smaller picture was made from the larger.
    if abs(width * size[1] - height * size[0]) > max(width, height, *size):
        raise FacemendError(f"{name}: is {width}x{height} but the photo is {size[0]}x{size[1]}, which is another shape")
    mask, is_hard = _cleaned(255 - paint if invert else paint)
    if (width, height) != size:
        mask = cv2.resize(mask, size, interpolation=cv2.INTER_AREA)
        mask = _from(mask, 1) if is_hard else mask
    if cv2.countNonZero(mask) > MOST_HIDDEN * mask.size:
        advice = "leave out --invert" if invert else "white means fill, so perhaps you want --invert"
        raise FacemendError(f"{name}: hides over {MOST_HIDDEN:.0%} of the photo; {advice}")
    return grown(mask, grow)


def _from(paint: np.ndarray, level: int) -> np.ndarray:
    """255 where `paint` is at least `level`, else 0."""
    return cv2.threshold(paint, level - 1, 255, cv2.THRESH_BINARY)[1]


def _paint(pixels: np.ndarray, name: str) -> np.ndarray:
    """How much paint each pixel has, with the strongest at 255."""
    if pixels.dtype != np.uint8:
        if pixels.dtype.kind not in "biuf" or not np.isfinite(pixels).all() or pixels.min() < 0:
            raise FacemendError(f"{name}: must hold numbers that are finite and not negative")
        white = next((limit for limit in (1, 255, 65535) if pixels.max() <= limit), pixels.max())
        pixels = (pixels * np.float32(255 / white) + 0.5).astype(np.uint8)
    channels = list(cv2.split(pixels))
    alpha = channels.pop() if len(channels) % 2 == 0 else None
    paint = reduce(cv2.max, channels)
    if alpha is not None and alpha.min() < alpha.max():
        # A brush layer is all paint, of whatever colour. One with both black and white is a mask in itself.
        painted = paint[alpha > alpha.max() * 0.9]
        is_drawing = (painted < 64).mean() > 0.5 and painted.max() > 192
        paint = cv2.multiply(paint, alpha, scale=1 / 255) if is_drawing else alpha
    elif alpha is not None and not alpha.any() and paint.min() == paint.max():
        paint = alpha  # A brush layer with nothing on it.
    darkest, brightest = int(paint.min()), int(paint.max())
    if brightest <= NEAR_BLACK and (darkest, brightest) != (0, 1):
        return np.zeros_like(paint)
    return paint if brightest == 255 else cv2.convertScaleAbs(paint, alpha=255 / brightest)


def _cleaned(paint: np.ndarray) -> tuple[np.ndarray, bool]:
    """The mask without compression noise, and whether its edge is hard."""
    mask = _from(paint, 128)
    part = Box.whole(paint).shrunk_to(_from(paint, FAINT)).grown(2).cut_to(Box.whole(paint)).slices
    paint, strong, square = paint[part], mask[part], np.ones((3, 3), np.uint8)
    solid = _from(paint, SOLID)
    edge = cv2.countNonZero(cv2.morphologyEx(strong, cv2.MORPH_GRADIENT, square))
    if cv2.countNonZero(solid) - cv2.countNonZero(_from(paint, 256 - SOLID)) <= 0.02 * edge:
        return mask, True
    # Faint paint counts where it is a broad ramp that leads up to real paint; ringing and specks are neither.
    ramps = cv2.morphologyEx(_from(paint, FAINT), cv2.MORPH_OPEN, square, iterations=2)
    count, labels = cv2.connectedComponents(ramps | solid)
    # Feathering puts the edge that was drawn at half strength. All within it is replaced, or a ghost would show.
    mask[part] = cv2.add(paint, paint) * (np.bincount(labels[solid > 0], minlength=count) > 0)[labels]
    return mask, False


def grown(mask: np.ndarray, pixels: int) -> np.ndarray:
    """Widen a mask in place."""
    if not 0 <= pixels <= max(mask.shape):
        raise FacemendError(f"a mask can grow by 0 to {max(mask.shape)} pixels, not {pixels}")
    whole = Box.whole(mask)
    if pixels and (area := whole.shrunk_to(mask)).area:
        part = area.grown(pixels).cut_to(whole).slices
        distance = cv2.distanceTransform(~_from(mask[part], 1), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        mask[part][distance < pixels + 0.5] = 255
    return mask
