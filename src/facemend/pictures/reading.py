"""Reading a photo."""

import numpy as np

from facemend.errors import FacemendError
from facemend.pictures.decoding import Picture, decode, name_of
from facemend.pictures.photo import Photo


def read_photo(picture: Picture, role: str = "photo") -> Photo:
    pixels, metadata = decode(picture, role)
    if pixels.dtype.kind != "u" or pixels.itemsize > 2:
        raise FacemendError(f"{name_of(picture, role)}: must have 8 or 16 bits (uint8 or uint16), not {pixels.dtype}")
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    if pixels.shape[2] % 2:
        return Photo(np.ascontiguousarray(pixels), None, metadata)
    return Photo(np.ascontiguousarray(pixels[..., :-1]), np.ascontiguousarray(pixels[..., -1]), metadata)
