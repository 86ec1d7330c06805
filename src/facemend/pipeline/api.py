"""The functions that Python users, and the command line, call."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from facemend.errors import FacemendWarning
from facemend.files import refuse_existing
from facemend.models.catalogue import load_model
from facemend.pictures.decoding import Picture
from facemend.pictures.masks import read_mask
from facemend.pictures.reading import read_photo
from facemend.pictures.writing import format_for, write_photo
from facemend.pipeline.analysis import Face, analyze_photo
from facemend.pipeline.filling import fill_photo

__all__ = ["Face", "analyze", "fill"]


def fill(
    photo: Picture,
    mask: Picture,
    model: str | os.PathLike[str] = "mend",
    *,
    seed: int = 0,
    face: Sequence[float] | None = None,
    aligned: bool = False,
    grow: int = 0,
    invert: bool = False,
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> np.ndarray | Image.Image:
    """Fill the white part of `mask` in `photo`. An array in gives an array out, anything else a PIL image.

    Args:
        photo: A path, a PIL image or an array (grey or RGB, with or without alpha; 8 or 16 bits).
        mask: The same kinds. White means fill.
        model: "mend", "telea", or a file or folder that `facemend export` wrote.
        seed: Chooses the grain. The same input and seed give the same output.
        face: x, y, width and height of the face to fill, in place of the search.
        aligned: The photo is an aligned square crop already.
        grow: Pixels by which to widen the mask.
        invert: Black means fill.
        output: Also write the result to this file, at full depth and with the photo's metadata.
        overwrite: Allow `output` to exist.

    Raises:
        FacemendError: An input cannot be used. Nothing is written.

    Warns:
        FacemendWarning: The mask is empty, or some of it got a classical fill.
    """
    if output is not None:
        refuse_existing(Path(output), overwrite)
    source = read_photo(photo)
    if output is not None:
        format_for(source, Path(output))
    hole = read_mask(mask, source.size, grow=grow, invert=invert)
    filled = fill_photo(source, hole, load_model(model), seed=seed, face=face, aligned=aligned)
    if output is not None:
        write_photo(filled.photo, Path(output))
    if filled.notice:
        warnings.warn(filled.notice, FacemendWarning, stacklevel=2)
    return filled.photo.as_array().reshape(photo.shape) if isinstance(photo, np.ndarray) else filled.photo.as_image()


def analyze(
    photo: Picture,
    mask: Picture | None = None,
    *,
    model: str | os.PathLike[str] = "mend",
    face: Sequence[float] | None = None,
    aligned: bool = False,
) -> list[Face]:
    """Every face in `photo`, from left to right. What `mask` hides is not read, but estimated.

    The arguments are those of `fill`.
    """
    source = read_photo(photo)
    hole = np.zeros(source.size[::-1], np.uint8) if mask is None else read_mask(mask, source.size)
    return analyze_photo(source, hole, load_model(model), face=face, aligned=aligned)
