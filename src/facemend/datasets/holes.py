"""Seeded holes for a 256 px crop. Each generator returns a uint8 array in which 1 means hidden."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from facemend.face import areas, regions
from facemend.face.alignment import CROP, as_complex, as_points

HoleMaker = Callable[[Generator], np.ndarray]
Span = tuple[int, int]  # Both ends included.
FEATURES = {"eyes": ("left-eye", "right-eye"), "mouth": ("mouth",)}  # The regions of the holes that are scored.
_MUST_HIDE = ("left-eye", "right-eye", "nose", "mouth")


def _blank() -> np.ndarray:
    return np.zeros((CROP, CROP), np.uint8)


def _draw(rng: Generator, span: Span) -> int:
    return int(rng.integers(*span, endpoint=True))


def _pixels(points: np.ndarray) -> np.ndarray:
    return as_points(points).round().astype(np.int32)


def polygon(points: np.ndarray, shape: tuple[int, ...] = (CROP, CROP)) -> np.ndarray:
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [points.round().astype(np.int32)], (1,))


def hole_over(landmarks: np.ndarray, *names: str) -> np.ndarray:
    """A mask, 255 in some regions of the face with these landmarks."""
    return np.max([255 * polygon(areas.outlines(landmarks)[name]) for name in names], axis=0)


def filled_box(left: int, top: int, right: int, bottom: int) -> np.ndarray:
    hole = _blank()
    hole[top:bottom, left:right] = 1
    return hole


def central(rng: Generator) -> np.ndarray:
    """The papers' hole: the central square of half the side."""
    return filled_box(CROP // 4, CROP // 4, 3 * CROP // 4, 3 * CROP // 4)


@dataclass(frozen=True)
class LamaHoles:
    """The law of LaMa's test masks (Suvorov et al. 2022): all strokes or all boxes, over at most half the crop."""

    stroke_chance: float
    strokes: Span
    length: Span
    width: Span
    boxes: Span = (0, 0)
    side: Span = (0, 0)
    margin: int = 0

    def __call__(self, rng: Generator) -> np.ndarray:
        while True:
            hole = self._strokes(rng) if rng.random() < self.stroke_chance else self._boxes(rng)
            if np.count_nonzero(hole) <= hole.size / 2:
                return hole

    def _strokes(self, rng: Generator) -> np.ndarray:
        hole = _blank()
        for stroke in range(_draw(rng, self.strokes)):
            x, y = _draw(rng, (0, CROP - 1)), _draw(rng, (0, CROP - 1))
            for _ in range(_draw(rng, (1, 5))):
                angle = (0.01 + _draw(rng, (0, 3))) * (1 if stroke % 2 else -1)
                length, start = _draw(rng, self.length), (x, y)
                x = min(max(int(x + length * np.sin(angle)), 0), CROP)
                y = min(max(int(y + length * np.cos(angle)), 0), CROP)
                cv2.line(hole, start, (x, y), (1,), _draw(rng, self.width))
        return hole

    def _boxes(self, rng: Generator) -> np.ndarray:
        hole = _blank()
        for _ in range(_draw(rng, self.boxes)):
            width, height = _draw(rng, self.side), _draw(rng, self.side)
            x, y = (_draw(rng, (self.margin, CROP - self.margin - side)) for side in (width, height))
            hole[y : y + height, x : x + width] = 1
        return hole


thin = LamaHoles(1.0, strokes=(4, 51), length=(10, 49), width=(5, 14))
medium = LamaHoles(0.77, strokes=(4, 6), length=(10, 109), width=(5, 54), boxes=(1, 5), side=(10, 50))
thick = LamaHoles(0.77, strokes=(1, 6), length=(10, 209), width=(5, 104), boxes=(1, 3), side=(30, 150), margin=10)


def box(rng: Generator) -> np.ndarray:
    """A box near the middle of the crop."""
    centre, half = rng.normal((128, 134), 12), rng.uniform(40, 80, 2)
    return polygon(centre + half * [(-1, -1), (1, -1), (1, 1), (-1, 1)])


def _wander(rng: Generator, length: float, roughness: float) -> np.ndarray:
    """A bending path through the face, as complex points."""
    heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.08, 48).cumsum() + rng.normal(0, roughness, 48)
    path = np.exp(1j * heading).cumsum() * length / 48
    return path - path[24] + complex(*rng.normal((128, 140), 45))


