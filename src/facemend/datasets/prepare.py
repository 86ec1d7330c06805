"""A user's own photos into a data folder, aligned and labelled by `mend`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from facemend.datasets.shards import ShardWriter, encode
from facemend.datasets.splits import Splitter
from facemend.datasets.tables import LARGE_SIDE, PHOTO_SIDE
from facemend.errors import FacemendError
from facemend.face.alignment import CROP, LOOSE_EYES_AND_MOUTH, Frame, as_complex
from facemend.face.landmarks import TO_FIVE_POINTS
from facemend.face.parsing import OUTSIDE
from facemend.files import atomic
from facemend.models.catalogue import load_model
from facemend.pictures.reading import read_photo
from facemend.pipeline.analysis import Face, analyze_photo
from facemend.pipeline.canvas import Canvas
from facemend.progress import shown

SMALLEST_CROP = 80  # A smaller face is too soft to learn from; it goes into the table of photos only.


def _by_the_eyes(face: Face, width: int, height: int) -> Frame:
    """FCENet's crop: the eyes where CelebA's loose crop has them."""
    ours, theirs = as_complex((TO_FIVE_POINTS @ face.landmarks)[:2]), as_complex(LOOSE_EYES_AND_MOUTH[:2])
    step = complex((ours[1] - ours[0]) / (theirs[1] - theirs[0]))
    return Frame(complex(ours[0] + step * (63.5 + 63.5j - theirs[0])), 64 * step)


def _central_square(face: Face, width: int, height: int) -> Frame:
    """DEGNet's crop: 178 px of CelebA's 178 x 218, and the whole of a CelebA-HQ picture."""
    side = min(width, height)
    return Frame.upright((width - side) // 2, (height - side) // 2, side)


CROPS: dict[str, Callable[[Face, int, int], Frame]] = {
    "aligned": lambda face, *_: Frame.of_landmarks(face.landmarks),
    "fcenet": _by_the_eyes,
    "degnet": _central_square,
}


@dataclass(frozen=True)
class Prepared:
    rows: dict[tuple[str, str], int]  # By table and split.
    skipped: list[str]  # A line for each file that gave no face, with the cause.


def prepare(folder: Path, data: Path, split_of: Splitter, crop: str = "aligned") -> Prepared:
    if crop not in CROPS:
        raise FacemendError(f"there is no crop {crop!r}; choose from {', '.join(CROPS)}")
    if not folder.is_dir():
        raise FacemendError(f"{folder}: not a folder")
    if data.exists():
        raise FacemendError(f"{data}: exists already; choose another name")
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    skipped = []
    with atomic(data) as scratch:
        writer = ShardWriter(scratch)
        for name in shown(names, "photos"):
            try:
                if (split := split_of(name.as_posix())) is None:
                    raise FacemendError(f"{folder / name}: not in the split list")
                _add(writer, folder / name, name.as_posix().encode(errors="replace").decode(), split, crop)
            except FacemendError as error:
                skipped.append(str(error))
        writer.finish()
        if not any(table == "faces" for table, _ in writer.rows):
            raise FacemendError(f"{folder}: gave no face" + (f" (for one, {skipped[0]})" if skipped else ""))
    return Prepared(dict(writer.rows), skipped)


def _add(writer: ShardWriter, path: Path, name: str, split: str, crop: str) -> None:
    photo = read_photo(path)
    faces, canvas = analyze_photo(photo, None, load_model("mend")), Canvas(photo)
    if not faces:
        # Not kept as a face-free photo: among portraits it is more likely a face that was missed.
        raise FacemendError(f"{path}: no face found")
    writer.add("photos", split, {"id": name, **_photo_row(canvas, faces)})
    usable = sorted((face for face in faces if face.frame.side >= SMALLEST_CROP), key=lambda face: -face.frame.side)
    if not usable:
        raise FacemendError(f"{path}: its faces are too small")
    for index, face in enumerate(usable[:1] if crop == "degnet" else usable):
        writer.add(
            "faces", split, {"id": f"own/{name}#{index}", **_face_row(canvas, face, CROPS[crop](face, *photo.size))}
        )
        if split == "train" and face.frame.side >= LARGE_SIDE:
            large = canvas.crop(face.frame, LARGE_SIDE)
            if large.hole.mean() < 0.01:
                writer.add("large", split, {"id": name, "image": encode(cv2.convertScaleAbs(large.image, alpha=255))})


def _face_row(canvas: Canvas, face: Face, frame: Frame) -> dict[str, Any]:
    crop = canvas.crop(frame)
    image = np.where(crop.hole[..., None], np.uint8(128), cv2.convertScaleAbs(crop.image, alpha=255))
    labels = np.where(crop.hole, np.uint8(OUTSIDE), face.parsing_in(frame.matrix(), (CROP, CROP)))
    landmarks = frame.to_crop(face.landmarks).ravel().tolist()
    return {
        "image": encode(image),
        "parsing": encode(labels, lossless=True),
        "parsing_by": "model",
        "landmarks": landmarks,
    }


def _photo_row(canvas: Canvas, faces: list[Face]) -> dict[str, Any]:
    reduction = max(1, max(canvas.bounds.size) / PHOTO_SIDE)
    image = cv2.convertScaleAbs(canvas.view(canvas.bounds, reduction).crop().image, alpha=255)
    labels = [
        {
            "box": np.divide(face.box, reduction).tolist(),
            "points": ((TO_FIVE_POINTS @ face.landmarks + 0.5) / reduction - 0.5).ravel().tolist(),
        }
        for face in faces
    ]
    return {"image": encode(image), "faces": labels}
