import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import settings
from PIL import Image
from scenes import ASTRONAUT, posed
from typer.testing import CliRunner

import facemend
from facemend.cli.app import app

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def _png(array):
    file = io.BytesIO()
    Image.fromarray(array).save(file, "PNG", compress_level=1)
    return file.getvalue()


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A tiny data folder, labelled by the shipped model."""
    faces, photos = [], [{"id": "flag", "image": _png(ASTRONAUT[:200, :100]), "faces": []}]
    for index in range(4):
        crop = posed(1.45 + 0.02 * index, -2, (256, 256))[0]
        (face,) = facemend.analyze(crop, aligned=True)
        labels = {"parsing": _png(face.parsing), "landmarks": face.landmarks.ravel().tolist()}
        faces.append({"id": f"astronaut/{index}", "image": _png(crop), **labels})
    photo, frame, points = posed(0.7, 5, (300, 200))
    box = [frame.centre.real - 32, frame.centre.imag - 35, 64, 80]
    photos.append(
        {"id": "astronaut", "image": _png(photo), "faces": [{"box": box, "points": np.ravel(points).tolist()}]}
    )
    folder = tmp_path_factory.mktemp("data")
    for name, rows in (("faces", faces), ("photos", photos)):
        (folder / name).mkdir()
        for split in ("train", "val"):
            pq.write_table(pa.Table.from_pylist(rows), folder / name / f"{split}.parquet")
    return folder
