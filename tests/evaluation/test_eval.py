import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import ASTRONAUT

from facemend.evaluation.geometry import confusion, landmark_error, mean_f1
from facemend.evaluation.lpips import Lpips
from facemend.evaluation.metrics import pixel_scores


def test_pixel_scores_have_their_closed_forms():
    picture = ASTRONAUT // 2
    scores = pixel_scores(picture, picture + 10)
    assert (scores["psnr"], scores["l1"], scores["ncc"]) == pytest.approx((20 * np.log10(25.5), 10, 1))
    assert pixel_scores(picture, 255 - picture)["ncc"] == pytest.approx(-1)
    assert pixel_scores(picture, picture) == pytest.approx({"psnr": 100, "ssim": 1, "ncc": 1, "l1": 0})
    flat = np.full((16, 16, 3), 100, np.uint8)
    with np.errstate(invalid="ignore"):
        ssim = pixel_scores(flat, flat + 50)["ssim"]
    assert ssim == pytest.approx((2 * 100 * 150 + 2.55**2) / (100**2 + 150**2 + 2.55**2), abs=1e-4)


def test_lpips_matches_its_authors_package():
    picture = ASTRONAUT[32:160, 160:288]
    # From lpips.LPIPS(net="vgg"), version 0.1.4.
    assert Lpips().compare(picture, [picture, picture[:, ::-1].copy(), picture // 2]) == pytest.approx(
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
    table = json.loads(Path("report/report.json").read_text())["tables"]["central hole"]
    assert table["mend"]["psnr"] > table["telea"]["psnr"] + 2
    assert table["mend"]["lpips"] < 0.7 * table["telea"]["lpips"]
    assert Image.open("report/central.png").width == 4 * 256
    assert "exists already" in cli("eval", "--data", data, "-o", "report").stderr


def test_eval_scores_the_finder_and_the_geometry(cli, data):
    assert cli("eval", "--data", data, "-o", "report", "--task", "finder", "--task", "geometry").exit_code == 0
    tables = json.loads(Path("report/report.json").read_text())["tables"]
    assert tables["finder of mend"]["photos: found, eyes masked"] == {"share": 1, "trials": 1}
    assert tables["finder of mend"]["face-free photos: a face reported"]["trials"] == 10
    clear, hidden = tables["geometry of mend"].values()
    assert clear["landmark error"] < hidden["landmark error"] < 0.1
