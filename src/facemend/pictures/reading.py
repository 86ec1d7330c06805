"""Reading a photo."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facemend.errors import FacemendError
from facemend.files import refuse_existing
from facemend.pictures.decoding import Picture, decode, name_of
from facemend.pictures.photo import Photo
from facemend.pictures.writing import format_for


def read_photo(picture: Picture, role: str = "photo") -> Photo:
    pixels, metadata = decode(picture, role)
    if pixels.dtype.kind != "u" or pixels.itemsize > 2:
        raise FacemendError(f"{name_of(picture, role)}: must have 8 or 16 bits (uint8 or uint16), not {pixels.dtype}")
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    if pixels.shape[2] % 2:
        return Photo(np.ascontiguousarray(pixels), None, metadata)
    return Photo(np.ascontiguousarray(pixels[..., :-1]), np.ascontiguousarray(pixels[..., -1]), metadata)


def read_for(photo: Picture, outputs: Sequence[Path], overwrite: bool) -> Photo:
    """Read a photo, once it is clear that the outputs can be written."""
    for output in outputs:
        refuse_existing(output, overwrite)
        format_for(None, output)
    return read_photo(photo)
