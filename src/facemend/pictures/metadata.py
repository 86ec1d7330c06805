"""What is carried from a photo's file into the result's, and how a file is turned for display."""

import struct
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin
from PIL.ExifTags import IFD, Base

# The rest of the main directory describes the file's own layout. Thumbnails, maker notes, XMP and extra frames
# are left behind because they can hold a picture of what the user removed.
_DESCRIPTIVE = (
    Base.ImageDescription,
    Base.Make,
    Base.Model,
    Base.Software,
    Base.DateTime,
    Base.Artist,
    Base.Copyright,
    Base.Rating,
    Base.XPTitle,
    Base.XPComment,
    Base.XPAuthor,
    Base.XPKeywords,
    Base.XPSubject,
)
_LEFT_BEHIND = (Base.MakerNote, Base.ExifImageWidth, Base.ExifImageHeight, IFD.Interop)


@dataclass(frozen=True)
class JpegCoding:
    tables: dict[int, list[int]]
    subsampling: int
    orientation: int


@dataclass(frozen=True)
class Metadata:
    icc_profile: bytes | None = None
    exif: bytes | None = None
    dpi: tuple[float, float] | None = None
    jpeg: JpegCoding | None = None
    format: str | None = None  # Pillow's name of the source's.

    @classmethod
    def of(cls, image: Image.Image) -> "Metadata":
        source, kept = image.getexif(), Image.Exif()
        kept.update({tag: source[tag] for tag in _DESCRIPTIVE if tag in source and _is_writable(tag, source[tag])})
        for directory in (IFD.Exif, IFD.GPSInfo):
            tags = {tag: value for tag, value in source.get_ifd(directory).items() if tag not in _LEFT_BEHIND}
            if tags := {tag: value for tag, value in tags.items() if _is_writable(directory, {tag: value})}:
                kept[directory] = tags
        jpeg = None
        if isinstance(image, JpegImagePlugin.JpegImageFile) and image.mode != "CMYK":
            jpeg = JpegCoding(image.quantization, max(0, JpegImagePlugin.get_sampling(image)), orientation_of(image))
        x, y = map(float, image.info.get("dpi", (0, 0)))
        dpi = (x, y) if x > 1 and y > 1 else None
        return cls(image.info.get("icc_profile") or None, kept.tobytes() if kept else None, dpi, jpeg, image.format)

    def save_options(self) -> dict[str, Any]:
        """As Pillow names them."""
        return {name: value for name in ("icc_profile", "exif", "dpi") if (value := getattr(self, name))}

    def tags(self) -> Image.Exif:
        exif = Image.Exif()
        if self.exif:
            exif.load(self.exif)
        return exif


def _is_writable(tag: int, value: object) -> bool:
    """Cameras write tags of the wrong type, which Pillow reads but cannot write."""
    exif = Image.Exif()
    exif[tag] = value
    try:
        exif.tobytes()
    except (TypeError, ValueError, AttributeError, struct.error):
        return False
    return True


def orientation_of(image: Image.Image) -> int:
    orientation = image.getexif().get(Base.Orientation)
    return orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1


def displayed(stored: np.ndarray, orientation: int) -> np.ndarray:
    """Turn stored pixels (H x W x channels) as an EXIF orientation says."""
    turned = cv2.transpose(stored) if orientation > 4 else stored
    flip = (None, 1, -1, 0)[(orientation - 1) % 4]
    return np.atleast_3d(turned if flip is None else cv2.flip(turned, flip))


def as_stored(upright: np.ndarray, orientation: int) -> np.ndarray:
    return displayed(upright, {6: 8, 8: 6}.get(orientation, orientation))
