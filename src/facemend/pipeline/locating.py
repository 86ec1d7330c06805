"""Which faces a call works on."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from facemend.errors import FacemendError
from facemend.face.alignment import Frame
from facemend.models.catalogue import Model
from facemend.pipeline import search
from facemend.pipeline.canvas import Canvas
from facemend.pipeline.search import AlignedFace

FaceChoice = int | Sequence[float] | None  # A number from the left, the first being 1; or x, y, width and height.


def locate(
    canvas: Canvas, model: Model, face: FaceChoice, aligned: bool, everywhere: bool = False, least_share: float = 0
) -> list[AlignedFace]:
    """The whole picture if it is aligned, the face that the user names, or those found at the hole or everywhere."""
    width, height = canvas.bounds.size
    if aligned:
        if face is not None:
            raise FacemendError("an aligned crop is its own face: give --aligned or --face, not both")
        if width != height:
            raise FacemendError(f"an aligned crop must be square, but the photo is {width}x{height}")
        return [search.read_face(canvas, Frame.upright(0, 0, width), model)]
    if face is None:
        return search.find_faces(canvas, model, everywhere, least_share)
    if isinstance(face, int | Integral):
        faces = search.find_faces(canvas, model, everywhere=True)
        return [faces[numbered(int(face), len(faces))]]
    if len(face) != 4 or not np.isfinite(face).all() or min(face[2:]) < 4:
        raise FacemendError(f"a face is X,Y,WIDTH,HEIGHT, at least 4 pixels each way, but got {face}")
    x, y, across, down = face
    if not (0 <= x + across / 2 < width and 0 <= y + down / 2 < height) or max(across, down) > 2 * max(width, height):
        raise FacemendError(f"the face {face} does not lie in the {width}x{height} photo")
    return [search.align(canvas, Frame.of_box(*face), model, any_tilt=True)]


def numbered(number: int, count: int) -> int:
    """The index of a face that the user names by its number."""
    if not 1 <= number <= count:
        raise FacemendError(f"there is no face {number}: the photo has {count}, counted from 1 at the left")
    return number - 1


def parse_face(text: str | None) -> int | list[float] | None:
    """`--face` as it is typed."""
    if not text:
        return None
    try:
        return [float(each) for each in text.split(",")] if "," in text else int(text)
    except ValueError as error:
        raise FacemendError(f"a face is a number from the left, or X,Y,WIDTH,HEIGHT, but got {text!r}") from error
