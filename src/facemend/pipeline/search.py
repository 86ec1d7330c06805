"""Find and align: the faces around a hole, from coarse to fine."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from facemend.face.alignment import Frame, as_points
from facemend.models.catalogue import Model
from facemend.models.interface import Crop, Geometry
from facemend.models.mend import Sighting
from facemend.models.shapes import FINDER_SIDES
from facemend.pictures.boxes import Box
from facemend.pipeline.canvas import Canvas

# Lengths are in the finder's pixels.
COARSEST_SIDE = 96  # The photo's long side at the first level.
LEVEL_STEP = 2.5
FINEST_REDUCTION = 1.25  # Crops down to about 48 px are found.
TILE = 384
MARGIN = 72  # Around the hole: a face whose crop overlaps it is centred within this.
LEVEL_BUDGET = 4_000_000  # A level that would have more pixels is not searched.

WORTH_A_LOOK = -2.5  # The finder's logit at which the geometry network is asked.
BESIDE_A_FACE = 0.0  # The same, within the crop of a certain face, whose hair and ears draw many false sightings.
MASK_HINT = 2.0  # People mask faces: a crop that holds all of the mask gains this logit.
ACCEPTED = 4.8  # That and both networks' logits together, for a face.
CERTAIN = 8.0  # The same, for a face within which no smaller one is sought.
DWARFED = 0.6  # A face within the crop of a certain one, and less than this share of its size, must be certain too.
REALIGN = 0.07  # The `Frame.mismatch` above which a crop is taken again.
REALIGNMENTS = 2
WORTH_TURNING = 0.5  # The finder's logit at which other tilts than its own are tried.
UPRIGHT = 3.0  # The presence at which they need not be.
LEAD = 1.0  # The presence by which a crop must beat a likelier one.
HOPELESS = -3.0  # The presence below which a crop is not worth taking again.
HEAD = (0.66, 0.95)  # Half the width and height of a head, in half-sides of its crop.
NEARLY_WHOLE = 0.45  # The `Frame.mismatch` within which a square picture is itself tried as a face's crop.
CROPPED = 0.1  # The same, between that picture and the landmarks read from it, within which it is taken.
LEAST_VISIBLE = 0.07  # Share of a crop. With less to go by, a face would be pure invention.


@dataclass(frozen=True)
class AlignedFace:
    frame: Frame
    crop: Crop
    geometry: Geometry
    score: float = 0.0


def read_face(canvas: Canvas, frame: Frame, model: Model) -> AlignedFace:
    crop = canvas.crop(frame)
    return AlignedFace(frame, crop, model.estimator(crop))


def align(canvas: Canvas, frame: Frame, model: Model, any_tilt: bool) -> AlignedFace:
    """Estimate the geometry, and take the crop again until its landmarks agree with it.

    With `any_tilt`, a crop that does not clearly hold an upright face is tried on its sides and upside down as well.
    """
    size = canvas.bounds.size
    face = read_face(canvas, frame.settled(*size), model)
    if any_tilt and face.geometry.presence < UPRIGHT:
        others = (
            read_face(canvas, Frame(frame.centre, frame.axis * turn).settled(*size), model) for turn in (1j, -1, -1j)
        )
        turned = max(others, key=lambda each: each.geometry.presence)
        face = turned if turned.geometry.presence > face.geometry.presence + LEAD else face
    if (whole := _as_own_crop(canvas, model, face.frame)) and whole.geometry.presence > face.geometry.presence - LEAD:
        return whole
    for _ in range(REALIGNMENTS):
        frame = _frame_of(face).settled(*size)
        if face.frame.mismatch(frame) < REALIGN or face.geometry.presence < HOPELESS:
            break
        face = read_face(canvas, frame, model)
    return face


def find_faces(canvas: Canvas, model: Model, everywhere: bool, least_share: float = 0) -> list[AlignedFace]:
    """All faces, or those whose crops overlap the hole, from left to right.

    Faces that are less than `least_share` as wide as the largest are not sought, which spares the finest levels.
    """
    faces: list[AlignedFace] = []
    area = canvas.bounds if everywhere else canvas.open_box()
    unexplained = np.zeros(canvas.open.shape, np.uint8)
    unexplained[area.slices] = 1 if everywhere else canvas.open[area.slices]
    wanted = unexplained.copy() if everywhere else canvas.open
    total = cv2.countNonZero(wanted[area.slices])
    for reduction in _levels(max(canvas.bounds.size)):
        parts = (tile.shrunk_to(unexplained) for tile in area.tiles(round(TILE * reduction)))
        windows = [part.grown(MARGIN * reduction).cut_to(canvas.bounds) for part in parts if part.area]
        if sum(window.area for window in windows) > LEVEL_BUDGET * reduction**2:
            break
        sightings = [each for window in windows for each in _look(canvas, model, window, reduction)]
        for sighting in sorted(sightings, key=lambda each: -each.logit):
            settled = any(_same(face.frame, sighting.frame) and _stands(face, sighting) for face in faces)
            beside = [face for face in faces if face.score > CERTAIN and face.frame.distance(sighting.frame.centre) < 1]
            if (
                settled
                or (beside and sighting.logit < BESIDE_A_FACE)
                or not (share := _marks_in(sighting.frame, wanted) / total)
            ):
                continue
            face = _examine(canvas, model, sighting, MASK_HINT * share)
            rivals = [other for other in faces if _same(other.frame, face.frame)]
            dwarfed = any(face.frame.side < DWARFED * other.frame.side for other in beside)
            if face.score > max([CERTAIN if dwarfed else ACCEPTED, *(rival.score for rival in rivals)]):
                faces = [other for other in faces if not _same(other.frame, face.frame)] + [face]
                if face.score > CERTAIN:
                    cv2.fillConvexPoly(unexplained, _head(face.frame).round().astype(np.int32), (0,))
        if any(face.score > CERTAIN and least_share * face.frame.side > FINDER_SIDES[0] * reduction for face in faces):
            break
    if not faces and (whole := _as_own_crop(canvas, model)) and _score(whole, WORTH_A_LOOK + MASK_HINT) > ACCEPTED:
        return [whole]
    least = least_share * max((face.frame.side for face in faces), default=0)
    return sorted((face for face in faces if face.frame.side >= least), key=lambda face: face.frame.centre.real)


def _as_own_crop(canvas: Canvas, model: Model, found: Frame | None = None) -> AlignedFace | None:
    """The whole picture as a face's crop, if it is square, near the one `found`, and the landmarks read from it agree.

    The edges of an aligned picture place a hidden face better than the finder can.
    """
    width, height = canvas.bounds.size
    whole = Frame.upright(0, 0, width)
    if width != height or (found and not 0 < found.mismatch(whole) < NEARLY_WHOLE):
        return None
    face = read_face(canvas, whole, model)
    return face if whole.mismatch(_frame_of(face)) < CROPPED else None


def _frame_of(face: AlignedFace) -> Frame:
    """Where a face's landmarks say that its crop is."""
    return Frame.of_landmarks(face.frame.to_photo(face.geometry.landmarks))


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


