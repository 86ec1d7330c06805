"""Edit: an intact face takes another shape. Its own pixels move, and only what is newly exposed is painted."""

import dataclasses
from collections.abc import Mapping

import cv2
import numpy as np

from facemend.face import edits, sliders, warps
from facemend.face.alignment import CROP, Frame
from facemend.face.edits import Shape
from facemend.models.catalogue import Model
from facemend.models.interface import Guidance
from facemend.pictures.boxes import Box
from facemend.pictures.photo import Photo
from facemend.pipeline import paste, search, symmetry
from facemend.pipeline.analysis import Face
from facemend.pipeline.canvas import Canvas, chain, shift

Patch = tuple[Box, Photo]  # A part of a photo, and what is to stand there.

REPAINTED_MARGIN = 3  # Crop pixels around a repainted parsing that are painted too.


def reshaped(face: Face, amounts: Mapping[str, float], donor: Face | None, part: str | None) -> Face:
    """The face with a donor's part and the sliders on top of its own changes."""
    now = face.changes or face.estimate
    points = edits.with_part_of(now.landmarks, donor.estimate.landmarks, part) if donor and part else now.landmarks
    return face.with_changes(Shape(sliders.slid(points, amounts), now.parsing))


def edit_face(photo: Photo, face: Face, model: Model, seed: int = 0) -> Patch | None:
    """What makes a face take on its changes, if anything does."""
    if not face.changes:
        return None
    before, after = face.estimate.landmarks, face.changes.landmarks
    box, field = warps.displacement(before, after)
    exposed = np.zeros((CROP, CROP), bool)
    if not np.array_equal(face.changes.parsing, face.estimate.parsing):
        exposed = _grown(face.estimate.moved_to(after).parsing != face.shape.parsing, REPAINTED_MARGIN)
    if not model.painter.takes_guide:
        # FCENet's way: hide all that changes, and fill it under the new geometry.
        exposed[box.slices] |= np.hypot(*cv2.split(field)) > 0.25 * np.abs(after - before).max() if box.area else False
        return _painted(photo, None, face, _grown(exposed, REPAINTED_MARGIN), model, seed)
    opened = edits.opened(before, after)
    for area in opened.values():
        exposed |= _grown(area, 1)
    moved = _moved(photo, face.frame, box, field)
    return _painted(photo, moved, face, exposed, model, seed, wink=(4 in opened) != (5 in opened)) or moved


def _grown(area: np.ndarray, by: int) -> np.ndarray:
    return cv2.dilate(area.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * by + 1,) * 2)) > 0


def _in_photo(box: Box, frame: Frame, photo: Photo) -> Box:
    return Box.around(frame.to_photo(box.corners())).cut_to(Box.whole(photo.pixels))


def _moved(photo: Photo, frame: Frame, box: Box, field: np.ndarray) -> Patch | None:
    """The photo's pixels, warped by a field that lies in a box of the crop."""
    area = _in_photo(box, frame, photo)
    if not (box.area and area.area):
        return None
    to_photo = chain(shift(box.left, box.top), frame.matrix())
    field = cv2.transform(field, to_photo[:, :2])
    source = area.grown(np.abs(field).max() + 3).cut_to(Box.whole(photo.pixels))
    field = cv2.warpAffine(field, chain(to_photo, shift(-area.left, -area.top)), area.size)
    still = cv2.inRange(field, np.full(2, -0.01), np.full(2, 0.01))
    field += warps.pixel_grid(*area.size)
    places = cv2.add(field, np.array([*area.seen_from(source)[:2], 0, 0], float))

    def warped(pixels: np.ndarray) -> np.ndarray:
        result = warps.read_at(pixels[source.slices], places, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
        return cv2.copyTo(pixels[area.slices], still, result).reshape(pixels[area.slices].shape)

    return area, Photo(warped(photo.pixels), None if photo.alpha is None else warped(photo.alpha))


def _painted(
    photo: Photo, moved: Patch | None, face: Face, exposed: np.ndarray, model: Model, seed: int, wink: bool = False
) -> Patch | None:
    """The face's surroundings, with `moved` in them and the `exposed` pixels of its crop painted.

    In a `wink`, the eye that is opened is taken from the other.
    """
    window = _in_photo(Box(0, 0, CROP, CROP), face.frame, photo)
    if not (exposed.any() and window.area):
        return None
    frame = Frame(face.frame.centre - complex(*window[:2]), face.frame.axis)
    part = photo.part(window)
    if moved:
        part = part.copy()
        part.put(moved[0].seen_from(window), moved[1])
    soft = cv2.GaussianBlur(exposed.view(np.uint8) * np.uint8(255), (3, 3), 0)
    canvas = Canvas(part, cv2.threshold(cv2.warpAffine(soft, frame.matrix(), window.size), 100, 255, 0)[1])
    box, where = paste.claim(canvas, frame, ())
    if not where.any():
        return None
    seen = search.read_face(canvas, frame, model)
    crop = seen.crop if model.painter.size == CROP else canvas.crop(frame, model.painter.size)
    painting = model.painter(crop, Guidance(seen.geometry, seed, face.shape))
    paste.paste_painting(canvas, crop, painting, frame, box, where, seed, model.detailer)
    if wink:
        geometry = dataclasses.replace(seen.geometry, landmarks=face.shape.landmarks)
        symmetry.copy_eye(canvas, dataclasses.replace(seen, geometry=geometry), painting.image, box, where)
    changed = box.joined(moved[0].seen_from(window)) if moved else box
    return changed.seen_from(Box(-window.left, -window.top, 0, 0)), dataclasses.replace(
        part, pixels=canvas.pixels
    ).part(changed)
