"""Scoring the search: masked faces found, and faces imagined where there are none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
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
from facemend.pipeline.canvas import Canvas
from facemend.pipeline.search import find_faces

REGIONS = ("eyes", "mouth", "inner-face")
SMALLEST_FACE = 50  # Height in pixels.
MOST_TILT = 45  # Degrees.
CLOSE = 0.4  # A `Frame.mismatch` of a fifth of the crop's side, or 23 degrees.
MASKS_PER_EMPTY_PHOTO = 10
POSES_PER_PORTRAIT = 6

Trials = Iterator[tuple[str, bool]]


def _search(image: np.ndarray, hole: np.ndarray, model: Model) -> list[Frame]:
    return [face.frame for face in find_faces(Canvas(Photo(image), hole), model, hole)]


def is_found(true: Frame, found: Frame) -> bool:
    """The usual rule for detectors, an intersection over union of a half, and the right way up."""
    shared, _ = cv2.intersectConvexConvex(true.corners().astype(np.float32), found.corners().astype(np.float32))
    tilt = abs(float(np.angle(found.axis / true.axis, deg=True)))
    return shared / (true.side**2 + found.side**2 - shared) >= 0.5 and tilt < MOST_TILT


def _hide_and_seek(source: str, image: np.ndarray, true: Frame, model: Model) -> Trials:
    for region in REGIONS:
        frames = _search(image, holes.polygon(true.to_photo(regions.outline(region)), image.shape), model)
        yield f"{source}: found, {region} masked", any(is_found(true, each) for each in frames)
        yield f"{source}: closely framed, any of those masked", any(true.mismatch(each) < CLOSE for each in frames)


def photo_trials(photos: Iterable[PhotoRow], model: Model, seed: int) -> Trials:
    rng = np.random.default_rng(seed)
    for photo in photos:
        image, faces = photo.image(), photo.faces()
        for face in faces:
            if face.points is not None and face.box[3] >= SMALLEST_FACE:
                yield from _hide_and_seek("photos", image, face.frame, model)
        for _ in range(0 if faces else MASKS_PER_EMPTY_PHOTO):
            hole = cv2.resize(holes.any_kind(rng), image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
            yield "face-free photos: a face reported", bool(_search(image, hole, model))


def portrait_trials(files: Iterable[Path], model: Model, seed: int) -> Trials:
    """Portraits have no labels: the truth is the face found in the untouched picture, moved with it."""
    rng = np.random.default_rng(seed)
    for file in files:
        image = read_photo(file).pixels
        nothing = np.zeros(image.shape[:2], np.uint8)
        faces = find_faces(Canvas(Photo(image), nothing), model, nothing + 1)
        yield "portraits: found untouched", bool(faces)
        for _ in range(POSES_PER_PORTRAIT if faces else 0):
            true = max(faces, key=lambda face: face.score).frame
            # A face is about two thirds of its crop's height.
            scale = np.exp(rng.uniform(np.log(1.5 * SMALLEST_FACE / true.side), 0))
            yield from _hide_and_seek("portraits", *_posed(image, true, scale, rng.uniform(0, 2 * np.pi)), model)


def _posed(image: np.ndarray, frame: Frame, scale: float, angle: float) -> tuple[np.ndarray, Frame]:
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    middle = (small.shape[1] / 2, small.shape[0] / 2)
    matrix = cv2.getRotationMatrix2D(middle, -np.degrees(angle), 1)
    turned = cv2.warpAffine(small, matrix, small.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    turn = complex(np.exp(1j * angle))
    return turned, Frame((frame.centre * scale - complex(*middle)) * turn + complex(*middle), frame.axis * scale * turn)


def tally(trials: Iterable[tuple[str, bool]]) -> dict[str, dict[str, float]]:
    outcomes = defaultdict(list)
    for name, outcome in trials:
        outcomes[name].append(outcome)
    return {name: {"share": float(np.mean(each)), "trials": len(each)} for name, each in sorted(outcomes.items())}
