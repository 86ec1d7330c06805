"""Training data, decoded once and held on the device.

Places are complex numbers in unit coordinates, in which a picture's edges lie at -1 and 1.
"""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from facemend.datasets import holes, tables
from facemend.datasets.tables import LARGE_SIDE, PHOTO_SIDE
from facemend.face import landmarks, parsing
from facemend.face.alignment import CROP, as_complex
from facemend.training.dice import Dice


@dataclass(frozen=True)
class Source:
    """Which data a process reads, and where it keeps it."""

    folder: Path
    device: torch.device
    rank: int = 0
    processes: int = 1


def to_unit(points: np.ndarray, side: int) -> np.ndarray:
    return ((points + (0.5 + 0.5j)) * 2 / side - (1 + 1j)).astype(np.complex64)


def to_colours(pixels: Tensor) -> Tensor:
    """0 to 255 becomes -1 to 1."""
    return (pixels * (1 / 127.5)).sub_(1)


@cache
def constant(values: tuple[float, ...], device: torch.device) -> Tensor:
    """Sent to the device once, because sending waits for it."""
    return torch.tensor(values, device=device)


def mirrored(points: Tensor) -> Tensor:
    """The landmarks (N x 68) of mirror images."""
    return -points[:, constant(tuple(landmarks.MIRRORED.tolist()), points.device)].conj()


def _stack(count: int, shape: tuple[int, ...], make: Callable[[int], np.ndarray], device: torch.device) -> Tensor:
    stack = np.empty((count, *shape), np.uint8)

    def store(index: int) -> None:
        stack[index] = make(index)

    with ThreadPoolExecutor() as pool:
        list(pool.map(store, range(count)))
    return torch.from_numpy(stack).to(device)


@dataclass(frozen=True)
class Faces:
    image: Tensor  # N x 3 x S x S, -1 to 1
    parsing: Tensor  # N x 1 x S x S, uint8
    landmarks: Tensor  # N x 68, complex

    def __getitem__(self, index: slice | Tensor) -> "Faces":
        return Faces(self.image[index], self.parsing[index], self.landmarks[index])

    def __setitem__(self, index: slice, faces: "Faces") -> None:
        self.image[index], self.parsing[index], self.landmarks[index] = faces.image, faces.parsing, faces.landmarks


class FaceBank:
    def __init__(self, source: Source, size: int = CROP, prefer: str = "") -> None:
        """If the ids of any rows begin with `prefer`, only those rows are held."""
        rows = tables.read_faces(source.folder, "train")
        rows = [row for row in rows if row.columns["id"].startswith(prefer)] or rows
        rows = rows[source.rank % len(rows) :: source.processes]

        def decode(index: int) -> np.ndarray:
            image = cv2.resize(rows[index].image(), (size, size), interpolation=cv2.INTER_AREA)
            labels = cv2.resize(rows[index].parsing(), (size, size), interpolation=cv2.INTER_NEAREST_EXACT)
            return np.dstack([image, labels]).transpose(2, 0, 1)

        device = source.device
        self._pixels = _stack(len(rows), (4, size, size), decode, device)
        points = as_complex(np.stack([row.landmarks() for row in rows]))
        self._landmarks = torch.from_numpy(to_unit(points, CROP)).to(device)
        self._facts: list[dict[str, Any]] = [
            {name: row.columns.get(name) for name in ("id", "person", "yaw", "glasses")} for row in rows
        ]
        self._mirrored_classes = torch.from_numpy(parsing.MIRRORED).to(device)

    def draw(self, count: int, dice: Dice) -> Faces:
        return self.take(dice.integers(len(self._pixels), count))

    def take(self, index: Tensor) -> Faces:
        """Every other one is mirrored."""
        pixels, points = self._pixels.index_select(0, index), self._landmarks[index]
        pixels[::2] = pixels[::2].flip(3)
        labels = pixels[:, 3:]
        labels[::2] = self._mirrored_classes.take(labels[::2].long())
        points[::2] = mirrored(points[::2])
        return Faces(to_colours(pixels[:, :3]), labels, points)

    def mean_landmarks(self) -> Tensor:
        return self._landmarks.mean(0)

    def rarities(self) -> Tensor:
        """A sampling weight for each face, which makes up for CelebA's leaning to the young, pale and frontal."""
        sample = self._pixels[:, :, ::8, ::8]
        skin = sample[:, 3] == 1
        lightness = (sample[:, :3].float().mean(1) * skin).sum((1, 2)) / skin.sum((1, 2)).clamp(min=1)
        rare = [
            bool(row["glasses"]) + (not row["id"].startswith("celebahq/")) / 2 + (abs(row["yaw"] or 0) > 25) / 4
            for row in self._facts
        ]
        return 1 + torch.tensor(rare, device=skin.device) + ((130 - lightness) / 35).clamp(0, 1.2)

    def partners(self, count: int) -> Tensor:
        """For each face, `count` others of the same person, the nearest in yaw; itself if there is none."""
        people = defaultdict(list)
        for index, row in enumerate(self._facts):
            people[row["id"] if row["person"] is None else row["person"]].append(index)
        yaws = np.array([row["yaw"] or 0 for row in self._facts])
        table = np.empty((len(yaws), count), np.int64)
        for group in map(np.array, people.values()):
            for index in group:
                others = group[group != index] if len(group) > 1 else group
                table[index] = np.resize(others[np.argsort(np.abs(yaws[others] - yaws[index]))], count)
        return torch.from_numpy(table).to(self._pixels.device)


