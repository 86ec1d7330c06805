import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image
from scenes import ASTRONAUT, posed

from facemend.datasets import holes, tables
from facemend.evaluation import protocols
from facemend.evaluation.frechet import Dino
from facemend.evaluation.geometry import confusion, landmark_error, mean_f1
from facemend.evaluation.lpips import Lpips
from facemend.evaluation.metrics import frechet_distance, mask_rank, pixel_scores


def test_pixel_scores_have_their_closed_forms():
    picture = ASTRONAUT // 2
    scores = pixel_scores(picture, picture + 10)
    assert (scores["psnr"], scores["l1"], scores["ncc"]) == pytest.approx((20 * np.log10(25.5), 10, 1))
    assert pixel_scores(picture, 255 - picture)["ncc"] == pytest.approx(-1)
    assert pixel_scores(picture, picture) == pytest.approx(
        {"psnr": 100, "ssim": 1, "ssim range 2": 1, "ncc": 1, "l1": 0}
    )
    flat = np.full((16, 16, 3), 100, np.uint8)
    with np.errstate(invalid="ignore"):
        ssim = pixel_scores(flat, flat + 50)["ssim"]
    assert ssim == pytest.approx((2 * 100 * 150 + 2.55**2) / (100**2 + 150**2 + 2.55**2), abs=1e-4)