def scratches(rng: Generator) -> np.ndarray:
    """Hairlines and specks, as on an old print."""
    hole = _blank()
    for _ in range(_draw(rng, (2, 12))):
        cv2.polylines(hole, [_pixels(_wander(rng, rng.uniform(40, 300), 0.2))], False, (1,), _draw(rng, (1, 5)))
    for _ in range(_draw(rng, (0, 25))):
        cv2.circle(hole, rng.integers(0, CROP, 2).tolist(), _draw(rng, (1, 6)), (1,), -1)
    return hole


def tear(rng: Generator) -> np.ndarray:
    """A ragged band across the crop."""
    path = _wander(rng, 420, 0.5)
    normal = 1j * (path[-1] - path[0]) / abs(path[-1] - path[0])
    edges = normal * rng.uniform(3, 24) * np.exp(rng.normal(0, 0.12, (2, len(path))).cumsum(axis=1) / 1.5)
    return polygon(as_points(np.r_[path + edges[0], (path - edges[1])[::-1]]))


def blob(rng: Generator) -> np.ndarray:
    """A sticker or a hand: a lumpy patch on the face."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    lumps = sum(rng.normal(0, 0.3 / k) * np.cos(k * angles + rng.uniform(0, 2 * np.pi)) for k in range(2, 8))
    return polygon(as_points(rng.uniform(18, 70) * np.exp(lumps + 1j * angles)) + rng.normal((128, 150), 30))


def face_part(rng: Generator) -> np.ndarray:
    """A loosely drawn shape over the eyes, the nose, the mouth, half the face or all of it."""
    points = as_complex(regions.outline(str(rng.choice(list(regions.BOXES))), rng.random()))
    centre = points.mean()
    turn = np.exp(complex(rng.normal(0.05, 0.12), rng.normal(0, 0.07)))
    return polygon(as_points((points - centre) * turn + centre) + rng.normal(0, 4, 2))


def most(rng: Generator) -> np.ndarray:
    """Strokes and boxes that hide 50 to 90% of the crop."""
    hole, share = _blank(), rng.uniform(0.5, 0.88)
    while hole.mean() < share:
        more = hole | (box if rng.random() < 0.3 else thick)(rng)
        if more.mean() <= 0.9:
            hole = more
    return hole


def rectangle(rng: Generator) -> np.ndarray:
    """FCENet's hole: at 128 px, sides of 48 to 80, anywhere that hides the middle of an eye, the nose or the mouth."""
    half = CROP // 2
    features = np.array([np.reshape(regions.BOXES[name], (2, 2)).mean(axis=0) / 2 for name in _MUST_HIDE])
    sides = rng.integers(48, 80, 2, endpoint=True)
    while True:
        corner = rng.integers(0, half - sides, endpoint=True)
        if ((features >= corner) & (features < corner + sides)).all(axis=1).any():
            return filled_box(*(2 * corner), *(2 * (corner + sides)))


def irregular(rng: Generator) -> np.ndarray:
    """DEGNet's Figure 7: lines, circles and ellipses within the central square."""
    hole, inside = _blank(), (CROP // 4, 3 * CROP // 4)
    for _ in range(_draw(rng, (6, 20))):
        here, there = rng.integers(*inside, (2, 2)).tolist()
        kind, width = rng.integers(3), _draw(rng, (3, 14))
        if kind == 0:
            cv2.line(hole, here, there, (1,), width)
        elif kind == 1:
            cv2.circle(hole, here, width, (1,), -1)
        else:
            angle, start, end = rng.uniform(0, (180, 180, 360)).tolist()
            cv2.ellipse(hole, here, rng.integers(8, 64, 2).tolist(), angle, start, end, (1,), width)
    return hole & central(rng)


@dataclass(frozen=True)
class Mixture:
    shares: dict[HoleMaker, float]

    def __call__(self, rng: Generator) -> np.ndarray:
        return list(self.shares)[rng.choice(len(self.shares), p=list(self.shares.values()))](rng)


_DRAWN_BY_USERS = Mixture(
    {
        box: 0.2,
        face_part: 0.18,
        thick: 0.22,
        thin: 0.22,
        medium: 0.05,
        blob: 0.03,
        tear: 0.03,
        scratches: 0.02,
        most: 0.05,
    }
)


def any_kind(rng: Generator) -> np.ndarray:
    """The training mixture. A fifth of the holes have scratches or thin strokes on top."""
    hole = _DRAWN_BY_USERS(rng)
    if rng.random() < 0.2 and hole.mean() < 0.4:
        hole |= (scratches if rng.random() < 0.5 else thin)(rng)
    return hole