class LargeBank:
    """Faces at high resolution, without labels."""

    def __init__(self, source: Source) -> None:
        rows = tables.read_large(source.folder)

        def decode(index: int) -> np.ndarray:
            return cv2.resize(rows[index].image(), (LARGE_SIDE,) * 2, interpolation=cv2.INTER_AREA).transpose(2, 0, 1)

        self._pixels = _stack(len(rows), (3, LARGE_SIDE, LARGE_SIDE), decode, source.device)

    def draw(self, count: int, dice: Dice) -> Tensor:
        return to_colours(self._pixels.index_select(0, dice.integers(len(self._pixels), count)))


class PhotoBank:
    """Whole photos, each in the corner of a square. Tables of faces are photos x slots; an empty slot's axis is 0."""

    def __init__(self, source: Source) -> None:
        rows = tables.read_photos(source.folder, "train")
        slots = max(1, *(len(row.faces()) for row in rows))
        centres, axes = np.zeros((2, len(rows), slots), np.complex64)
        points = np.zeros((len(rows), slots, 5), np.complex64)
        certain = np.zeros((len(rows), slots), bool)
        extents = np.zeros(len(rows), np.complex64)

        def decode(index: int) -> np.ndarray:
            image = rows[index].image()
            scale = min(1, PHOTO_SIDE / max(image.shape))
            image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            height, width = image.shape[:2]
            extents[index] = complex(width, height) * 2 / PHOTO_SIDE
            for slot, face in enumerate(rows[index].faces()):
                centres[index, slot], axes[index, slot] = face.frame.centre * scale, face.frame.axis * scale
                if face.points is not None:
                    certain[index, slot], points[index, slot] = True, as_complex(face.points) * scale
            opaque = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
            return cv2.copyMakeBorder(
                opaque, 0, PHOTO_SIDE - height, 0, PHOTO_SIDE - width, cv2.BORDER_CONSTANT
            ).transpose(2, 0, 1)

        self._pixels = _stack(len(rows), (4, PHOTO_SIDE, PHOTO_SIDE), decode, source.device)
        self.centres, self.axes, self.points, self.certain, self._extents = (
            torch.from_numpy(table).to(source.device)
            for table in (
                to_unit(centres, PHOTO_SIDE),
                axes * 2 / PHOTO_SIDE,
                to_unit(points, PHOTO_SIDE),
                certain,
                extents,
            )
        )

    def pixels(self, index: Tensor) -> Tensor:
        """N x 4 x S x S, 0 to 255. All four channels are 0 beyond the photo; the last is 255 within it."""
        return self._pixels.index_select(0, index).float()

    def draw_faces(self, count: int, dice: Dice) -> tuple[Tensor, Tensor]:
        """Photos and slots of certain faces, preferring those large enough to show detail."""
        weights = (self.axes.abs() * PHOTO_SIDE / 80).clamp(max=1).square() * self.certain
        index = dice.weighted(weights.flatten(), count)
        return index // weights.shape[1], index % weights.shape[1]

    def draw_places(self, count: int, dice: Dice) -> tuple[Tensor, Tensor]:
        """Photos and a point in each, preferring photos without faces."""
        index = dice.weighted(1 + 3.0 * (self.axes[:, 0] == 0), count)
        inside = torch.view_as_real(self._extents[index]) * dice.uniform(count, 2, low=0.15, high=0.85)
        return index, torch.view_as_complex(inside - 1)


class HoleBank:
    def __init__(self, source: Source, count: int, size: int = CROP, maker: holes.HoleMaker = holes.any_kind) -> None:
        def make(index: int) -> np.ndarray:
            hole = maker(np.random.default_rng([index, source.rank]))
            return cv2.resize(hole * 255, (size, size), interpolation=cv2.INTER_AREA)

        self._holes = _stack(count, (size, size), make, source.device)

    def draw(self, count: int, dice: Dice) -> Tensor:
        """N x 1 x S x S: the hidden share of each pixel."""
        drawn = self._holes.index_select(0, dice.integers(len(self._holes), count))[:, None].float().div_(255)
        drawn[count // 2 :] = drawn[count // 2 :].flip(3)
        return drawn