def test_lpips_matches_its_authors_package():
    picture = ASTRONAUT[32:160, 160:288]
    # From lpips.LPIPS(net="vgg"), version 0.1.4.
    assert list(map(Lpips().measure_from(picture), [picture, picture[:, ::-1].copy(), picture // 2])) == pytest.approx(
        [0, 0.37566, 0.07667], abs=1e-4
    )


def test_geometry_scores():
    truth = np.zeros((68, 2))
    truth[45] = 100, 0
    assert landmark_error(np.add(truth, (3, 4)), truth) == pytest.approx(0.05)
    labels = np.r_[np.arange(11).repeat(2), 255]
    guess = np.r_[labels[:-2], 0, 3]
    assert mean_f1(confusion(guess, labels)) == pytest.approx((9 + 2 / 3) / 10)


@pytest.mark.parametrize("aligned", [[], ["--aligned"]])
def test_eval_scores_mend_above_telea_and_draws_sheets(cli, data, aligned):
    assert cli("eval", "--data", data, "-o", "report", "--limit", 1, "--hole", "central", *aligned).exit_code == 0
    table = json.loads(Path("report/report.json").read_text())["tables"]["central"]["rows"]
    assert table["mend"]["psnr"] > table["telea"]["psnr"] + 2
    assert table["mend"]["lpips"] < 0.7 * table["telea"]["lpips"]
    assert Image.open("report/central.png").width == 4 * 256
    assert "exists already" in cli("eval", "--data", data, "-o", "report").stderr


def test_eval_scores_the_finder_and_the_geometry(cli, data):
    assert cli("eval", "--data", data, "-o", "report", "--task", "finder", "--task", "geometry").exit_code == 0
    report = json.loads(Path("report/report.json").read_text())["tables"]
    assert report["finder-0"]["rows"]["photos: found, eyes masked"] == {"share": 1, "trials": 1}
    assert report["finder-0"]["rows"]["face-free photos: a face reported"]["trials"] == 10
    clear, hidden = report["geometry-0"]["rows"].values()
    assert clear["landmark error"] < hidden["landmark error"] < 0.1


def test_mask_ranks():
    one_box = holes.central(None) > 0
    assert [mask_rank(each) for each in (one_box & False, one_box, one_box | (holes.filled_box(0, 0, 9, 9) > 0))] == [
        1,
        2,
        3,
    ]


@pytest.mark.parametrize(
    ("name", "hidden", "clear"),
    [
        ("O1", [36, 39, 48], [45, 54]),
        ("O2", [42, 45, 54], [36, 48]),
        ("O3", [36, 39, 42, 45], [33, 57]),
        ("O4", [36, 39], [42, 57]),
        ("O5", [42, 45], [39, 57]),
        ("O6", [48, 51, 54, 57], [36, 45]),
    ],
)
def test_each_standard_occlusion_covers_its_feature(data, name, hidden, clear):
    landmarks = tables.read_faces(data, "val")[0].landmarks()
    x, y = landmarks.round().astype(int).T
    covered = protocols.occlusion(name, landmarks)[y, x]
    assert covered[hidden].all()
    assert not covered[clear].any()


def test_rectangles_follow_their_law():
    sides = np.array([holes.rectangle(np.random.default_rng(seed)).sum(0).max() // 2 for seed in range(300)])
    assert (sides.min(), sides.max(), sides.mean()) == (48, 80, pytest.approx(64, abs=2))


def test_another_tools_outputs_are_scored_on_the_exported_holes(cli, data):
    common = ["eval", "--data", data, "--limit", 1, "--hole", "rectangles", "--hole", "O6"]
    assert cli(*common, "-o", "holes", "--export-holes").exit_code == 0
    for name in ("rectangles/00000.png", "O6/00000.png"):
        cli("fill", f"holes/images/{name}", f"holes/masks/{name}", "-o", f"$a&b'/{name}", "--aligned")
    assert cli(*common, "-o", "report", "--model", "mend", "--model", "patchmatch", "--outputs", "$a&b'").exit_code == 0
    for table in json.loads(Path("report/report.json").read_text())["tables"].values():
        assert table["rows"]["$a&b'/"] == table["rows"]["mend"]
        assert 12 < table["rows"]["patchmatch"]["psnr"] < table["rows"]["mend"]["psnr"]
    page = Path("report/report.html").read_text(encoding="utf-8")
    assert "$a&amp;b&#39;/" in page
    assert "Quoted, not rerun" in page
    assert "has no rectangles/00000.png" in cli(*common, "-o", "other", "--outputs", "nowhere").stderr


def test_the_frechet_distance_of_known_gaussians():
    points = np.random.default_rng(0).normal(size=(500, 6))
    points -= points.mean(axis=0)
    assert frechet_distance(points, points[::-1]) == pytest.approx(0, abs=1e-9)
    assert frechet_distance(points, 3 * points + 2) == pytest.approx(6 * 2**2 + 2**2 * np.cov(points.T).trace())


def test_steering_portraits_and_groups_are_scored(cli, data):
    table = pq.read_table(data / "faces/val.parquet").slice(0, 2)
    for name, column in {"person": [7, 7], "yaw": [0, 3], "group": ["a", "b"]}.items():
        table = table.append_column(name, [column])
    for folder in ("faces", "portraits"):
        Path("data", folder).mkdir(parents=True)
    pq.write_table(table, "data/faces/val.parquet")
    Image.fromarray(posed(3, 0, (560, 560))[0]).save("data/portraits/one.jpg")
    assert (
        cli(
            "eval",
            "--data",
            "data",
            "-o",
            "report",
            *(f"--task={each}" for each in ("steering", "portraits", "groups")),
        ).exit_code
        == 0
    )
    rows = {name: each["rows"] for name, each in json.loads(Path("report/report.json").read_text())["tables"].items()}
    assert 0.6 < rows["obedience-0"]["mouth_open +0.7"]["estimated again"] < 1.3
    assert (
        rows["references-0"]["other photo, mouth"]["LPIPS with"]
        < rows["references-0"]["other photo, mouth"]["LPIPS without"]
    )
    assert 0 < rows["symmetry-0"]["as filled"]["mean colour"] < 30
    assert 0.3 < rows["portraits-0"]["cheek"]["fine detail"] < 3
    assert sum(each["over the mean"] for each in rows["groups-0"].values()) == pytest.approx(2)


def test_dinos_features_are_those_of_the_transformers_library():
    assert Dino()(ASTRONAUT)[:4] == pytest.approx([-2.0414, 0.4946, 4.5915, -1.8409], abs=2e-3)


def test_the_frechet_distance_is_reported(cli, data):
    words = ["--hole", "central", "--aligned", "--no-lpips", "--frechet"]
    assert cli("eval", "--data", data, "-o", "report", *words).exit_code == 0
    assert Path("report/report.json").read_text().count('"frechet"') >= 2  # Of mend and of telea.
