"""A fill or an edit with all its options read, to be applied to any photo. Every interface runs one of these."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from facemend.errors import FacemendError
from facemend.face import sliders
from facemend.face.landmarks import PARTS
from facemend.models.catalogue import Model
from facemend.pictures.decoding import Picture
from facemend.pictures.masks import grown, read_mask
from facemend.pictures.photo import Photo
from facemend.pipeline import regions
from facemend.pipeline.analysis import Face, analyze_photo
from facemend.pipeline.editing import edit_face, reshaped
from facemend.pipeline.filling import Filled, fill_photo
from facemend.pipeline.geometry_files import read_geometry
from facemend.pipeline.locating import FaceChoice, numbered
from facemend.pipeline.reference import Reference

GeometrySource = str | os.PathLike[str] | Face | Sequence[Face]
BYSTANDER = 1 / 3  # A face of less than this share of the largest one's width is changed only if it is named.


def faces_of(geometry: GeometrySource | None) -> list[Face] | None:
    if isinstance(geometry, str | os.PathLike):
        return read_geometry(Path(geometry))
    faces = None if geometry is None else list(geometry) if isinstance(geometry, list | tuple) else [geometry]
    if not all(isinstance(each, Face) for each in faces or ()):
        raise FacemendError("a geometry is the folder that analyze wrote, or faces that it returned")
    return faces  # type: ignore[return-value]


@dataclass(frozen=True, kw_only=True)
class Job:
    model: Model
    seed: int = 0
    face: FaceChoice = None
    aligned: bool = False
    geometry: Sequence[Face] | None = None

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise FacemendError(f"the seed must not be negative, but is {self.seed}")
        if self.geometry is not None and not isinstance(self.face, int | None):
            raise FacemendError("a geometry says where its faces are; give --face as a number, or leave it out")

    def _given(self, photo: Photo) -> Sequence[Face] | None:
        """The faces of the geometry that are to be used."""
        if self.geometry is None:
            return None
        for width, height in {each.photo_size for each in self.geometry} - {photo.size}:
            raise FacemendError(f"the geometry is of a {width}x{height} photo, not of {photo.size[0]}x{photo.size[1]}")
        return [self.geometry[numbered(self.face, len(self.geometry))]] if isinstance(self.face, int) else self.geometry

    def _faces(self, photo: Photo, mask: np.ndarray | None) -> Sequence[Face]:
        faces = self._given(photo) or analyze_photo(
            photo, mask, self.model, face=self.face, aligned=self.aligned, least_share=BYSTANDER
        )
        if not faces:
            raise FacemendError("no face was found in the photo; --face X,Y,W,H names one")
        return faces


@dataclass(frozen=True, kw_only=True)
class FillJob(Job):
    regions: Sequence[str] = ()
    grow: int = 0
    invert: bool = False
    reference: Reference | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        regions.check(self.regions)
        if self.reference and not self.model.painter.takes_guide:
            raise FacemendError("only the model mend can use a reference")
        if any(each.changes for each in self.geometry or ()) and not self.model.painter.obeys_shape:
            raise FacemendError("only the models mend and fcenet can follow a geometry")

    def run(self, photo: Photo, mask: Picture | None) -> Filled:
        if mask is None and not self.regions:
            raise FacemendError("give a mask, or a region such as --region eyes")
        known = self._given(photo)
        hole = None if mask is None else read_mask(mask, photo.size, invert=self.invert)
        if regions.TRANSPARENT in self.regions:
            photo, erased = regions.erased(photo)
            hole = erased if hole is None else hole | erased
        if set(self.regions) - {regions.TRANSPARENT}:
            faces = self._faces(photo, hole)
            known = known or (faces if mask is None else None)
            hole = np.zeros(photo.size[::-1], np.uint8) if hole is None else hole
            regions.draw(hole, faces, self.regions)
        assert hole is not None
        return fill_photo(
            photo,
            grown(hole, self.grow),
            self.model,
            seed=self.seed,
            face=self.face,
            aligned=self.aligned,
            known=known or None,
            reference=self.reference,
        )


@dataclass(frozen=True, kw_only=True)
class EditJob(Job):
    amounts: Mapping[str, float] = field(default_factory=dict)  # By slider.
    donor: Face | None = None
    part: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        sliders.check(self.amounts)
        if (self.donor is None) != (self.part is None) or self.part not in (None, *PARTS):
            raise FacemendError(f"--like and --part go together, and the part is one of {', '.join(PARTS)}")
        if not self.model.painter.obeys_shape:
            raise FacemendError("only the models mend and fcenet can edit a face")

    def targets(self, photo: Photo) -> list[Face]:
        """The faces to edit, each with all its changes."""
        return [reshaped(each, self.amounts, self.donor, self.part) for each in self._faces(photo, None)]

    def run(self, photo: Photo) -> Photo:
        result = photo.copy()
        for face in self.targets(photo):
            if patch := edit_face(result, face, self.model, self.seed):
                result.put(*patch)
        return result
