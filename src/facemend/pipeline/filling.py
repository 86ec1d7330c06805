"""Fill: the whole way of a photo."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from facemend.errors import FacemendError
from facemend.face import landmarks, sliders
from facemend.face.alignment import CROP
from facemend.face.edits import Shape
from facemend.models.catalogue import Model
from facemend.models.interface import Crop, Guidance, Painting
from facemend.pictures.boxes import Box
from facemend.pictures.photo import Photo
from facemend.pipeline import classical, paste, search, symmetry
from facemend.pipeline.analysis import Face
from facemend.pipeline.canvas import Canvas
from facemend.pipeline.locating import FaceChoice, locate
from facemend.pipeline.reference import MOST_TURN, Reference, lay_over
from facemend.pipeline.search import AlignedFace
from facemend.pipeline.stopwatch import Stopwatch


@dataclass(frozen=True)
class Filled:
    photo: Photo
    area: Box  # Nothing outside it has changed.
    paintings: list[Painting]  # The crop of each face that was painted.
    notices: list[str]  # What the user should be told.
    seconds: dict[str, float]  # By stage.
    varied: bool = False  # Whether the seed changed a shape.


def fill_photo(
    photo: Photo,
    mask: np.ndarray,
    model: Model,
    *,
    seed: int = 0,
    face: FaceChoice = None,
    aligned: bool = False,
    known: Sequence[Face] | None = None,
    reference: Reference | None = None,
) -> Filled:
    """`mask` is as `pictures.masks.read_mask` gives it. `known` faces, with their changes, replace the search."""
    watch = Stopwatch()
    canvas = Canvas(photo, mask)
    area = canvas.open_box()
    if not area.area:
        return Filled(photo, area, [], ["the mask is empty (white means fill), so the photo is unchanged"], {})
    watch.lap("prepare")
    if known is None:
        faces = locate(canvas, model, face, aligned)
        shapes: list[Shape | None] = [None] * len(faces)
    else:
        faces = [search.read_face(canvas, each.frame, model) for each in known]
        shapes = [each.changes and each.shape for each in known]
    person = _person(canvas, faces, reference) if reference and faces else None
    watch.lap("find and align")
    paintings: list[Painting] = []
    notices: list[str] = []
    varied = False
    for index, (each, shape) in enumerate(zip(faces, shapes, strict=True)):
        box, where = paste.claim(canvas, each.frame, [later.frame for later in faces[index + 1 :]])
        if not where.any():
            continue
        size = model.painter.size
        # Later faces see the earlier fills, so that they join up.
        crop = canvas.crop(each.frame, size) if paintings or size != CROP else each.crop
        watch.lap("paste")
        overlay = None
        if reference and each is person:
            if (turn := reference.turn_from(each.geometry)) > MOST_TURN:
                notices.append(
                    f"the reference's head is turned about {turn:.0f} degrees from this one, so it was not used"
                )
            else:
                overlay = lay_over(reference, crop, each.geometry, shape)
                shape = overlay.shape
        if seed and model.painter.obeys_shape and (variant := _variant(each, shape, seed)):
            shape, varied = variant, True
            overlay = overlay and lay_over(overlay.reference, crop, each.geometry, shape)
        painting = model.painter(crop, Guidance(each.geometry, seed, shape, overlay.guide if overlay else None))
        watch.lap("paint")
        paste.paste_painting(canvas, crop, painting, each.frame, box, where, seed, model.detailer, overlay)
        if model.painter.takes_guide and not overlay and not (known and known[index].has_changed_eyes):
            symmetry.copy_eye(canvas, each, painting.image, box, where)
        paintings.append(painting)
    watch.lap("paste")
    classical_pixels = classical.fill_the_rest(canvas, seed)
    watch.lap("classical fill")
    _feather(canvas.pixels, photo.pixels, mask, area)
    notices += _notices(len(paintings), classical_pixels / cv2.countNonZero(mask[area.slices]))
    watch.lap("paste")
    return Filled(dataclasses.replace(photo, pixels=canvas.pixels), area, paintings, notices, watch.seconds, varied)


def _person(canvas: Canvas, faces: list[AlignedFace], reference: Reference) -> AlignedFace | None:
    """The face that a reference is of."""
    if (at := reference.at) is not None:
        return next((each for each in faces if each.frame.distance(at) < 0.5), None)
    hidden = [each for each in faces if len(faces) == 1 or paste.claim(canvas, search.core(each.frame), ())[1].any()]
    if len(hidden) != 1:
        raise FacemendError("the mask lies on several faces, but a reference is of one person; --face picks one")
    return hidden[0]


def _variant(face: AlignedFace, shape: Shape | None, seed: int) -> Shape | None:
    """The seed's own shape for what is hidden, if a whole part is."""
    points = (shape or face.geometry).landmarks
    varied = sliders.varied(points, _hidden(face.crop, points), seed)
    return None if np.array_equal(varied, points) else (shape or face.geometry.shape()).moved_to(varied)


def _hidden(crop: Crop, points: np.ndarray) -> np.ndarray:
    """Which landmarks lie a little way within the hole."""
    return landmarks.under(cv2.erode(crop.hole.view(np.uint8), np.ones((5, 5), np.uint8)), points) > 0


def _feather(filled: np.ndarray, original: np.ndarray, mask: np.ndarray, area: Box) -> None:
    """Blend the original back in where the mask is soft."""
    strength = mask[area.slices]
    if cv2.countNonZero(soft := cv2.inRange(strength, np.array(1), np.array(254))):
        where = soft > 0
        share, before = strength[where][:, None] / 255, original[area.slices][where]
        filled[area.slices][where] = (filled[area.slices][where] * share + before * (1 - share)).round()


def _notices(faces: int, classical_share: float) -> list[str]:
    if not faces:
        return ["no face was found at the mask, so all of it got a classical fill; --face X,Y,W,H names one"]
    if classical_share:
        share = f"{classical_share:.0%}" if classical_share >= 0.01 else "under 1%"
        return [f"{share} of the mask lies outside every face's crop and got a classical fill"]
    return []
