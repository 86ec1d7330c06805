"""Writing a photo with its metadata, in the format that the file's name asks for."""

import io
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import IFD, Base

from facemend.errors import FacemendError
from facemend.files import atomic
from facemend.pictures.metadata import as_stored
from facemend.pictures.photo import Photo, to_8_bits

_OPTIONS: dict[str, dict[str, Any]] = {
    "PNG": {"compress_level": 3},
    "JPEG": {"quality": 95, "subsampling": 0},
    "TIFF": {},
    "WEBP": {"lossless": True, "exact": True, "method": 1, "quality": 25},
    "AVIF": {"quality": 90, "subsampling": "4:4:4"},
    "HEIF": {"quality": 90},
    "BMP": {},
}
# Asking Pillow for these would import all its plug-ins.
_SUFFIXES = {
    "PNG": (".png",),
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif", ".hif"),
    "BMP": (".bmp",),
}
_FORMATS = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes}
_LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383, "HEIF": 16384, "AVIF": 32768}


def is_writable(path: PurePath) -> bool:
    return path.suffix.lower() in _FORMATS


def format_for(photo: Photo | None, path: PurePath) -> str:
    """Pillow's name of the format for `path`, if the photo, or without one any, can be written in it."""
    if not is_writable(path):
        raise FacemendError(f"{path}: cannot write this format; use .png, .jpg, .tif, .webp, .avif, .heic or .bmp")
    if isinstance(path, Path) and path.is_dir():
        raise FacemendError(f"{path}: is a folder")
    name = _FORMATS[path.suffix.lower()]
    if photo is None:
        return name
    if name in ("JPEG", "BMP") and photo.alpha is not None and photo.alpha.min() < np.iinfo(photo.alpha.dtype).max:
        raise FacemendError(f"{path}: {name} cannot hold the photo's transparency; use .png")
    if name in _LONGEST_SIDE and max(photo.size) > _LONGEST_SIDE[name]:
        raise FacemendError(f"{path}: {name} holds at most {_LONGEST_SIDE[name]} pixels a side; use .png")
    return name


def write_photo(photo: Photo, path: Path) -> None:
    format_for(photo, path)
    with atomic(path) as scratch, scratch.open("w+b") as file:
        write_as(photo, path, file)


def write_as(photo: Photo, path: PurePath, file: BinaryIO) -> None:
    """Into an open file, what would be written to `path`."""
    name = format_for(photo, path)
    try:
        _encode(photo, name, file)
    except (ValueError, RuntimeError) as error:
        raise FacemendError(f"{path}: cannot be written as {name} ({error}); try .png") from error


def _encode(photo: Photo, name: str, file: BinaryIO) -> None:
    is_deep = photo.pixels.dtype == np.uint16 and name in ("PNG", "TIFF")
    if name == "JPEG":
        _write_jpeg(photo, file)
    elif is_deep and name == "TIFF":
        _write_deep_tiff(photo, file)
    elif is_deep and photo.as_array().ndim == 3:
        _write_deep_png(photo, file)
    else:
        image = (replace(photo, alpha=None) if name == "BMP" else photo).as_image(is_deep)
        image.save(file, name, **_OPTIONS[name], **photo.metadata.save_options())


def _write_jpeg(photo: Photo, file: BinaryIO) -> None:
    """A JPEG is coded as its source was, on the same grid of blocks, so that the rest of it hardly changes."""
    pixels, options = to_8_bits(photo.pixels), _OPTIONS["JPEG"] | photo.metadata.save_options()
    if coding := photo.metadata.jpeg:
        del options["quality"]
        options |= {"qtables": coding.tables, "subsampling": coding.subsampling}
        if coding.orientation != 1:
            pixels, options["exif"] = as_stored(pixels, coding.orientation), photo.metadata.tags()
            options["exif"][Base.Orientation] = coding.orientation
    # Pillow codes a buffer of one or four channels where it lies, and would copy one of three.
    mode, pixels = ("L", pixels) if pixels.shape[2] == 1 else ("RGBX", cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA))
    Image.frombuffer(mode, pixels.shape[1::-1], np.ascontiguousarray(pixels), "raw", mode, 0, 1).save(
        file, "JPEG", **options
    )


def _write_deep_png(photo: Photo, file: BinaryIO) -> None:
    """OpenCV codes the pixels, and Pillow the chunks of metadata that go between the header and them."""
    order = [2, 1, 0] if photo.pixels.shape[2] == 3 else [0, 0, 0]
    pixels = np.dstack([photo.pixels[..., order], *([] if photo.alpha is None else [photo.alpha])])
    coded, sample, header = cv2.imencode(".png", pixels)[1].data, io.BytesIO(), 33
    Image.new("RGB", (1, 1)).save(sample, "PNG", **photo.metadata.save_options())
    chunks = sample.getvalue()[header : sample.getvalue().rindex(b"IDAT") - 4]
    file.writelines([coded[:header], chunks, coded[header:]])


def _write_deep_tiff(photo: Photo, file: BinaryIO) -> None:
    """One uncompressed strip behind a directory that Pillow writes."""
    pixels, metadata = np.atleast_3d(photo.as_array()).astype("<u2"), photo.metadata
    (height, width, channels), exif = pixels.shape, metadata.tags()
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags.update({tag: exif.get_ifd(tag) if tag in (IFD.Exif, IFD.GPSInfo) else exif[tag] for tag in exif})
    layout: dict[int, Any] = {
        Base.ImageWidth: width,
        Base.ImageLength: height,
        Base.BitsPerSample: (16,) * channels,
        Base.Compression: 1,
        Base.PhotometricInterpretation: 2 if channels > 2 else 1,
        Base.StripOffsets: 0,  # Pillow adds the directory's length.
        Base.SamplesPerPixel: channels,
        Base.RowsPerStrip: height,
        Base.StripByteCounts: pixels.nbytes,
    }
    tags.update(layout)
    if photo.alpha is not None:
        tags[Base.ExtraSamples] = 2
    if metadata.icc_profile:
        tags[Base.InterColorProfile] = metadata.icc_profile
    if metadata.dpi:
        tags[Base.XResolution], tags[Base.YResolution], tags[Base.ResolutionUnit] = *metadata.dpi, 2
    tags.save(file)
    file.write(np.ascontiguousarray(pixels).data)
