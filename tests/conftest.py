import io
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fastapi.testclient import TestClient
from hypothesis import settings
from PIL import Image
from scenes import ASTRONAUT, posed
from typer.testing import CliRunner

import facemend
from facemend.cli.app import app
from facemend.pictures.reading import read_photo
from facemend.server.app import create_app

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def http():
    return TestClient(create_app(), "http://localhost")


@pytest.fixture(params=["python", "command", "http"])
def fill_file(request, cli, http):
    """Fills a photo's file into another through each interface, and gives the result as it is displayed."""

    def fill(photo, mask, output):
        if isinstance(mask, np.ndarray):
            Image.fromarray(mask).save(mask := "mask.png")
        if request.param == "python":
            facemend.fill(photo, mask, output=output)
        elif request.param == "command":
            assert cli("fill", photo, mask, "-o", output).exit_code == 0
        else:
            files = {"photo": (photo, Path(photo).read_bytes()), "mask": (mask, Path(mask).read_bytes())}
            response = http.post("/api/fill", files=files, data={"format": Path(output).suffix[1:]})
            Path(output).parent.mkdir(exist_ok=True)
            Path(output).write_bytes(response.raise_for_status().content)
        return read_photo(output).as_image()

    return fill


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
    (folder / "faces").mkdir()
    pq.write_table(pa.Table.from_pylist(faces[:1]), folder / "faces/large.parquet")
    for name, rows in (("faces", faces), ("photos", photos)):
        (folder / name).mkdir(exist_ok=True)
        for split in ("train", "val"):
            pq.write_table(pa.Table.from_pylist(rows), folder / name / f"{split}.parquet")
    return folder
