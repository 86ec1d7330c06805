"""Find and align: the faces around a hole, from coarse to fine."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from facemend.face.alignment import Frame, as_points
from facemend.models.catalogue import Model
from facemend.models.interface import Crop, Geometry
from facemend.models.mend import Sighting
from facemend.pictures.boxes import Box
from facemend.pipeline.canvas import Canvas

# Lengths are in the finder's pixels.
COARSEST_SIDE = 96  # The photo's long side at the first level.
LEVEL_STEP = 2.5
FINEST_REDUCTION = 1.25  # Crops down to about 36 px are found.
TILE = 384
MARGIN = 72  # Around the hole: a face whose crop overlaps it is centred within this.
LEVEL_BUDGET = 4_000_000  # A level that would have more pixels is not searched.

WORTH_A_LOOK = -2.5  # The finder's logit at which the geometry network is asked.
ACCEPTED = 2.0  # Both networks' logits together, for a face.
CERTAIN = 7.0  # The same, for a face within which no smaller one is sought.
REALIGN = 0.07  # The `Frame.mismatch` above which a crop is taken again.
PASSES = 3
CORE = 0.6  # A face itself lies within this many half-sides of its crop's centre.


@dataclass(frozen=True)
class AlignedFace:
    frame: Frame
    crop: Crop
    geometry: Geometry
    score: float = 0.0


def align(canvas: Canvas, frame: Frame, model: Model, least_presence: float = -np.inf) -> AlignedFace:
    """Estimate the geometry, and take the crop again until its landmarks agree with it."""
    frame = frame.settled(*canvas.bounds.size)
    for _ in range(PASSES):
        crop = canvas.crop(frame)
        face = AlignedFace(frame, crop, model.estimator(crop))
        frame = Frame.of_landmarks(frame.to_photo(face.geometry.landmarks)).settled(*canvas.bounds.size)
        if face.frame.mismatch(frame) < REALIGN or face.geometry.presence < least_presence:
            break
    return face


def align_any_tilt(canvas: Canvas, frame: Frame, model: Model) -> AlignedFace:
    """Align the face in a frame whose tilt is unknown. Upright wins unless another tilt is clearly more of a face."""
    upright = align(canvas, frame, model)
    if upright.geometry.presence > CERTAIN - ACCEPTED:
        return upright
    turns = np.exp(2j * np.pi * np.arange(1, 8) / 8)
    turned = max((align(canvas, Frame(frame.centre, frame.axis * turn), model) for turn in turns), key=_presence)
    return turned if _presence(turned) > max(_presence(upright), 0) + ACCEPTED else upright


def _presence(face: AlignedFace) -> float:
    return face.geometry.presence


def find_faces(canvas: Canvas, model: Model, wanted: np.ndarray) -> list[AlignedFace]:
    """The faces whose crops overlap the pixels that are not zero in `wanted`, from left to right."""
    faces: list[AlignedFace] = []
    unexplained, area = wanted.copy(), canvas.bounds.shrunk_to(wanted)
    for reduction in _levels(max(canvas.bounds.size)):
        parts = (tile.shrunk_to(unexplained) for tile in area.tiles(round(TILE * reduction)))
        windows = [part.grown(MARGIN * reduction).cut_to(canvas.bounds) for part in parts if part.area]
        if sum(window.area for window in windows) > LEVEL_BUDGET * reduction**2:
            break
        sightings = [each for window in windows for each in _look(canvas, model, window, reduction)]
        for sighting in sorted(sightings, key=lambda each: -each.logit):
            settled = any(_same(face.frame, sighting.frame) and _stands(face, sighting) for face in faces)
            if settled or not _overlaps(sighting.frame, wanted):
                continue
            face = _examine(canvas, model, sighting)
            rivals = [other for other in faces if _same(other.frame, face.frame)]
            if face.score > max([ACCEPTED, *(rival.score for rival in rivals)]):
                faces = [other for other in faces if not _same(other.frame, face.frame)] + [face]
                if face.score > CERTAIN:
                    core = Frame(face.frame.centre + 0.2j * face.frame.axis, CORE * face.frame.axis)
                    cv2.fillConvexPoly(unexplained, core.corners().round().astype(np.int32), (0,))
    return sorted(faces, key=lambda face: face.frame.centre.real)


def _levels(long_side: int) -> Iterator[float]:
    reduction = long_side / COARSEST_SIDE
    while reduction > FINEST_REDUCTION:
        yield reduction
        reduction /= LEVEL_STEP
    yield min(FINEST_REDUCTION, long_side / COARSEST_SIDE)


def _look(canvas: Canvas, model: Model, window: Box, reduction: float) -> Iterator[Sighting]:
    view = canvas.view(window, reduction, stride=max(1, int(reduction / 2)))
    image, hole = cv2.cvtColor(view.layers, cv2.COLOR_RGBA2RGB), 1 - view.layers[..., 3]
    for sighting in model.finder(image, hole, WORTH_A_LOOK):
        centre = view.matrix @ [*as_points(np.array(sighting.frame.centre)), 1]
        yield Sighting(Frame(complex(*centre), sighting.frame.axis * reduction), sighting.logit)


def _examine(canvas: Canvas, model: Model, sighting: Sighting) -> AlignedFace:
    face = align(canvas, sighting.frame, model, least_presence=-3)
    return AlignedFace(face.frame, face.crop, face.geometry, face.geometry.presence + sighting.logit)


def _stands(face: AlignedFace, sighting: Sighting) -> bool:
    """Whether a second sighting of a face is not worth examining."""
    return face.score > CERTAIN or face.frame.mismatch(sighting.frame) < 0.25


def _same(one: Frame, other: Frame) -> bool:
    """Two faces cannot lie in one place."""
    return abs(one.centre - other.centre) < 0.45 * max(abs(one.axis), abs(other.axis))


def _overlaps(frame: Frame, marks: np.ndarray) -> bool:
    box = Box.around(frame.corners()).cut_to(Box.whole(marks)).shrunk_to(marks)
    return bool(box.area and marks[box.slices][covered_by(frame, box)].any())


def covered_by(frame: Frame, box: Box) -> np.ndarray:
    """Which pixels of a box lie in a frame."""
    corners = (Frame(frame.centre, frame.axis * (1 - 1 / frame.side)).corners() - box[:2]) * 16
    return cv2.fillConvexPoly(np.zeros(box.size[::-1], np.uint8), corners.round().astype(np.int32), (1,), shift=4) > 0
