"""Where a face's aligned crop lies in a photo."""

import cmath
from dataclasses import dataclass

import numpy as np

from facemend.face.landmarks import TO_FIVE_POINTS

CROP = 256  # Side of the aligned crop, in pixels.
SETTLING = 0.15  # The `Frame.mismatch` that the networks take in their stride.

# Where the papers' looser crop of CelebA has them, at 128 px.
LOOSE_EYES_AND_MOUTH = np.array([[50.0, 65], [78, 65], [64, 95]])


def as_complex(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def as_points(numbers: np.ndarray) -> np.ndarray:
    return np.stack([numbers.real, numbers.imag], axis=-1)


@dataclass(frozen=True)
class Frame:
    """A tilted square in a photo. Points are complex numbers, x + iy."""

    centre: complex
    axis: complex  # From the centre to the middle of the crop's right edge.

    @classmethod
    def of_five_points(cls, points: np.ndarray) -> "Frame":
        """CelebA-HQ's alignment, from both eyes, the nose tip and both mouth corners."""
        left_eye, right_eye, _, left_corner, right_corner = map(complex, as_complex(points))
        eyes = (left_eye + right_eye) / 2
        across, down = right_eye - left_eye, (left_corner + right_corner) / 2 - eyes
        direction = across - 1j * down
        return cls(eyes + 0.1 * down, direction / abs(direction) * max(2 * abs(across), 1.8 * abs(down)))

    @classmethod
    def of_landmarks(cls, landmarks: np.ndarray) -> "Frame":
        return cls.of_five_points(TO_FIVE_POINTS @ landmarks)

    @classmethod
    def of_box(cls, x: float, y: float, width: float, height: float) -> "Frame":
        """A rough frame for an upright face in a box."""
        return cls(complex(x + width / 2, y + height * 0.42), complex(0.4 * (width + height)))

    @classmethod
    def upright(cls, left: float, top: float, side: float) -> "Frame":
        """The square whose first pixel is (left, top)."""
        return cls(complex(left, top) + (side - 1) / 2 * (1 + 1j), complex(side / 2))

    @property
    def side(self) -> float:
        return 2 * abs(self.axis)

    def matrix(self, size: int = CROP) -> np.ndarray:
        """The 2 x 3 map from the pixels of a `size` px crop to the photo's."""
        step = self.axis * 2 / size
        origin = self.centre - step * (size - 1) / 2 * (1 + 1j)
        return np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])

    def to_photo(self, points: np.ndarray) -> np.ndarray:
        matrix = self.matrix()
        return points @ matrix[:, :2].T + matrix[:, 2]

    def to_crop(self, points: np.ndarray) -> np.ndarray:
        return as_points((as_complex(points) - self.centre) / self.axis) * CROP / 2 + (CROP - 1) / 2

    def distance(self, points: np.ndarray | complex) -> np.ndarray:
        """From the centre to complex points, in half-sides along the crop's axes: 1 is the crop's edge."""
        unit = (points - self.centre) / self.axis
        return np.maximum(np.abs(unit.real), np.abs(unit.imag))

    def mismatch(self, other: "Frame") -> float:
        """The larger of the shift in half-sides, and the turn (radians) and change of log scale together."""
        return max(abs(other.centre - self.centre) / abs(self.axis), abs(cmath.log(other.axis / self.axis)))

    def corners(self) -> np.ndarray:
        return as_points(self.centre + self.axis * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]))

    def settled(self, width: int, height: int) -> "Frame":
        """A level frame on the photo's own pixel grid, if one is nearly the same; else this frame.

        A square that spans the photo leaves no sliver outside the crop, and one of 256 px needs no resampling.
        """
        quarter_turns = 1j ** round(cmath.phase(self.axis) / (cmath.pi / 2))
        for side in (min(width, height), CROP):
            left, top = (round(place - (side - 1) / 2) for place in (self.centre.real, self.centre.imag))
            inside = min(max(left, 0), max(width - side, 0)), min(max(top, 0), max(height - side, 0))
            for corner in (inside, (left, top)) if side == CROP else (inside,):
                level = Frame.upright(*corner, side)
                level = Frame(level.centre, level.axis * quarter_turns)
                if self.mismatch(level) < SETTLING:
                    return level
        return self
