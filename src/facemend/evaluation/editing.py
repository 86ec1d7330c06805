"""FCENet's Figures 1 and 9: one hole, filled under several geometries."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from PIL import Image

from facemend.datasets import holes
from facemend.datasets.tables import FaceRow
from facemend.evaluation import sheets
from facemend.evaluation.sheets import Cell
from facemend.face import parsing, regions, sliders
from facemend.face.alignment import CROP, Frame
from facemend.face.edits import Shape, with_part_of
from facemend.models.catalogue import Model
from facemend.models.interface import Guidance
from facemend.pictures.photo import Photo
from facemend.pipeline.canvas import Canvas
from facemend.pipeline.search import read_face

SHEET_FACES = 8


def _thick_brows(shape: Shape, donor: Shape) -> Shape:
    labels = shape.parsing.copy()
    for brow in map(parsing.CLASSES.index, ("left brow", "right brow")):
        labels[cv2.dilate((labels == brow).view(np.uint8), np.ones((7, 3), np.uint8)) > 0] = brow
    return Shape(shape.landmarks, labels)


def _slid(**amounts: float) -> Callable[[Shape, Shape], Shape]:
    return lambda shape, _: shape.moved_to(sliders.slid(shape.landmarks, amounts))


# The region that is masked, and the new shape from the face's own and a donor's.
EDITS: dict[str, tuple[str, Callable[[Shape, Shape], Shape]]] = {
    "narrowed eyes": ("eyes", _slid(eye_open=-1)),
    "repainted brows": ("eyes", _thick_brows),
    "wider nose": ("nose", _slid(nose_width=1)),
    "donor's mouth": (
        "mouth",
        lambda shape, donor: shape.moved_to(with_part_of(shape.landmarks, donor.landmarks, "mouth")),
    ),
    "narrower face": ("lower-face", _slid(face_width=-1)),
}


def editing_sheet(faces: Sequence[FaceRow], model: Model, seed: int) -> Image.Image:
    """Each face's donor is the next one."""
    faces = faces[:SHEET_FACES]
    shapes = [Shape(face.landmarks(), face.parsing()) for face in faces]
    frame, rows = Frame.upright(0, 0, CROP), []
    for face, shape, donor in zip(faces, shapes, shapes[1:] + shapes[:1], strict=True):
        photo = Photo(face.image())
        row = [Cell("original", photo.pixels)]
        for name, (region, edit) in EDITS.items():
            canvas, wanted = Canvas(photo, holes.polygon(regions.outline(region))), edit(shape, donor)
            guidance = Guidance(read_face(canvas, frame, model).geometry, seed, wanted)
            painting = model.painter(canvas.crop(frame, model.painter.size), guidance)
            row += [Cell(name, parsing.PALETTE[wanted.parsing]), Cell("", sheets.as_rgb(painting.image, CROP))]
        rows.append(row)
    return sheets.contact_sheet(rows)
