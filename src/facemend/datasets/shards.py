"""Writing the tables that `tables` reads."""

import io
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from facemend.datasets.tables import FORMAT_VERSION

SHARD_ROWS = 2000
_FLOATS = pa.list_(pa.float32())
_SCHEMAS = {
    "faces": {
        "id": pa.string(),
        "image": pa.binary(),
        "parsing": pa.binary(),
        "parsing_by": pa.string(),
        "landmarks": _FLOATS,
    },
    "large": {"id": pa.string(), "image": pa.binary()},
    "photos": {
        "id": pa.string(),
        "image": pa.binary(),
        "faces": pa.list_(pa.struct({"box": _FLOATS, "points": _FLOATS})),
    },
}


def encode(picture: np.ndarray, lossless: bool = False) -> bytes:
    options = {"format": "WEBP", "lossless": True} if lossless else {"format": "JPEG", "quality": 95, "subsampling": 0}
    Image.fromarray(picture).save(content := io.BytesIO(), **options)  # type: ignore[arg-type]
    return content.getvalue()


class ShardWriter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
        self.rows: Counter[tuple[str, str]] = Counter()  # By table and split.

    def add(self, table: str, split: str, row: dict[str, Any]) -> None:
        self._waiting[table, split].append(row)
        self.rows[table, split] += 1
        if len(self._waiting[table, split]) == SHARD_ROWS:
            self._write(table, split)

    def finish(self) -> None:
        for table, split in list(self._waiting):
            self._write(table, split)

    def _write(self, table: str, split: str) -> None:
        schema = pa.schema(_SCHEMAS[table], {"facemend_format": str(FORMAT_VERSION)})
        folder, stem = ("faces", table) if table == "large" else (table, split)
        path = self._folder / folder / f"{stem}-{(self.rows[table, split] - 1) // SHARD_ROWS:04}.parquet"
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.Table.from_pylist(self._waiting.pop((table, split)), schema), path)
