"""The folder that `facemend analyze` writes and `--geometry` reads (docs/steering.md has the format)."""

import base64
import io
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from facemend.errors import FacemendError
from facemend.face import parsing
from facemend.face.alignment import CROP, Frame
from facemend.face.edits import Shape
from facemend.face.landmarks import COUNT
from facemend.files import atomic, refuse_existing
from facemend.pictures.boxes import Box
from facemend.pictures.decoding import Picture, Upload, name_of
from facemend.pictures.photo import Photo, to_8_bits
from facemend.pictures.reading import read_photo
from facemend.pipeline.analysis import Face

FORMAT_VERSION = 1
FILE_NAME = "geometry.json"
OVERLAY_NAME = "overlay.jpg"
MOST_BYTES = 4_000_000
STRAY = 20  # A colour further than this from every class's is the soft edge of a brush, or a mistake.


def describe(faces: Sequence[Face], size: tuple[int, int]) -> dict[str, Any]:
    """The content of geometry.json, but for the names of the parsings."""
    return {"format": FORMAT_VERSION, "width": size[0], "height": size[1], "faces": list(map(_entry, faces))}


def _entry(face: Face) -> dict[str, Any]:
    frame, estimate = face.frame, face.estimate
    return {
        "box": face.box,
        "landmarks": face.landmarks.round(3).tolist(),
        "estimate": {
            "frame": [frame.centre.real, frame.centre.imag, frame.axis.real, frame.axis.imag],
            "landmarks": estimate.landmarks.astype(float).tolist(),
            "parsing": base64.b64encode(zlib.compress(estimate.parsing.tobytes())).decode(),
        },
    }


def parsing_png(face: Face) -> bytes:
    image = Image.fromarray(face.parsing)
    image.putpalette(parsing.PALETTE[: len(parsing.CLASSES)].tobytes())
    image.save(content := io.BytesIO(), "PNG", compress_level=3)
    return content.getvalue()


def write_geometry(faces: Sequence[Face], photo: Photo, folder: Path, overwrite: bool) -> None:
    content, files = describe(faces, photo.size), {}
    for number, (face, entry) in enumerate(zip(faces, content["faces"], strict=True), 1):
        entry["parsing"] = f"parsing-{number}.png"
        files[entry["parsing"]] = parsing_png(face)
    Image.fromarray(_overlay(faces, photo)).save(overlay := io.BytesIO(), "JPEG", quality=92, subsampling=0)
    files |= {OVERLAY_NAME: overlay.getvalue(), FILE_NAME: _text(content).encode()}
    for name in reversed(files):
        refuse_existing(folder / name, overwrite)
    for name, data in files.items():
        with atomic(folder / name) as scratch:
            scratch.write_bytes(data)


def _text(value: Any, depth: int = 0) -> str:
    """JSON with each landmark that is meant to be edited on a line of its own."""
    indent = "\n" + "  " * (depth + 1)
    if isinstance(value, dict):
        items = [f'"{key}": {json.dumps(each) if depth > 2 else _text(each, depth + 1)}' for key, each in value.items()]
        return "{" + indent + f",{indent}".join(items) + indent[:-2] + "}"
    if isinstance(value, list) and value and isinstance(value[0], list | dict):
        return "[" + indent + f",{indent}".join(_text(each, depth + 1) for each in value) + indent[:-2] + "]"
    return json.dumps(value)


def _overlay(faces: Sequence[Face], photo: Photo) -> np.ndarray:
    """The photo with each face's number, parsing and landmarks, which are numbered where there is room."""
    picture = photo.as_rgb().copy()
    for face in faces:
        part = Box.around(face.frame.corners()).cut_to(Box.whole(picture)).slices
        labels = face.parsing[part]
        blend = cv2.addWeighted(picture[part], 0.65, parsing.PALETTE[labels], 0.35, 0)
        picture[part] = np.where(labels[..., None] > 0, blend, picture[part])
    for number, face in enumerate(faces, 1):
        unit, font = face.frame.side / CROP, cv2.FONT_HERSHEY_SIMPLEX
        for index, (x, y) in enumerate(face.landmarks.round().astype(int).tolist()):
            cv2.circle(picture, (x, y), round(0.8 * unit), (255, 255, 0), -1, cv2.LINE_AA)
            if unit > 2.5:
                cv2.putText(picture, str(index), (x + 4, y - 3), font, 0.09 * unit, (0, 0, 0), 1, cv2.LINE_AA)
        cv2.putText(picture, str(number), face.box[:2], font, unit, (255, 255, 0), round(1 + unit), cv2.LINE_AA)
    return picture


