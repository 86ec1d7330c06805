"""From a path, a PIL image or an array to upright pixels. Photos and masks both come in through here."""

import io
import os
import struct
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageCms, UnidentifiedImageError

from facemend.errors import FacemendError, TooLargeError
from facemend.pictures.metadata import Metadata, displayed, orientation_of


@dataclass(frozen=True)
class Upload:
    """A file that is only in memory."""

    name: str
    content: bytes = field(repr=False)


Picture = str | os.PathLike[str] | Image.Image | np.ndarray | Upload

MOST_PIXELS = 200_000_000
_BAND_PIXELS = 2**18
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "BMP", "GIF", "PPM", "JPEG2000")

pillow_heif.register_heif_opener(thumbnails=False)
# Pillow refuses twice this many pixels, which by default is a little under our limit.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS // 2)


def pictures_in(folder: Path) -> list[Path]:
    """The files that are named as pictures, in sub-folders too. Hidden files and folders are left out."""
    suffixes = {suffix for suffix, name in Image.registered_extensions().items() if name in (*FORMATS, "MPO")}
    files = (each for each in sorted(folder.rglob("*")) if each.suffix.lower() in suffixes and not each.is_dir())
    return [each for each in files if not any(part.startswith(".") for part in each.relative_to(folder).parts)]


def name_of(picture: Picture, role: str) -> str:
    """What messages call a picture."""
    if isinstance(picture, str | os.PathLike):
        return os.fspath(picture)
    if isinstance(picture, Upload):
        return picture.name or f"the {role}"
    return str(getattr(picture, "filename", "") or f"the {role}")


def decode(picture: Picture, role: str) -> tuple[np.ndarray, Metadata]:
    """H x W x channels (grey, grey and alpha, RGB or RGBA). An array keeps its type."""
    name = name_of(picture, role)
    if isinstance(picture, np.ndarray):
        if picture.ndim not in (2, 3) or not picture.size or np.atleast_3d(picture).shape[2] > 4:
            raise FacemendError(f"{name}: must be height x width, with up to 4 channels, but has shape {picture.shape}")
        _check_size(name, picture.shape[1], picture.shape[0])
        return np.atleast_3d(picture), Metadata()
    if not isinstance(picture, str | os.PathLike | Image.Image | Upload):
        raise FacemendError(f"{name}: must be a path, a PIL image or a NumPy array, not {type(picture).__name__}")
    try:
        if isinstance(picture, Image.Image):
            return _pixels(picture, name)
        with io.BytesIO(picture.content) if isinstance(picture, Upload) else Path(picture).open("rb") as file:
            return _read(file, name)
    except FacemendError:
        raise
    except Image.DecompressionBombError as error:
        raise TooLargeError(f"{name}: has more than the limit of {MOST_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise FacemendError(f"{name}: not a picture that facemend can read, or damaged or cut short") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error, ImageCms.PyCMSError) as error:
        cause = getattr(error, "strerror", None) or f"damaged or cut short ({' '.join(str(error).split())})"
        raise FacemendError(f"{name}: {cause}") from error


def _check_size(name: str, width: int, height: int) -> None:
    if not 0 < width * height <= MOST_PIXELS:
        raise TooLargeError(f"{name}: is {width}x{height}; the limit is {MOST_PIXELS // 10**6} megapixels")


def _read(file: BinaryIO, name: str) -> tuple[np.ndarray, Metadata]:
    file = file if file.seekable() else io.BytesIO(file.read())
    if not file.read(1):
        raise FacemendError(f"{name}: the file is empty")
    with Image.open(file, formats=FORMATS) as image:
        if _has_pages(image):
            raise FacemendError(f"{name}: has several frames or pages; save the one to fill as a file of its own")
        is_deep_colour = image.mode in ("RGB", "RGBA") and any(";16" in str(tile.args) for tile in image.tile)
        if not (is_deep_colour and image.format in ("PNG", "TIFF")):
            return _pixels(image, name)
        # Pillow reads 16-bit colour as 8 bits. It still checks the file and reads the metadata.
        _, metadata = _pixels(image, name)
        file.seek(0)
        pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
        if pixels is None:
            raise FacemendError(f"{name}: its 16-bit colour cannot be decoded")
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)
        return displayed(pixels, orientation_of(image)), metadata


def _has_pages(image: Image.Image) -> bool:
    """Whether there are further frames, other than the previews that phones and scanners add."""
    if image.format in ("MPO", "HEIF") or not getattr(image, "is_animated", False):
        return False
    image.seek(1)
    is_preview = image.format == "TIFF" and image.getexif().get(254, 0) & 1  # NewSubfileType: reduced resolution
    image.seek(0)
    return not is_preview


def _pixels(image: Image.Image, name: str) -> tuple[np.ndarray, Metadata]:
    _check_size(name, *image.size)
    metadata = Metadata.of(image)
    image.load()
    orientation = orientation_of(image)  # After loading, because Pillow turns a TIFF itself.
    if image.mode == "CMYK":
        if metadata.icc_profile:
            profiles = io.BytesIO(metadata.icc_profile), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, *profiles, outputMode="RGB") or image
        metadata = replace(metadata, icc_profile=None)
    if image.mode not in ("I", "F") and not image.mode.startswith("I;16"):
        mode = ("L" if image.mode in ("1", "L", "LA", "La") else "RGB") + "A" * image.has_transparency_data
        image = image if image.mode == mode else image.convert(mode)
    pixels = _as_array(image)
    if pixels.dtype.kind in "iu" and pixels.itemsize > 1 and 0 <= pixels.min() <= pixels.max() < 2**16:
        pixels = pixels.astype(np.uint16)
    return displayed(np.atleast_3d(pixels), orientation), metadata


def _as_array(image: Image.Image) -> np.ndarray:
    """Band by band, because Pillow makes two more copies of whatever it hands to NumPy."""
    (width, height), sample = image.size, np.asarray(image.crop((0, 0, 1, 1)))
    pixels = np.empty((height, width, *sample.shape[2:]), sample.dtype.newbyteorder("="))
    rows = 1 + _BAND_PIXELS // width
    for top in range(0, height, rows):
        pixels[top : top + rows] = image.crop((0, top, width, min(top + rows, height)))
    return pixels
