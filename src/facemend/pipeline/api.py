"""The functions that Python users, and the command line, call."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from facemend.errors import FacemendWarning
from facemend.models.catalogue import load_model
from facemend.pictures.decoding import Picture
from facemend.pictures.masks import read_mask
from facemend.pictures.photo import Photo
from facemend.pictures.reading import read_for, read_photo
from facemend.pictures.writing import write_photo
from facemend.pipeline import geometry_files
from facemend.pipeline.analysis import Face, analyze_photo, read_donor
from facemend.pipeline.jobs import EditJob, FillJob, GeometrySource, faces_of
from facemend.pipeline.locating import FaceChoice
from facemend.pipeline.reference import Reference

__all__ = ["Face", "analyze", "edit", "fill"]

PathLike = str | os.PathLike[str]


def fill(
    photo: Picture,
    mask: Picture | None = None,
    model: PathLike = "mend",
    *,
    region: str | Sequence[str] = (),
    reference: Picture | None = None,
    geometry: GeometrySource | None = None,
    seed: int = 0,
    face: FaceChoice = None,
    aligned: bool = False,
    grow: int = 0,
    invert: bool = False,
    output: PathLike | None = None,
    overwrite: bool = False,
) -> np.ndarray | Image.Image:
    """Fill the white part of `mask` in `photo`. An array in gives an array out, anything else a PIL image.

    Args:
        photo: A path, a PIL image or an array (grey or RGB, with or without alpha; 8 or 16 bits).
        mask: The same kinds. White means fill.
        model: "mend", "fcenet", "degnet", "telea", or a file or folder that `facemend export` wrote.
        region: In place of a mask or besides it, one or more of "eyes", "left-eye", "right-eye", "brows", "nose",
            "mouth", "lower-face" and "transparent".
        reference: Another photo of the same person, from which the hidden part takes its look.
        geometry: The shape to fill in: faces from `analyze` after `Face.changed`, or the folder that it wrote.
        seed: 0 gives the likeliest shape, and each other seed a variant. The same seed gives the same output.
        face: The face to fill: its number from the left, the first being 1, or its x, y, width and height.
        aligned: The photo is an aligned square crop already.
        grow: Pixels by which to widen the mask.
        invert: Black means fill.
        output: Also write the result to this file, at full depth and with the photo's metadata.
        overwrite: Allow `output` to exist.

    Raises:
        FacemendError: An input cannot be used. Nothing is written.

    Warns:
        FacemendWarning: The mask is empty, some of it got a classical fill, or the reference was not used.
    """
    source, loaded = read_for(photo, [] if output is None else [Path(output)], overwrite), load_model(model)
    job = FillJob(
        model=loaded,
        seed=seed,
        face=face,
        aligned=aligned,
        geometry=faces_of(geometry),
        regions=[region] if isinstance(region, str) else region or (),
        grow=grow,
        invert=invert,
        reference=None if reference is None else Reference.read(reference, loaded),
    )
    filled = job.run(source, mask)
    result = _delivered(filled.photo, photo, output)
    for notice in filled.notices:
        warnings.warn(notice, FacemendWarning, stacklevel=2)
    return result


def edit(
    photo: Picture,
    *,
    smile: float = 0,
    mouth_open: float = 0,
    eye_open: float = 0,
    brow_height: float = 0,
    nose_width: float = 0,
    lip_fullness: float = 0,
    face_width: float = 0,
    geometry: GeometrySource | None = None,
    like: Picture | None = None,
    part: str | None = None,
    model: PathLike = "mend",
    seed: int = 0,
    face: FaceChoice = None,
    aligned: bool = False,
    output: PathLike | None = None,
    overwrite: bool = False,
) -> np.ndarray | Image.Image:
    """Change the shape of every face in `photo`, or of the one that `face` names.

    The sliders run from -1 to 1. `like` is a photo of a donor, whose `part` ("eyes", "nose", "mouth" or "shape")
    the face takes the form of. The other arguments, and the result, are as for `fill`.
    """
    source, loaded = read_for(photo, [] if output is None else [Path(output)], overwrite), load_model(model)
    amounts = {
        "smile": smile,
        "mouth_open": mouth_open,
        "eye_open": eye_open,
        "brow_height": brow_height,
        "nose_width": nose_width,
        "lip_fullness": lip_fullness,
        "face_width": face_width,
    }
    donor = None if like is None else read_donor(like, loaded)
    job = EditJob(
        model=loaded,
        seed=seed,
        face=face,
        aligned=aligned,
        geometry=faces_of(geometry),
        amounts=amounts,
        donor=donor,
        part=part,
    )
    return _delivered(job.run(source), photo, output)


def analyze(
    photo: Picture,
    mask: Picture | None = None,
    *,
    model: PathLike = "mend",
    face: FaceChoice = None,
    aligned: bool = False,
    grow: int = 0,
    invert: bool = False,
    output: PathLike | None = None,
    overwrite: bool = False,
) -> list[Face]:
    """Every face in `photo`, from left to right. What `mask` hides is not read, but estimated.

    `output` is a folder for geometry.json, each face's parsing and an overlay. The other arguments are those of `fill`.
    """
    source = read_photo(photo)
    hole = None if mask is None else read_mask(mask, source.size, grow=grow, invert=invert)
    faces = analyze_photo(source, hole, load_model(model), face=face, aligned=aligned)
    if output is not None:
        geometry_files.write_geometry(faces, source, Path(output), overwrite)
    return faces


def _delivered(result: Photo, given: Picture, output: PathLike | None) -> np.ndarray | Image.Image:
    if output is not None:
        write_photo(result, Path(output))
    return result.as_array().reshape(given.shape) if isinstance(given, np.ndarray) else result.as_image()
