"""Carrying out the editor's recipes, with all that can be kept from one call to the next."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import cv2
import numpy as np
from starlette.exceptions import HTTPException

from facemend.face.alignment import CROP
from facemend.face.edits import Shape
from facemend.models.catalogue import load_model
from facemend.pictures.boxes import Box
from facemend.pictures.decoding import Upload
from facemend.pictures.masks import read_mask
from facemend.pictures.photo import Photo
from facemend.pictures.reading import read_photo
from facemend.pipeline.analysis import Face, analyze_photo, main_face
from facemend.pipeline.editing import edit_face, reshaped
from facemend.pipeline.filling import Filled
from facemend.pipeline.jobs import FillJob
from facemend.pipeline.reference import Reference
from facemend.pipeline.regions import TRANSPARENT
from facemend.server.recipes import FaceEdit, FillRecipe, Recipe
from facemend.server.store import Store


@dataclass
class Opened:
    name: str
    photo: Photo
    face: Face | None = None  # Its largest, once it has served as a reference or a donor.


@dataclass
class LatestFill:
    recipe: FillRecipe
    filled: Filled
    faces: list[Face] | None = None


def _draw_stroke(picture: np.ndarray, points: np.ndarray, size: float, value: int) -> None:
    path = np.vstack([points, points[-1]]).round().astype(np.int32)
    cv2.polylines(picture, [path], False, (value,), max(1, round(size)))


class Studio:
    def __init__(self) -> None:
        self.store = Store()

    def open(self, file: Upload) -> tuple[str, Photo]:
        key, photo = hashlib.sha256(file.content).hexdigest(), read_photo(file)
        self.store.put(key, Opened(file.name or "the picture", photo), photo.bytes)
        return key, photo

    def opened(self, key: str) -> Opened:
        if (opened := self.store.get(key)) is None:
            raise HTTPException(404, "that picture is not open; send it again")
        return opened

    def main_face(self, key: str) -> Face:
        opened = self.opened(key)
        opened.face = opened.face or main_face(opened.photo, load_model("mend"), opened.name)
        return opened.face

    def mask(self, recipe: FillRecipe) -> np.ndarray:
        """As it was drawn, before it grows."""
        size = self.opened(recipe.photo).photo.size
        mask = np.zeros(size[::-1], np.uint8)
        for mark in recipe.marks:
            if mark.kind == "picture":
                opened = self.opened(mark.picture)
                np.maximum(mask, read_mask(opened.photo.as_array(), size), out=mask)
            elif mark.kind == "polygon":
                cv2.fillPoly(mask, [np.round(mark.points).astype(np.int32)], (255,))
            else:
                _draw_stroke(mask, np.array(mark.points), mark.size, 255 * (mark.kind == "brush"))
        return mask

    def fill(self, recipe: FillRecipe) -> Filled:
        """Afresh."""
        photo, model = self.opened(recipe.photo).photo, load_model(recipe.model)
        if not (recipe.marks or recipe.transparent):
            return Filled(photo.copy(), Box(0, 0, 0, 0), [], [], {})
        reference = None
        if recipe.reference:
            reference = Reference.of(self.opened(recipe.reference).photo, self.main_face(recipe.reference))
            reference = replace(reference, at=complex(*recipe.reference_at)) if recipe.reference_at else reference
        regions = [TRANSPARENT] * recipe.transparent
        job = FillJob(model=model, seed=recipe.seed, regions=regions, grow=recipe.grow, reference=reference)
        filled = job.run(photo, self.mask(recipe))
        return filled if filled.area.area else replace(filled, photo=photo.copy(), notices=[])

    def latest(self, recipe: FillRecipe) -> LatestFill:
        latest: LatestFill | None = self.store.get(key := (recipe.photo, "filled"))
        if latest is None or latest.recipe != recipe:
            latest = LatestFill(recipe, replace(self.fill(recipe), paintings=[]))
            self.store.put(key, latest, latest.filled.photo.bytes)
        return latest

    def faces(self, recipe: FillRecipe) -> list[Face]:
        latest = self.latest(recipe)
        if latest.faces is None:
            latest.faces = analyze_photo(latest.filled.photo, None, load_model("mend"))
        return latest.faces

    def targets(self, recipe: Recipe) -> list[Face]:
        """Every face of the fill, with the changes that the edits ask for."""
        faces = list(self.faces(recipe.fill))
        for edit in recipe.edits if faces else ():
            distances = [each.frame.distance(complex(*edit.at)) for each in faces]
            if min(distances) < 0.5:
                index = int(np.argmin(distances))
                faces[index] = self._changed(faces[index], edit)
        return faces

    def _changed(self, face: Face, edit: FaceEdit) -> Face:
        labels = face.estimate.parsing.copy()
        for stroke in edit.strokes:
            size = min(stroke.size * CROP / face.frame.side, CROP)
            _draw_stroke(labels, face.frame.to_crop(np.array(stroke.points)), size, stroke.label)
        face = face.with_changes(Shape(face.estimate.landmarks, labels))
        face = face.changed(face.landmarks + edit.moves) if edit.moves else face
        return reshaped(face, edit.sliders.amounts(), self.main_face(edit.donor) if edit.donor else None, edit.part)

    @contextmanager
    def edited(self, recipe: Recipe, faces: list[Face]) -> Iterator[tuple[Photo, list[Box]]]:
        """The result and the boxes that the edits changed. They are made in place and undone, which saves a copy."""
        photo = self.latest(recipe.fill).filled.photo
        model = load_model("fcenet" if recipe.fill.model == "fcenet" else "mend")
        undo: list[tuple[Box, Photo]] = []
        try:
            for face in faces:
                if patch := edit_face(photo, face, model):
                    undo.append((patch[0], photo.part(patch[0]).copy()))
                    photo.put(*patch)
            yield photo, [box for box, _ in undo]
        finally:
            for patch in reversed(undo):
                photo.put(*patch)
