"""Reading a data folder: Parquet tables of aligned faces and of whole photos (docs/training.md has the format)."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from facemend.errors import FacemendError
from facemend.face.alignment import Frame

FORMAT_VERSION = 1  # A table that states no version is of version 1.
PHOTO_SIDE = 384  # The long side of a whole photo, at most.
LARGE_SIDE = 1024  # Of an aligned face at high resolution.


def _decode(encoded: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(encoded)).convert("RGB"))


@dataclass(frozen=True)
class Row:
    """A picture of either table, decoded when asked for."""

    columns: dict[str, Any]

    def image(self) -> np.ndarray:
        return _decode(self.columns["image"])


class FaceRow(Row):
    def parsing(self) -> np.ndarray:
        return _decode(self.columns["parsing"])[..., 0]

    def landmarks(self) -> np.ndarray:
        return np.array(self.columns["landmarks"], np.float32).reshape(-1, 2)


@dataclass(frozen=True)
class LabelledFace:
    box: tuple[float, float, float, float]  # x, y, width, height
    points: np.ndarray | None  # 5 x 2; None if it may not be a face at all

    @property
    def frame(self) -> Frame:
        return Frame.of_box(*self.box) if self.points is None else Frame.of_five_points(self.points)


class PhotoRow(Row):
    def faces(self) -> list[LabelledFace]:
        return [
            LabelledFace(tuple(face["box"]), np.reshape(face["points"], (5, 2)) if face["points"] else None)
            for face in self.columns["faces"]
        ]


def _rows(folder: Path, split: str, columns: list[str]) -> list[dict[str, Any]]:
    rows = []
    files = sorted([*folder.glob(f"{split}.parquet"), *folder.glob(f"{split}-*.parquet")])
    if not files:
        raise FacemendError(f"{folder}: holds no {split}.parquet or {split}-*.parquet")
    for file in files:
        try:
            table = pq.read_table(file)
        except (pa.ArrowException, OSError) as error:
            raise FacemendError(f"{file}: not a readable Parquet file") from error
        if int((table.schema.metadata or {}).get(b"facemend_format", 1)) > FORMAT_VERSION:
            raise FacemendError(f"{file}: written by a newer facemend; upgrade to read it")
        if missing := set(columns) - set(table.column_names):
            raise FacemendError(f"{file}: lacks the columns {', '.join(sorted(missing))}")
        rows += table.to_pylist()
    if not rows:
        raise FacemendError(f"{folder}: has no rows for {split}")
    return rows


def read_faces(data: Path, split: str) -> list[FaceRow]:
    return [FaceRow(row) for row in _rows(data / "faces", split, ["id", "image", "parsing", "landmarks"])]


def read_large(data: Path) -> list[Row]:
    return [Row(row) for row in _rows(data / "faces", "large", ["image"])]


def read_photos(data: Path, split: str) -> list[PhotoRow]:
    return [PhotoRow(row) for row in _rows(data / "photos", split, ["image", "faces"])]
