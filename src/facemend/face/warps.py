"""The warp of an edit: it takes a face's outlines to new places, and is zero a little way from those that move."""

import cv2
import numpy as np

from facemend.face.alignment import CROP
from facemend.face.landmarks import COUNT, OPENINGS, OUTLINES
from facemend.pictures.boxes import Box

REACH = 20  # Crop pixels from a moved outline within which skin follows it, besides twice the length of the move.
STILL = 0.02  # A landmark that moves less than this has not moved.
SILHOUETTE = 2  # Crop pixels by which the edge of a face may lie beyond its landmarks.
BROW = 5  # Crop pixels from a brow's landmarks, which mark its upper edge, to its lower one.
NARROWEST = 2  # Crop pixels to which an eye or a mouth closes.
_SWEEPS = 16


def curve(indices: list[int], samples: int = 16) -> np.ndarray:
    """Weights (N x 68) that give the points of a Catmull-Rom spline through some landmarks."""
    return _spline(np.eye(COUNT)[indices], samples)


def _spline(knots: np.ndarray, samples: int) -> np.ndarray:
    padded = np.vstack([2 * knots[0] - knots[1], knots, 2 * knots[-1] - knots[-2]])
    basis = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    blend = np.vander(np.arange(samples) / samples, 4, increasing=True) @ basis
    return np.vstack([*(blend @ padded[start : start + 4] for start in range(len(knots) - 1)), knots[-1]])


def _nose_wings() -> np.ndarray:
    """The landmarks mark only the base of the nose, so its wings are placed from them."""
    one = np.eye(COUNT)
    left, right = (one[base] + 0.45 * (one[base] - one[33]) + 0.3 * (one[29] - one[33]) for base in (31, 35))
    return _spline(np.vstack([left, one[31:36], right]), 16)


_SAMPLES = np.vstack([*(curve(each, 32 if len(each) > 9 else 20) for each in OUTLINES), _nose_wings()])
_BROWS = np.vstack([curve(each, 20) for each in OUTLINES[1:3]])


def displacement(before: np.ndarray, after: np.ndarray) -> tuple[Box, np.ndarray]:
    """A box of the crop, and for each of its pixels (H x W x 2) the way to where that pixel comes from."""
    after = _uncrossed(before, after)
    places = np.r_[_SAMPLES @ after, _BROWS @ after + (0, BROW)]
    shifts = np.r_[_SAMPLES, _BROWS] @ (before - after)
    moves = np.hypot(*shifts.T)
    if moves.max() < STILL:
        return Box(0, 0, 0, 0), np.zeros((0, 0, 2), np.float32)
    reach, moved = REACH + 2 * float(moves.max()), places[moves > 0.1 * moves.max()]
    box = Box.around(moved).grown(reach + 2).cut_to(Box(0, 0, CROP, CROP))
    if not box.area:
        return box, np.zeros((0, 0, 2), np.float32)
    marks = _splat(moved, np.ones((len(moved), 1)), box)[..., 0] == 0
    marks_away = cv2.distanceTransform(marks.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    inside = np.zeros_like(marks_away)
    inside[1:-1, 1:-1] = 1
    edge_away = cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_C, 3)
    fade = np.minimum((1 - marks_away / reach) / 0.75, edge_away / 6).clip(0, 1)
    field = _through(places, shifts, box)
    # Smoothing costs a move of the lids a tenth of its way, which a second pass makes up.
    reached = read_at(field, (places - box[:2]).astype(np.float32)[None], border=cv2.BORDER_REPLICATE)[0]
    field += _through(places, (shifts - reached).clip(-0.5, 0.5), box)
    return box, field * np.minimum(fade * fade * (3 - 2 * fade), _on_head(after, field, box))[..., None]


def _uncrossed(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Lids and lips that close stay a little apart. On the same pixels, their pulls would cancel."""
    after = after.astype(float)
    for upper, lower in OPENINGS.values():
        was, now = (each[lower, 1] - each[upper, 1] for each in (before, after))
        lacking = (np.minimum(was, NARROWEST) - now).clip(min=0)
        after[upper, 1] -= lacking / 2
        after[lower, 1] += lacking / 2
    return after


def _on_head(points: np.ndarray, field: np.ndarray, box: Box) -> np.ndarray:
    """1 within the jaw and above it, and 0 just beside it, so that the background keeps its lines.

    A jaw that comes forward covers what is there. One that goes back stretches it, by at most half.
    """
    outline = np.r_[curve(OUTLINES[0], 4) @ points, points[[16, 0]] + [(CROP, -CROP), (-CROP, -CROP)]]
    around = box.grown(SILHOUETTE + 1)
    beyond = cv2.fillPoly(np.ones(around.size[::-1], np.uint8), [(outline - around[:2]).round().astype(np.int32)], (0,))
    away = cv2.blur(cv2.distanceTransform(beyond, cv2.DIST_L2, cv2.DIST_MASK_5).clip(max=CROP), (5, 5))
    inner = box.seen_from(around).slices
    outwards = sum(field[..., axis] * np.gradient(away, axis=1 - axis)[inner] for axis in (0, 1))
    return (1 - (away[inner] - SILHOUETTE) / (2 + np.maximum(3 * outwards, -0.3 * outwards))).clip(0, 1)


def _through(places: np.ndarray, shifts: np.ndarray, box: Box) -> np.ndarray:
    """The smooth field over a box that has the shifts at the places."""
    return cv2.GaussianBlur(_membrane(_splat(places, np.c_[shifts, np.ones(len(shifts))], box)), (0, 0), 0.6)


def _splat(places: np.ndarray, values: np.ndarray, box: Box) -> np.ndarray:
    """The sum of the values that fall on each pixel of a box."""
    (width, height), (columns, rows) = box.size, (places - box[:2]).round().astype(int).T
    within = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    sums = [np.bincount((rows * width + columns)[within], each[within], width * height) for each in values.T]
    return np.stack(sums, 1).astype(np.float32).reshape(height, width, -1)


def _membrane(held: np.ndarray) -> np.ndarray:
    """The harmonic field through the held pixels, from coarse to fine. `held` is weighted x and y, and the weight."""
    height, width = held.shape[:2]
    x, y, weight = cv2.split(held)
    values, known = cv2.merge([x / (weight + 1e-9), y / (weight + 1e-9)]), (weight > 1e-6).view(np.uint8)
    if min(height, width) > 6:
        coarse = _membrane(cv2.resize(held, (width // 2, height // 2), interpolation=cv2.INTER_AREA))
        field = cv2.resize(coarse, (width, height))
    else:
        field = values.copy()
    for _ in range(_SWEEPS):
        field = cv2.copyTo(values, known, cv2.blur(field, (3, 3)))
    return field


def pixel_grid(width: int, height: int) -> np.ndarray:
    """H x W x 2: x and y of each pixel."""
    return cv2.merge(np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)))


def read_at(picture: np.ndarray, places: np.ndarray, kernel: int = cv2.INTER_LINEAR, border: int = 0) -> np.ndarray:
    """A picture's values at H x W x 2 places. By default it is zero beyond its edge."""
    return cv2.remap(picture, places, None, kernel, borderMode=border)
