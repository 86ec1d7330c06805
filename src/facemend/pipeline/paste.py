"""Paste: a fill goes back into the photo at full resolution, inside the hole only."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from facemend.face.alignment import CROP, Frame
from facemend.models.classical import telea
from facemend.pictures.boxes import Box
from facemend.pipeline import matching
from facemend.pipeline.canvas import Canvas, chain, shift, warp
from facemend.pipeline.search import covered_by

EDGE = 4  # Crop pixels. The painter cannot see what adjoins its crop, so the classical fill bridges this much.
RIM = 6  # Crop pixels around a hole, from which tone and grain are taken.
CLASSICAL_DEPTH = 12  # A hole is reduced until no pixel is deeper in it than this, which keeps Telea quick and smooth.
CLASSICAL_TILE = 256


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


def paste(canvas: Canvas, image: np.ndarray, matrix: np.ndarray, box: Box, where: np.ndarray, seed: int) -> None:
    """Fill `where` in a box from `image`, whose pixels `matrix` maps to the photo's."""
    scale = math.hypot(*matrix[:, 0])
    if scale < 0.8:
        image = cv2.GaussianBlur(image, (0, 0), 0.3 / scale)
    to_image = chain(shift(box.left, box.top), cv2.invertAffineTransform(matrix))
    fill = warp(image, to_image, box.size, cv2.BORDER_REPLICATE)
    if scale > 1.1:
        # The photo has finer detail than the fill, and what the fill lacks beside the hole shows what that is like.
        around = canvas.view(box).crop()
        in_image = cv2.warpAffine(np.ones(image.shape[:2], np.uint8), to_image, box.size, flags=cv2.WARP_INVERSE_MAP)
        side = 2 * round(RIM * scale) + 1
        rim = ~around.hole & (cv2.dilate(where.view(np.uint8), np.ones((side, side), np.uint8)) > 0) & (in_image > 0)
        residual = cv2.subtract(around.image, fill, np.zeros_like(fill), rim.view(np.uint8))
        fill += matching.carry_inwards(residual, rim, max(0.7, 0.4 * scale))
        fill += matching.grain_like(residual, rim, side, np.random.default_rng(seed))
    canvas.lay(box, fill, where)


def fill_classically(canvas: Canvas, seed: int) -> int:
    """Fill all that is still open, and return how many pixels that was."""
    count = 0
    for cluster in _clusters(canvas):
        reduction = max(1, _depth(canvas, cluster) / CLASSICAL_DEPTH)
        # A long tear is filled piece by piece, so that its bounding box is never held in floating point.
        for tile in cluster.tiles(round(CLASSICAL_TILE * reduction)):
            if not (part := canvas.open_box(tile)).area:
                continue
            box = part.grown(CLASSICAL_DEPTH * reduction).cut_to(canvas.bounds)
            where = np.zeros(box.size[::-1], bool)
            where[part.seen_from(box).slices] = canvas.open[part.slices] > 0
            count += int(np.count_nonzero(where))
            view = canvas.view(box, reduction)
            crop = view.crop()
            paste(canvas, matching.keep_monochrome(telea(crop), crop), view.matrix, box, where, seed)
    return count


def _clusters(canvas: Canvas) -> list[Box]:
    """Boxes around the open parts, the smallest first, so that each is filled at a scale of its own."""
    area = canvas.open_box()
    if not area.area:
        return []
    outlines, _ = cv2.findContours(
        canvas.open[area.slices], cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=area[:2]
    )
    return sorted((Box.around(outline[:, 0]) for outline in outlines), key=lambda box: box.area)


def _depth(canvas: Canvas, box: Box) -> float:
    """Roughly how far from a known pixel the open pixels of a box can be."""
    stride = 1 + max(box.size) // 512
    part = canvas.open[box.grown(stride).cut_to(canvas.bounds).slices][::stride, ::stride]
    return min(stride * float(cv2.distanceTransform(part, cv2.DIST_C, 3).max()), max(box.size))
