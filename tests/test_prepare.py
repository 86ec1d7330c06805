from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image
from scenes import HEAD, posed
from skimage import data as pictures

import facemend
from facemend.datasets import shards, splits, tables
from facemend.face.landmarks import TO_FIVE_POINTS
from facemend.face.parsing import CLASSES, OUTSIDE


@pytest.fixture
def photos(cli):
    Path("photos/more").mkdir(parents=True)
    Image.fromarray(HEAD).save("photos/a b.jpg")
    Image.fromarray(posed(2, 100, (500, 400), centre=100 + 200j)[0]).convert("L").save("photos/more/turned.png")
    Image.fromarray(pictures.coffee()).save("photos/cup.png")
    Path("photos/notes.txt").write_text("not a photo")


@pytest.mark.usefixtures("photos")
def test_photos_become_data_that_trains(cli, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_ROWS", 1)
    result = cli("prepare", "photos", "-o", "data", "--val-share", 0)
    assert "2 faces in train" in result.stdout
    assert "cup.png: no face found" in result.stderr
    assert "notes.txt: not a picture" in result.stderr
    rows = tables.read_faces(Path("data"), "train")
    for row in rows:
        eyes = (TO_FIVE_POINTS @ row.landmarks())[:2]
        assert np.abs(eyes - [[96, 122], [159, 122]]).max() < 5
        assert [CLASSES[row.parsing()[y, x]] for x, y in eyes.round().astype(int)] == ["left eye", "right eye"]
        assert np.abs(facemend.analyze(row.image(), aligned=True)[0].landmarks - row.landmarks()).mean() < 3
    assert (rows[1].parsing() == OUTSIDE).any()
    assert pq.read_schema("data/faces/train-0000.parquet").metadata[b"facemend_format"] == b"1"
    assert cli("train", "finder", "--data", "data", "-o", "run", "--steps", 1, "--set", "hole_bank=2").exit_code == 0
    assert "exists already" in cli("prepare", "photos", "-o", "data").stderr


@pytest.mark.usefixtures("photos")
@pytest.mark.parametrize(("crop", "left_eye"), [("fcenet", (100.5, 130.5)), ("degnet", (102, 106))])
def test_the_papers_crops_and_a_split_list(cli, crop, left_eye):
    Path("list.txt").write_text("a b.jpg 2\n")
    result = cli("prepare", "photos", "-o", "data", "--crop", crop, "--split-list", "list.txt")
    assert "turned.png: not in the split list" in result.stderr
    (row,) = tables.read_faces(Path("data"), "test")
    assert np.abs((TO_FIVE_POINTS @ row.landmarks())[0] - left_eye).max() < 4


def test_a_folder_without_faces_leaves_nothing(cli):
    Path("photos").mkdir()
    assert "gave no face" in cli("prepare", "photos", "-o", "data").stderr
    assert [path.name for path in Path().iterdir()] == ["photos"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "é 1.jpg 0\nb/c.jpg\t1",
        'image_id,partition\r\n"é 1.jpg","Train"\r\n\r\nb\\c.jpg, val,\r\n,,',
        "./é 1.jpg;0\nb/c.jpg;1\n",
    ],
)
def test_split_lists_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "list").write_bytes(text.encode(encoding))
    assert list(map(splits.listed(tmp_path / "list"), ["é 1.jpg", "b/c.jpg", "d.jpg"])) == ["train", "val", None]


@pytest.mark.parametrize(
    ("text", "cause"), [(b"a.jpg 7", "line 1"), (b"a.jpg 0\na.jpg 1", "two splits"), (b"\xe9.jpg 0", "UTF-8")]
)
def test_a_bad_split_list_is_named(tmp_path, text, cause):
    (tmp_path / "list").write_bytes(text)
    with pytest.raises(facemend.FacemendError, match=cause):
        splits.listed(tmp_path / "list")


def test_the_seeded_split_has_its_share():
    one, other = ([splits.seeded(0.2, seed)(f"{index}.jpg") for index in range(2000)] for seed in (0, 1))
    assert one.count("val") == pytest.approx(400, abs=50)
    assert one != other
