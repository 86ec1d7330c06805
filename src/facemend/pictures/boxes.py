"""Rectangles of whole pixels."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np


class Box(NamedTuple):
    """`right` and `bottom` are the first column and row beyond it."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def whole(cls, array: np.ndarray) -> "Box":
        return cls(0, 0, array.shape[1], array.shape[0])

    @classmethod
    def around(cls, points: np.ndarray) -> "Box":
        (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
        return cls(math.floor(left), math.floor(top), math.ceil(right) + 1, math.ceil(bottom) + 1)

    @property
    def size(self) -> tuple[int, int]:
        return max(self.right - self.left, 0), max(self.bottom - self.top, 0)

    @property
    def area(self) -> int:
        return math.prod(self.size)

    @property
    def slices(self) -> tuple[slice, slice]:
        width, height = self.size
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    def corners(self) -> np.ndarray:
        """4 x 2, where the centres of pixels lie at whole numbers."""
        return np.array([self[:2], self[2:], (self.left, self.bottom), (self.right, self.top)]) - 0.5

    def grown(self, margin: float) -> "Box":
        by = math.ceil(margin)
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def cut_to(self, other: "Box") -> "Box":
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def joined(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def seen_from(self, other: "Box") -> "Box":
        return Box(self.left - other.left, self.top - other.top, self.right - other.left, self.bottom - other.top)

    def shrunk_to(self, marks: np.ndarray) -> "Box":
        """The bounds of what is not zero in this part of a uint8 array."""
        x, y, width, height = cv2.boundingRect(marks[self.slices]) if self.area else (0, 0, 0, 0)
        return Box(self.left + x, self.top + y, self.left + x + width, self.top + y + height)

    def tiles(self, side: int) -> Iterator["Box"]:
        for top in range(self.top, self.bottom, side):
            for left in range(self.left, self.right, side):
                yield Box(left, top, left + side, top + side).cut_to(self)
