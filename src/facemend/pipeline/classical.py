"""The classical fill of what no face claims."""

import cv2
import numpy as np

from facemend.models.classical import telea
from facemend.pictures.boxes import Box
from facemend.pipeline import matching, paste
from facemend.pipeline.canvas import Canvas

DEPTH = 12  # A hole is reduced until no pixel is deeper in it than this, which keeps Telea quick and smooth.
TILE = 256


def fill_the_rest(canvas: Canvas, seed: int) -> int:
    """Fill all that is still open, and return how many pixels that was."""
    count = 0
    for cluster in _clusters(canvas):
        reduction = max(1, _depth(canvas, cluster) / DEPTH)
        # A long tear is filled piece by piece, so that its bounding box is never held in floating point.
        for tile in cluster.tiles(round(TILE * reduction)):
            if not (part := canvas.open_box(tile)).area:
                continue
            box = part.grown(DEPTH * reduction).cut_to(canvas.bounds)
            where = np.zeros(box.size[::-1], bool)
            where[part.seen_from(box).slices] = canvas.open[part.slices] > 0
            count += int(np.count_nonzero(where))
            view = canvas.view(box, reduction)
            crop = view.crop()
            fill = paste.resampled(canvas, matching.tint_of(crop)(telea(crop)), view.matrix, box, where, seed)
            canvas.lay(box, fill, where)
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
