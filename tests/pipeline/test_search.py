"""The search's own rules, with a finder or a geometry network that errs on purpose."""

import dataclasses

import numpy as np
import pytest
from scenes import ASTRONAUT, FRAME
from skimage import data

from facemend.datasets import holes
from facemend.face.alignment import CROP, Frame
from facemend.models.catalogue import load_model
from facemend.pictures.photo import Photo
from facemend.pipeline import search
from facemend.pipeline.canvas import Canvas, warp
from facemend.pipeline.search import AlignedFace

WHOLE = Frame.upright(0, 0, CROP)
CENTRAL = 255 * holes.central(None)


def frames(photo, mask, **networks):
    model = dataclasses.replace(load_model("mend"), **networks)
    return [face.frame for face in search.find_faces(Canvas(Photo(photo), mask), model, everywhere=False)]


def cropped(frame):
    return warp(ASTRONAUT, frame.matrix(), (CROP, CROP), 1)


def blind(*_):
    return []


def test_an_aligned_crop_is_found_without_the_finder():
    assert frames(cropped(FRAME), CENTRAL, finder=blind) == [WHOLE]


def test_an_aligned_crop_overrules_a_misplaced_face():
    canvas, model = Canvas(Photo(cropped(FRAME)), CENTRAL), load_model("mend")
    assert search.align(canvas, Frame(WHOLE.centre + 20j, 100), model, any_tilt=False).frame == WHOLE


@pytest.mark.parametrize(("shift", "zoom"), [(0.3, 1), (0, 1.35), (0.25j, 1.2)])
def test_a_square_picture_that_is_not_aligned_keeps_its_own_face(shift, zoom):
    window = Frame(FRAME.centre + shift * FRAME.axis, FRAME.axis * zoom)
    (found,) = frames(cropped(window), 255 * holes.filled_box(90, 130, 130, 150))
    assert found.mismatch(Frame(WHOLE.centre - 128 * shift / zoom, 128 / zoom)) < 0.17


@pytest.mark.parametrize("picture", [data.coffee, data.rocket])
def test_a_square_picture_without_a_face_is_not_taken_for_one(picture):
    assert frames(picture()[:CROP, :CROP].copy(), CENTRAL, finder=blind) == []


@pytest.mark.parametrize(("side", "score", "count"), [(0.4, 7, 1), (0.4, 9, 2), (0.8, 7, 2)])
def test_a_much_smaller_face_beside_a_certain_one_must_be_certain(monkeypatch, side, score, count):
    large = Frame(200 + 200j, 128)
    scores = {large: 20, Frame(310 + 130j, 128 * side): score}
    monkeypatch.setattr(search, "_look", lambda *_: [search.Sighting(*each) for each in scores.items()])
    monkeypatch.setattr(search, "_examine", lambda _, __, seen, ___: AlignedFace(seen.frame, None, None, seen.logit))
    assert len(frames(ASTRONAUT[:400], np.full((400, 512), 255, np.uint8))) == count
