"""Scoring the search: masked faces found, and faces imagined where there are none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from facemend.datasets import holes
from facemend.datasets.tables import PhotoRow
from facemend.face import regions
from facemend.face.alignment import Frame
from facemend.models.catalogue import Model
from facemend.pictures.photo import Photo
from facemend.pictures.reading import read_photo
from facemend.pipeline.analysis import Face
from facemend.pipeline.canvas import Canvas
from facemend.pipeline.search import find_faces

REGIONS = ("eyes", "mouth", "inner-face")
SMALLEST_FACE = 50  # Height in pixels.
MOST_TILT = 45  # Degrees.
MATCH = 0.5  # Intersection over union, as is usual for detectors.
MASKS_PER_EMPTY_PHOTO = 10
POSES_PER_PORTRAIT = 6

Trials = Iterator[tuple[str, bool]]


def _search(image: np.ndarray, hole: np.ndarray, model: Model, everywhere: bool = False) -> list[Face]:
    photo = Photo(image)
    found = find_faces(Canvas(photo, hole), model, everywhere)
    return [Face(each.frame, each.geometry.shape(), photo.size) for each in found]


def overlap(one: np.ndarray, other: np.ndarray) -> float:
    """Intersection over union of two convex polygons."""
    one, other = one.astype(np.float32), other.astype(np.float32)
    shared, _ = cv2.intersectConvexConvex(one, other)
    return shared / (cv2.contourArea(one) + cv2.contourArea(other) - shared)


def _corners(box: Sequence[float]) -> np.ndarray:
    return np.multiply(box[2:], [(0, 0), (1, 0), (1, 1), (0, 1)]) + box[:2]


def _hide_and_seek(source: str, image: np.ndarray, true: Frame, box: Sequence[float], model: Model) -> Trials:
    """A face is found if its box is right, and aligned if its crop is."""
    for region in REGIONS:
        faces = _search(image, holes.polygon(true.to_photo(regions.outline(region)), image.shape), model)
        frames = [face.frame for face in faces if abs(np.angle(face.frame.axis / true.axis, deg=True)) < MOST_TILT]
        yield (
            f"{source}: found, {region} masked",
            any(overlap(_corners(box), _corners(face.box)) >= MATCH for face in faces),
        )
        yield (
            f"{source}: aligned, all three masks",
            any(overlap(true.corners(), each.corners()) >= MATCH for each in frames),
        )


def photo_trials(photos: Iterable[PhotoRow], model: Model, seed: int) -> Trials:
    rng = np.random.default_rng(seed)
    for photo in photos:
        image, faces = photo.image(), photo.faces()
        for face in faces:
            if face.points is not None and face.box[3] >= SMALLEST_FACE:
                yield from _hide_and_seek("photos", image, face.frame, face.box, model)
        for _ in range(0 if faces else MASKS_PER_EMPTY_PHOTO):
            hole = cv2.resize(holes.any_kind(rng), image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
            yield "face-free photos: a face reported", bool(_search(image, hole, model))


def portrait_trials(files: Iterable[Path], model: Model, seed: int) -> Trials:
    """Portraits have no labels: the truth is the face found in the untouched picture, moved with it."""
    rng = np.random.default_rng(seed)
    for file in files:
        image = read_photo(file).pixels
        nothing = np.zeros(image.shape[:2], np.uint8)
        faces = _search(image, nothing, model, everywhere=True)
        yield "portraits: found untouched", bool(faces)
        for _ in range(POSES_PER_PORTRAIT if faces else 0):
            face = max(faces, key=lambda each: each.frame.side)
            scale = np.exp(rng.uniform(np.log(SMALLEST_FACE / face.box[3]), 0))
            posed, landmarks = _posed(image, face.landmarks, scale, rng.uniform(0, 360))
            box = cv2.boundingRect(landmarks.astype(np.float32))
            yield from _hide_and_seek("portraits", posed, Frame.of_landmarks(landmarks), box, model)


def _posed(image: np.ndarray, points: np.ndarray, scale: float, degrees: float) -> tuple[np.ndarray, np.ndarray]:
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    matrix = cv2.getRotationMatrix2D((small.shape[1] / 2, small.shape[0] / 2), degrees, 1)
    turned = cv2.warpAffine(small, matrix, small.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    return turned, scale * points @ matrix[:, :2].T + matrix[:, 2]


def tally(trials: Iterable[tuple[str, bool]]) -> dict[str, dict[str, float]]:
    outcomes = defaultdict(list)
    for name, outcome in trials:
        outcomes[name].append(outcome)
    return {name: {"share": float(np.mean(each)), "trials": len(each)} for name, each in sorted(outcomes.items())}
