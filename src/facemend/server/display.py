"""Pictures as the editor shows them: 8 bits of sRGB."""

import io
import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from fastapi import Response
from PIL import Image, ImageCms

from facemend.pictures.boxes import Box
from facemend.pictures.photo import Photo, to_8_bits

LOSSLESS_PIXELS = 4_000_000  # A larger photo is shown as a JPEG, which is much quicker to make.
TILE = 256


@lru_cache(maxsize=4)
def _to_srgb(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), "RGB", "RGB")
    except ImageCms.PyCMSError:  # Such as a grey profile.
        return None


def shown(photo: Photo, box: Box) -> np.ndarray:
    """A part of a photo, as RGBA."""
    part, profile = photo.part(box), photo.metadata.icc_profile
    colours = part.as_rgb()
    if transform := profile and _to_srgb(profile):
        colours = np.asarray(transform.apply(Image.fromarray(colours)))
    rgba = cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA)
    if part.alpha is not None:
        rgba[..., 3] = to_8_bits(part.alpha)
    return rgba


def picture(rgba: np.ndarray, lossless: bool) -> Response:
    if lossless or rgba.size <= 4 * LOSSLESS_PIXELS:
        return Response(cv2.imencode(".png", cv2.cvtColor(rgba, cv2.COLOR_RGBA2BGRA))[1].data, media_type="image/png")
    return Response(cv2.imencode(".jpg", cv2.cvtColor(rgba, cv2.COLOR_RGBA2BGR))[1].data, media_type="image/jpeg")


def changed_tiles(before: Photo, after: Photo, area: Box) -> list[Box]:
    """Boxes that hold every changed pixel of an area, with a margin."""
    tiles = area.grown(8).cut_to(Box.whole(before.pixels)).tiles(TILE) if area.area else ()
    return [each for each in tiles if not np.array_equal(before.part(each).as_array(), after.part(each).as_array())]


def patches(photo: Photo, boxes: Sequence[Box], facts: Mapping[str, Any]) -> Response:
    """The length of a JSON header in four bytes, the header, and the bare pixels of each box that it lists."""
    header = json.dumps({"boxes": [(*each[:2], *each.size) for each in boxes], **facts}).encode()
    parts: list[bytes | memoryview] = [
        len(header).to_bytes(4, "big"),
        header,
        *(shown(photo, each).data for each in boxes),
    ]
    return Response(b"".join(parts), media_type="application/octet-stream")
