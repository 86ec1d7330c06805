"""Paste: a fill goes back into the photo at full resolution, inside the hole only."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from facemend.face.alignment import CROP, Frame
from facemend.models.interface import Crop, Painting
from facemend.models.mend import Detailer
from facemend.models.shapes import DETAIL_SCALES
from facemend.pictures.boxes import Box
from facemend.pipeline import matching
from facemend.pipeline.canvas import Canvas, chain, shift, warp
from facemend.pipeline.reference import Overlay
from facemend.pipeline.search import covered_by

EDGE = 4  # Crop pixels. The painter cannot see what adjoins its crop, so the classical fill bridges this much.
RIM = 6  # Crop pixels around a hole, from which tone and grain are taken.
LEAST_ENLARGEMENT = 1.1  # Below this a fill lacks no detail.


def claim(canvas: Canvas, frame: Frame, rivals: Sequence[Frame]) -> tuple[Box, np.ndarray]:
    """The open pixels that a face is to fill: those in its crop, unless one of `rivals` has them nearer its centre."""
    scale = frame.side / CROP
    box = canvas.open_box(Box.around(frame.corners()))
    if not box.area:
        return box, np.zeros((0, 0), bool)
    box = box.grown(RIM * max(scale, 1)).cut_to(canvas.bounds)
    where = _trusted(frame, box) & (canvas.open[box.slices] > 0)
    for rival in rivals:
        rows, columns = np.nonzero(where & _trusted(rival, box))
        points = columns + box.left + 1j * (rows + box.top)
        where[rows, columns] = frame.distance(points) <= rival.distance(points)
    return box, where


def _trusted(frame: Frame, box: Box) -> np.ndarray:
    side = 2 * round(EDGE * frame.side / CROP) + 1
    return cv2.erode(covered_by(frame, box).view(np.uint8), np.ones((side, side), np.uint8)).view(bool)


def paste_painting(
    canvas: Canvas,
    crop: Crop,
    painting: Painting,
    frame: Frame,
    box: Box,
    where: np.ndarray,
    seed: int,
    detailer: Detailer | None,
    overlay: Overlay | None = None,
) -> None:
    """Fill `where` in a box from the painting of a crop."""
    matrix, scale = frame.matrix(len(painting.image)), frame.side / len(painting.image)
    detail = None
    if detailer and scale > LEAST_ENLARGEMENT:
        view = canvas.view(box, math.ceil(scale / DETAIL_SCALES[1]))
        around = view.crop()
        detail = detailer(
            _enlarged(painting.image, matrix, view.matrix, around), around, scale / view.matrix[0, 0], seed
        )
        detail = cv2.resize(detail, box.size, interpolation=cv2.INTER_CUBIC)
    fill = resampled(canvas, painting.image, matrix, box, where, seed, detail)
    if overlay and painting.borrowed is not None and scale > 0.8:
        # A reference of lower resolution than the photo has less detail to give than was just drawn.
        share = cv2.resize(painting.borrowed, (CROP, CROP)) * overlay.guide.layers[..., 3]
        share *= min(1, overlay.reference.face.frame.side / frame.side)
        to_crop = chain(shift(box.left, box.top), cv2.invertAffineTransform(frame.matrix()))
        plain, share = (warp(each, to_crop, box.size, cv2.BORDER_REPLICATE) for each in (painting.image, share))
        fill += (plain + overlay.fine_detail(to_crop, box.size) - fill) * cv2.cvtColor(share, cv2.COLOR_GRAY2RGB)
    canvas.lay(box, matching.tint_of(crop)(fill), where)


def _enlarged(image: np.ndarray, matrix: np.ndarray, view: np.ndarray, around: Crop) -> np.ndarray:
    """A painting in the pixels of a view. Beyond the painting it is the photo itself."""
    to_image, size = chain(view, cv2.invertAffineTransform(matrix)), around.hole.shape[::-1]
    enlarged = warp(image, to_image, size, cv2.BORDER_REPLICATE)
    return cv2.copyTo(around.image, (~around.hole & ~_within(image, to_image, size)).view(np.uint8), enlarged)


def _within(image: np.ndarray, to_image: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_NEAREST
    return cv2.warpAffine(np.ones(image.shape[:2], np.uint8), to_image, size, flags=flags).view(bool)


def resampled(
    canvas: Canvas,
    image: np.ndarray,
    matrix: np.ndarray,
    box: Box,
    where: np.ndarray,
    seed: int,
    detail: np.ndarray | None = None,
) -> np.ndarray:
    """`image`, whose pixels `matrix` maps to the photo's, as it is to fill `where` in a box, with `detail` added."""
    scale = math.hypot(*matrix[:, 0])
    if scale < 0.8:
        image = cv2.GaussianBlur(image, (0, 0), 0.3 / scale)
    to_image = chain(shift(box.left, box.top), cv2.invertAffineTransform(matrix))
    fill = warp(image, to_image, box.size, cv2.BORDER_REPLICATE)
    if scale > LEAST_ENLARGEMENT:
        # The photo has finer detail than the fill, and what the fill lacks beside the hole shows what that is like.
        around = canvas.view(box).crop()
        side = 2 * round(RIM * scale) + 1
        near = cv2.dilate(where.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)
        rim = ~around.hole & near & _within(image, to_image, box.size)
        residual = cv2.subtract(around.image, fill, None, rim.view(np.uint8))
        grain = matching.grain_like(residual, rim, side, np.random.default_rng(seed))
        if detail is not None:
            grain *= matching.shortfall(detail, where, residual, rim)
            fill += detail
            # The detail continues part of the residual already. Carried in twice, it would draw a line at the edge.
            residual = cv2.subtract(around.image, fill, None, rim.view(np.uint8))
        fill += matching.carry_inwards(residual, rim, max(0.7, 0.4 * scale)) + grain
    return fill
