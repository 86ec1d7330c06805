"""Fill: the whole way of a photo."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facemend.errors import FacemendError
from facemend.face.alignment import CROP, Frame
from facemend.models.catalogue import Model
from facemend.models.interface import Guidance, Painting
from facemend.pictures.boxes import Box
from facemend.pictures.photo import Photo
from facemend.pipeline import matching, paste, search
from facemend.pipeline.canvas import Canvas
from facemend.pipeline.search import AlignedFace
from facemend.pipeline.stopwatch import Stopwatch


@dataclass(frozen=True)
class Filled:
    photo: Photo
    paintings: list[Painting]  # The crop of each face that was painted.
    notice: str | None  # What the user should be told.
    seconds: dict[str, float]  # By stage.


def fill_photo(
    photo: Photo,
    mask: np.ndarray,
    model: Model,
    *,
    seed: int = 0,
    face: Sequence[float] | None = None,
    aligned: bool = False,
) -> Filled:
    """`mask` is as `pictures.masks.read_mask` gives it. `face` is x, y, width and height."""
    if seed < 0:
        raise FacemendError(f"the seed must not be negative, but is {seed}")
    watch = Stopwatch()
    canvas = Canvas(photo, mask)
    area = canvas.open_box()
    if not area.area:
        return Filled(photo, [], "the mask is empty (white means fill), so the photo is unchanged", {})
    watch.lap("prepare")
    faces = locate(canvas, model, mask, face, aligned)
    watch.lap("find and align")
    paintings: list[Painting] = []
    size = model.painter.size
    for index, each in enumerate(faces):
        box, where = paste.claim(canvas, each.frame, [later.frame for later in faces[index + 1 :]])
        if where.any():
            # Later faces see the earlier fills, so that they join up.
            crop = canvas.crop(each.frame, size) if paintings or size != CROP else each.crop
            watch.lap("paste")
            painting = model.painter(crop, Guidance(each.geometry, seed))
            watch.lap("paint")
            image = matching.keep_monochrome(painting.image, crop)
            paste.paste(canvas, image, each.frame.matrix(size), box, where, seed)
            paintings.append(painting)
    watch.lap("paste")
    classical = paste.fill_classically(canvas, seed)
    watch.lap("classical fill")
    _feather(canvas.pixels, photo.pixels, mask, area)
    notice = _notice(len(paintings), classical / np.count_nonzero(mask[area.slices]))
    watch.lap("paste")
    return Filled(dataclasses.replace(photo, pixels=canvas.pixels), paintings, notice, watch.seconds)


def locate(
    canvas: Canvas, model: Model, wanted: np.ndarray, face: Sequence[float] | None, aligned: bool
) -> list[AlignedFace]:
    """The faces to work on: the whole picture if it is aligned, the one that the user names, or those found."""
    width, height = canvas.bounds.size
    if aligned:
        if face is not None:
            raise FacemendError("an aligned crop is its own face: give --aligned or --face, not both")
        if width != height:
            raise FacemendError(f"an aligned crop must be square, but the photo is {width}x{height}")
        return [search.read_face(canvas, Frame.upright(0, 0, width), model)]
    if face is None:
        return search.find_faces(canvas, model, wanted)
    if len(face) != 4 or not np.isfinite(face).all() or min(face[2:]) < 4:
        raise FacemendError(f"a face is X,Y,WIDTH,HEIGHT, at least 4 pixels each way, but got {face}")
    frame = Frame.of_box(*face)
    if not (0 <= frame.centre.real < width and 0 <= frame.centre.imag < height) or max(face[2:]) > 2 * max(
        width, height
    ):
        raise FacemendError(f"the face {face} does not lie in the {width}x{height} photo")
    return [search.align(canvas, frame, model, any_tilt=True)]


def _feather(filled: np.ndarray, original: np.ndarray, mask: np.ndarray, area: Box) -> None:
    """Blend the original back in where the mask is soft."""
    strength = mask[area.slices]
    soft = (strength > 0) & (strength < 255)
    if soft.any():
        share, before = strength[soft][:, None] / 255, original[area.slices][soft]
        filled[area.slices][soft] = (filled[area.slices][soft] * share + before * (1 - share)).round()


def _notice(faces: int, classical_share: float) -> str | None:
    if not faces:
        return "no face was found at the mask, so all of it got a classical fill; --face X,Y,W,H names one"
    if classical_share:
        share = f"{classical_share:.0%}" if classical_share >= 0.01 else "under 1%"
        return f"{share} of the mask lies outside every face's crop and got a classical fill"
    return None