def read_geometry(source: Path | Upload, parsings: Sequence[Upload] = ()) -> list[Face]:
    """From the folder or its JSON file; or from an upload of that, and of the parsings if they were repainted."""
    if isinstance(source, Path):
        path = source / FILE_NAME if source.is_dir() else source
        try:
            with path.open("rb") as file:
                name, content = str(path), file.read(MOST_BYTES + 1)
        except OSError as error:
            raise FacemendError(f"{path}: {error.strerror}") from error
    else:
        name, content = source.name, source.content
    try:
        size, entries = _parsed(content)
        if parsings and len(parsings) != len(entries):
            raise FacemendError(f"has {len(entries)} faces, but {len(parsings)} parsings were sent")
        faces = []
        for index, entry in enumerate(entries):
            picture: Picture | None = parsings[index] if parsings else None
            if isinstance(source, Path) and isinstance(entry, dict) and entry.get("parsing") is not None:
                if not isinstance(entry["parsing"], str):
                    raise FacemendError(f"faces[{index}].parsing must be a file's name")
                picture = path.parent / entry["parsing"]
            faces.append(_face(entry, f"faces[{index}]", size, picture))
    except FacemendError as error:
        raise FacemendError(f"{name}: {error}") from error
    return faces


def _parsed(content: bytes) -> tuple[tuple[int, int], list[Any]]:
    if len(content) > MOST_BYTES:
        raise FacemendError(f"is larger than the limit of {MOST_BYTES // 10**6} MB")
    try:
        root = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise FacemendError(f"not valid JSON ({error})") from error
    version, width, height = (int(_numbers(root, "", key, ())) for key in ("format", "width", "height"))
    if version > FORMAT_VERSION:
        raise FacemendError(f"format {version} was written by a newer facemend; upgrade to read it")
    if not (width > 0 and height > 0):
        raise FacemendError("width and height must be above 0")
    if not isinstance(entries := _field(root, "", "faces"), list):
        raise FacemendError("faces must be a list")
    return (width, height), entries


def _field(holder: Any, within: str, key: str) -> Any:
    if not isinstance(holder, dict) or key not in holder:
        raise FacemendError(f"{within}{key} is missing")
    return holder[key]


def _numbers(holder: Any, within: str, key: str, shape: tuple[int, ...]) -> np.ndarray:
    def check(value: Any, name: str, shape: tuple[int, ...]) -> None:
        if not shape:
            if type(value) not in (int, float) or not abs(value) < 1e6:
                raise FacemendError(f"{name} must be a number below a million, not {json.dumps(value)[:30]}")
        elif not isinstance(value, list) or len(value) != shape[0]:
            raise FacemendError(f"{name} must be a list of {shape[0]} {'points' if shape[1:] else 'numbers'}")
        else:
            for index, each in enumerate(value):
                check(each, f"{name}[{index}]", shape[1:])

    check(value := _field(holder, within, key), within + key, shape)
    return np.array(value, float)


def _face(entry: Any, name: str, size: tuple[int, int], picture: Picture | None) -> Face:
    estimate, within = _field(entry, f"{name}.", "estimate"), f"{name}.estimate."
    x, y, axis_x, axis_y = _numbers(estimate, within, "frame", (4,))
    frame, coded = Frame(complex(x, y), complex(axis_x, axis_y)), _field(estimate, within, "parsing")
    points = _numbers(estimate, within, "landmarks", (COUNT, 2))
    try:
        labels = np.frombuffer(zlib.decompressobj().decompress(base64.b64decode(coded), CROP**2), np.uint8)
        labels = labels.reshape(CROP, CROP)
    except (ValueError, TypeError, zlib.error) as error:
        raise FacemendError(f"{within}parsing is damaged; run analyze again") from error
    if not 4 <= frame.side <= 8 * max(size) or labels.max() >= len(parsing.CLASSES) or np.abs(points).max() > 4 * CROP:
        raise FacemendError(f"{name}.estimate was changed; edit only the landmarks above it")
    landmarks = _numbers(entry, f"{name}.", "landmarks", (COUNT, 2))
    repainted = None if picture is None else read_parsing(picture, size)
    try:
        return Face(frame, Shape(points, labels), size).changed(landmarks, repainted)
    except FacemendError as error:
        raise FacemendError(f"{name}.{error}") from error


def read_parsing(picture: Picture, size: tuple[int, int]) -> np.ndarray:
    """Classes by their colours, since paint programs reorder a palette or save without one."""
    photo, name = read_photo(picture, "parsing"), name_of(picture, "parsing")
    if photo.size != size:
        raise FacemendError(f"{name}: is {photo.size[0]}x{photo.size[1]}, but its photo is {size[0]}x{size[1]}")
    colours = photo.as_rgb().copy()
    if photo.alpha is not None:
        colours[to_8_bits(photo.alpha) < 128] = 0
    labels, stray = np.zeros(size[::-1], np.uint8), np.full(size[::-1], 255, np.uint8)
    for label, colour in enumerate(parsing.PALETTE[: len(parsing.CLASSES)].astype(float)):
        near = cv2.inRange(colours, colour - STRAY, colour + STRAY) > 0
        labels[near], stray[near] = label, 0
    if not stray.any():
        return labels
    depth, nearest = cv2.distanceTransformWithLabels(stray, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    if depth.max() > 4 + max(size) / 400:
        y, x = np.unravel_index(depth.argmax(), depth.shape)
        raise FacemendError(f"{name}: the colour #{colours[y, x].tobytes().hex()} at {x},{y} is that of no class")
    return labels[stray == 0][nearest - 1]
