"""Masks made from the photo itself: parts of its faces, and what was erased from it."""

import dataclasses
from collections.abc import Sequence

import cv2
import numpy as np

from facemend.errors import FacemendError
from facemend.face import areas
from facemend.names import REGIONS
from facemend.pictures.photo import Photo
from facemend.pipeline.analysis import Face

TRANSPARENT = "transparent"


def check(regions: Sequence[str]) -> None:
    if unknown := [name for name in regions if name not in REGIONS]:
        raise FacemendError(f"there is no region {unknown[0]!r}; choose from {', '.join(REGIONS)}")


def outlines(face: Face) -> dict[str, np.ndarray]:
    """Each region of a face as a polygon of whole pixels of the photo."""
    polygons = areas.outlines(face.estimate.landmarks)
    return {name: face.frame.to_photo(points).round().astype(np.int32) for name, points in polygons.items()}


def draw(mask: np.ndarray, faces: Sequence[Face], regions: Sequence[str]) -> None:
    for face in faces:
        for name, polygon in outlines(face).items():
            if name in regions:
                cv2.fillPoly(mask, [polygon], (255,))


def erased(photo: Photo) -> tuple[Photo, np.ndarray]:
    """The mask of what is not opaque, and the photo made opaque there.

    The background of a cut-out, which reaches two corners of the picture, stays clear if anything else is erased.
    """
    if photo.alpha is None or (opaque := np.iinfo(photo.alpha.dtype).max) == photo.alpha.min():
        raise FacemendError("the photo has no transparent part to fill")
    count, labels = cv2.connectedComponents((photo.alpha < opaque).view(np.uint8))
    wanted = np.bincount(labels[[0, 0, -1, -1], [0, -1, 0, -1]], minlength=count) < 2
    wanted[0] = False
    mask = wanted[labels.view(np.int32)] if wanted.any() else labels > 0
    alpha = np.where(mask, photo.alpha.dtype.type(opaque), photo.alpha)
    return dataclasses.replace(photo, alpha=alpha), mask.view(np.uint8) * np.uint8(255)