def _examine(canvas: Canvas, model: Model, sighting: Sighting, prior: float) -> AlignedFace:
    face = align(canvas, sighting.frame, model, any_tilt=sighting.logit > WORTH_TURNING)
    return dataclasses.replace(face, score=_score(face, sighting.logit + prior))


def _score(face: AlignedFace, prior: float) -> float:
    return face.geometry.presence + prior if 1 - face.crop.hole.mean() >= LEAST_VISIBLE else -np.inf


def _stands(face: AlignedFace, sighting: Sighting) -> bool:
    """Whether a second sighting of a face is not worth examining."""
    return face.score > CERTAIN or face.frame.mismatch(sighting.frame) < 0.25


def core(frame: Frame) -> Frame:
    """From the brows to the chin and from cheek to cheek."""
    return Frame(frame.centre + 0.25j * frame.axis, 0.6 * frame.axis)


def _head(frame: Frame) -> np.ndarray:
    """An outline around the core and the oval of the head, with room for a hidden face's size to be misjudged."""
    frame = Frame(frame.centre, 1.2 * frame.axis)
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    oval = as_points(frame.centre + frame.axis * (HEAD[0] * np.cos(angles) + 1j * HEAD[1] * np.sin(angles)))
    return cv2.convexHull(np.r_[oval, core(frame).corners()].astype(np.float32))


def _same(one: Frame, other: Frame) -> bool:
    """No face lies within the head of another."""
    small, large = sorted((one, other), key=lambda frame: frame.side)
    place = (small.centre - large.centre) / large.axis
    return (place.real / HEAD[0]) ** 2 + (place.imag / HEAD[1]) ** 2 < 1


def _marks_in(frame: Frame, marks: np.ndarray) -> int:
    box = Box.around(frame.corners()).cut_to(Box.whole(marks)).shrunk_to(marks)
    return int(np.count_nonzero(marks[box.slices] * covered_by(frame, box))) if box.area else 0


def covered_by(frame: Frame, box: Box) -> np.ndarray:
    """Which pixels of a box lie in a frame."""
    corners = (Frame(frame.centre, frame.axis * (1 - 1 / frame.side)).corners() - box[:2]) * 16
    return cv2.fillConvexPoly(np.zeros(box.size[::-1], np.uint8), corners.round().astype(np.int32), (1,), shift=4) > 0
