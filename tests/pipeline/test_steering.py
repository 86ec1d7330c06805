"""Geometry files, regions, references, variants and edits."""

import json
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import ASTRONAUT, HEAD, HEAD_MASK, error, posed, region_mask
from skimage import data

import facemend
from facemend.datasets.holes import polygon
from facemend.evaluation.metrics import hole_psnr
from facemend.evaluation.steering import disguised, tracked
from facemend.face.edits import opened
from facemend.face.landmarks import BROWS, EYES, JAW, MOUTH, NOSE, RIGHT_EYE
from facemend.face.parsing import MOUTH_CLASSES, PALETTE
from facemend.face.sliders import SHUT, SLIDERS, slid
from facemend.models.catalogue import load_model
from facemend.pictures.photo import Photo
from facemend.pipeline.canvas import Canvas
from facemend.pipeline.editing import reshaped
from facemend.pipeline.reference import Reference, lay_over
from facemend.pipeline.search import read_face

PHOTO, FRAME, _ = posed(2.2, 12, (460, 480))
MASK = region_mask("lower-face", FRAME, PHOTO.shape)
GROUP = np.hstack([HEAD, HEAD[:, ::-1]])


@pytest.fixture(scope="module")
def face():
    return facemend.analyze(PHOTO)[0]


@pytest.fixture
def analyzed(cli):
    Image.fromarray(PHOTO).save("photo.png")
    Image.fromarray(MASK).save("mask.png")
    assert cli("analyze", "photo.png", "-o", "shape").stdout.startswith("face 1: ")
    return Path("shape/geometry.json")


def changed(one, other):
    return (np.asarray(one) != np.asarray(other)).any(axis=2)


def mouth_width(picture):
    return np.isin(facemend.analyze(picture)[0].parsing, MOUTH_CLASSES).any(axis=0).sum()


def test_untouched_geometry_files_change_nothing(cli, analyzed, face):
    assert sorted(each.name for each in analyzed.parent.iterdir()) == ["geometry.json", "overlay.jpg", "parsing-1.png"]
    assert np.allclose(json.loads(analyzed.read_text())["faces"][0]["landmarks"], face.landmarks, atol=1e-3)
    with Image.open("shape/parsing-1.png") as parsing:
        assert parsing.mode == "P"
        assert np.array_equal(parsing, face.parsing)
        parsing.convert("RGB").quantize(32).save("shape/parsing-1.png")  # With the palette in another order.
    analyzed.write_text(json.dumps(json.loads(analyzed.read_text()), indent="\t"), "utf-16")
    assert cli("edit", "photo.png", "--geometry", "shape", "-o", "out.png").exit_code == 0
    assert np.array_equal(Image.open("out.png"), PHOTO)
    assert "exists already" in cli("analyze", "photo.png", "-o", "shape").stderr


@pytest.mark.parametrize(("command", "widest"), [("edit photo.png", 0.85), ("fill photo.png mask.png", 0.9)])
def test_moved_landmarks_in_the_file_are_obeyed(cli, analyzed, face, command, widest):
    """The painter goes only part of the way to an unusual shape."""
    content, points = json.loads(analyzed.read_text()), face.landmarks
    centre = points[MOUTH].mean(axis=0)
    points[MOUTH] = centre + 0.75 * (points[MOUTH] - centre)
    content["faces"][0]["landmarks"] = points.tolist()
    analyzed.write_text(json.dumps(content))
    assert cli(*command.split(), "--geometry", analyzed, "-o", "out.png").exit_code == 0
    assert 0.65 < mouth_width("out.png") / mouth_width(PHOTO) < widest
    areas = [np.isin(each.parsing, MOUTH_CLASSES).sum() for each in (face.changed(points), face)]
    assert areas[0] / areas[1] == pytest.approx(0.75**2, abs=0.1)


def test_a_parsing_repainted_with_a_soft_brush_is_obeyed(cli, analyzed, face):
    colours, stroke = PALETTE[face.parsing], np.zeros(PHOTO.shape[:2], np.uint8)
    for picture, colour in ((colours, PALETTE[2].tolist()), (stroke, (1,))):
        cv2.polylines(picture, [(face.landmarks[17:22] - (0, 9)).astype(np.int32)], False, colour, 10, cv2.LINE_AA)
    Image.fromarray(colours).save("shape/parsing-1.png")
    assert cli("edit", "photo.png", "--geometry", "shape", "-o", "out.png").exit_code == 0
    result = np.asarray(Image.open("out.png"))
    assert result[stroke > 0].mean() < PHOTO[stroke > 0].mean() - 5
    assert not changed(result, PHOTO)[cv2.dilate(stroke, np.ones((21, 21))) == 0].any()


def test_a_malformed_geometry_names_the_field(cli, analyzed):
    text = analyzed.read_text()
    Image.new("RGB", PHOTO.shape[1::-1], "#123456").save("shape/odd.png")
    for path, value, message in [
        (["format"], 2, "written by a newer facemend"),
        (["width"], "wide", 'width must be a number below a million, not "wide"'),
        (["faces"], {}, "faces must be a list"),
        (["faces", 0], 7, "faces[0].estimate is missing"),
        (["faces", 0, "landmarks"], [], "faces[0].landmarks must be a list of 68 points"),
        (["faces", 0, "landmarks", 5], [1], "faces[0].landmarks[5] must be a list of 2 numbers"),
        (["faces", 0, "landmarks", 5, 1], float("nan"), "faces[0].landmarks[5][1] must be a number"),
        (["faces", 0, "landmarks", 5, 1], 9000, "faces[0].landmarks[5] moves"),
        (["faces", 0, "estimate", "parsing"], "x", "faces[0].estimate.parsing is damaged"),
        (["faces", 0, "estimate", "frame"], [0, 0, 0, 0], "faces[0].estimate was changed"),
        (["faces", 0, "parsing"], "gone.png", "gone.png: No such file"),
        (["faces", 0, "parsing"], "odd.png", "#123456"),
    ]:
        holder = content = json.loads(text)
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = value
        analyzed.write_text(json.dumps(content))
        result = cli("edit", "photo.png", "--geometry", "shape", "-o", "out.png")
        assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    analyzed.write_text(text[:-5])
    assert "not valid JSON" in cli("edit", "photo.png", "--geometry", "shape", "-o", "out.png").stderr


def test_a_geometry_of_another_photo_is_refused(face):
    with pytest.raises(facemend.FacemendError, match="of a 460x480 photo"):
        facemend.edit(HEAD, geometry=face)


@pytest.mark.parametrize(
    ("region", "inside", "outside"),
    [
        ("eyes", np.r_[0, 16, 17:28, 36:48], MOUTH),
        ("left-eye", slice(36, 42), slice(42, 68)),
        ("right-eye", slice(42, 48), slice(30, 42)),
        ("brows", BROWS, [40, 41, 46, 47]),
        ("nose", slice(28, 36), EYES),
        ("mouth", MOUTH, slice(27, 31)),
        ("lower-face", np.r_[2:15, 29:36, 48:68], EYES),
    ],
)
def test_a_region_covers_its_part_and_no_other(face, region, inside, outside):
    filled = cv2.morphologyEx(changed(facemend.fill(PHOTO, region=region), PHOTO).view(np.uint8), 3, np.ones((3, 3)))
    at_landmarks = filled[tuple(face.landmarks.round().astype(int).T[::-1])]
    assert at_landmarks[inside].all()
    assert not at_landmarks[outside].any()


def test_an_erased_part_is_filled_and_a_cut_out_background_stays_clear():
    alpha = 255 - HEAD_MASK
    alpha[:8] = 0
    result = facemend.fill(np.dstack([HEAD * (alpha[..., None] > 0), alpha]), region="transparent")
    assert np.array_equal(result[..., 3], alpha | HEAD_MASK)
    assert error(result[..., :3], HEAD, HEAD_MASK) < 25


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give a mask"),
        ({"region": "ears"}, "there is no region"),
        ({"region": "transparent"}, "no transparent part"),
        ({"region": "eyes", "face": 2}, "there is no face 2"),
        ({"region": "eyes", "reference": data.coffee()}, "the reference: no face"),
        ({"region": "eyes", "reference": HEAD, "model": "telea"}, "only the model mend"),
    ],
)
def test_a_fill_that_cannot_be_steered_so_is_refused(options, cause):
    with pytest.raises(facemend.FacemendError, match=cause):
        facemend.fill(HEAD, **options)


@pytest.mark.parametrize("region", ["eyes", "mouth"])
def test_the_same_photo_in_disguise_gains_five_decibels(region):
    mask, reference = region_mask(region, FRAME, PHOTO.shape), disguised(PHOTO, np.random.default_rng(0))
    plain, guided = (hole_psnr(PHOTO, facemend.fill(PHOTO, mask, reference=each), mask) for each in (None, reference))
    assert guided > plain + 5
    hidden = np.where(mask[..., None], np.uint8(0), PHOTO)
    assert hole_psnr(PHOTO, facemend.fill(hidden, mask, reference=reference), mask) == guided


def test_a_reference_that_is_turned_too_far_is_not_used(monkeypatch):
    monkeypatch.setattr("facemend.pipeline.filling.MOST_TURN", -1)
    with pytest.warns(facemend.FacemendWarning, match="so it was not used"):
        assert np.array_equal(facemend.fill(HEAD, HEAD_MASK, reference=ASTRONAUT), facemend.fill(HEAD, HEAD_MASK))


def test_a_reference_in_a_group_needs_its_face():
    with pytest.raises(facemend.FacemendError, match="--face picks one"):
        facemend.fill(GROUP, region="eyes", reference=HEAD)
    first, second = np.hsplit(changed(facemend.fill(GROUP, region="eyes", reference=HEAD, face=1), GROUP), 2)
    assert (first.any(), second.any()) == (True, False)


def test_variants_differ_in_shape_and_each_comes_again_from_its_seed(cli):
    Image.fromarray(PHOTO).save("photo.png")
    assert cli("fill", "photo.png", "--region", "lower-face", "--variants", 4, "-o", "out.png").exit_code == 0
    shapes = [facemend.analyze(f"out-seed{seed}.png")[0].landmarks[MOUTH] for seed in range(4)]
    assert min(error(*pair) for pair in combinations(shapes, 2)) > 0.7
    assert np.array_equal(Image.open("out-seed2.png"), facemend.fill(PHOTO, region="lower-face", seed=2))
    assert "hardly differ" in cli("fill", "photo.png", "--region", "left-eye", "--variants", 2, "-o", "eye.png").stderr


_KEPT = {"smile": EYES, "mouth_open": EYES, "lip_fullness": EYES, "face_width": NOSE, "nose_width": JAW}


@pytest.mark.parametrize("amount", [0.7, -0.7])
@pytest.mark.parametrize("slider", SLIDERS)
def test_a_slider_is_obeyed_and_touches_only_its_part(face, slider, amount):
    result = facemend.edit(PHOTO, **{slider: amount})
    asked = reshaped(face, {slider: amount}, None, None).landmarks - face.landmarks
    # Pixels cannot be tracked across teeth that were not there.
    after = facemend.analyze(result)[0].landmarks if slider == "mouth_open" else tracked(PHOTO, result, face.landmarks)
    got = after - face.landmarks
    assert (asked * got).sum() / (asked * asked).sum() > 0.6
    rows, columns = np.nonzero(changed(result, PHOTO))
    moved = face.landmarks[np.abs(asked).max(axis=1) > 1e-3]
    assert (
        np.hypot(columns[:, None] - moved[:, 0], rows[:, None] - moved[:, 1]).min(axis=1).max() < 0.2 * face.frame.side
    )
    kept = face.landmarks[_KEPT.get(slider, MOUTH)].round().astype(int)
    assert not changed(result, PHOTO)[kept[:, 1], kept[:, 0]].any()


@given(
    st.dictionaries(st.sampled_from(list(SLIDERS)), st.floats(-1, 1), max_size=7),
    st.sampled_from([[1], [1, 0], [0, 1, 2], [0, 1, 2, 1]]),
    st.sampled_from([np.uint8, np.uint16]),
    st.integers(0, 70),
)
def test_any_edit_keeps_the_size_the_mode_and_the_background(amounts, channels, kind, cut):
    photo = HEAD[:, cut:, channels].astype(kind) * kind(np.iinfo(kind).max // 255)
    result = facemend.edit(photo, face=(68 - cut, 60, 94, 108), **amounts)
    assert (result.shape, result.dtype) == (photo.shape, photo.dtype)
    assert np.array_equal(result[:25], photo[:25])
    assert any(amounts.values()) or np.array_equal(result, photo)


def test_a_face_takes_the_form_of_a_donors_mouth():
    donor = facemend.edit(PHOTO, smile=-1)
    assert mouth_width(facemend.edit(PHOTO, like=donor, part="mouth")) < 0.96 * mouth_width(PHOTO)


def test_fcenet_edits_by_filling_under_the_new_geometry():
    results = [facemend.edit(PHOTO, eye_open=amount, model="fcenet") for amount in (-1, 1)]
    narrow, wide = (np.isin(facemend.analyze(each)[0].parsing, (4, 5)).sum() for each in results)
    assert narrow < 0.8 * wide
    assert np.array_equal(results[0][290:], PHOTO[290:])


def test_one_face_of_a_group_is_edited(cli):
    Image.fromarray(GROUP).save("group.png")
    assert cli("edit", "group.png", "--face", 2, "--smile", -0.8, "-o", "out.png").exit_code == 0
    assert [half.any() for half in np.hsplit(changed(Image.open("out.png"), GROUP), 2)] == [False, True]
    assert cli("edit", "group.png", "--smile", 2, "-o", "new.png").exit_code == 2
    with pytest.raises(facemend.FacemendError, match="from -1 to 1"):
        facemend.edit(GROUP, smile=np.nan)


def test_a_filled_eye_takes_the_colour_of_the_other(face):
    mask, results = region_mask("left-eye", FRAME, PHOTO.shape), []
    for colour in ((70, 120, 200), (110, 60, 20)):
        iris = cv2.circle(PHOTO.copy(), face.landmarks[42:48].mean(axis=0).round().astype(int).tolist(), 7, colour, 4)
        results.append(facemend.fill(np.where(face.parsing[..., None] == 5, iris, PHOTO), mask)[face.parsing == 4])
    blue, brown = (each.mean(axis=0) @ (-1, 0, 1) for each in results)
    assert blue > brown + 10


def test_a_bystander_is_edited_only_if_named():
    photo = np.hstack([posed(3.2, 0, (620, 620))[0], posed(0.7, 0, (200, 620))[0]])
    sides = [np.hsplit(changed(facemend.edit(photo, smile=-1, face=face), photo), [620]) for face in (None, 2)]
    assert [[side.any() for side in each] for each in sides] == [[True, False], [False, True]]


def test_the_same_photo_is_lined_up_though_the_hidden_landmarks_are_far_off(face):
    model = load_model("mend")
    seen = read_face(Canvas(Photo(PHOTO), MASK), face.frame, model)
    misled = replace(seen.geometry, landmarks=seen.geometry.landmarks * (1, 0.92) - (0, 4))
    overlay = lay_over(Reference.read(PHOTO, model), seen.crop, misled, None)
    assert np.abs(overlay.shape.landmarks - face.estimate.landmarks).max() < 0.7


@pytest.mark.parametrize(("amount", "band"), [(1, 10), (-1, 18)])
def test_a_moving_jaw_leaves_the_background_alone_but_for_a_narrow_band(face, amount, band):
    outline = reshaped(face, {"face_width": amount}, None, None).landmarks[JAW].astype(np.float32)
    outside = cv2.distanceTransform(1 - polygon(outline, PHOTO.shape), cv2.DIST_L2, 5) * 256 / face.frame.side
    below_ears = slice(round(outline[[0, 16], 1].max()), None)
    assert outside[below_ears][changed(facemend.edit(PHOTO, face_width=amount), PHOTO)[below_ears]].max() < band


def test_a_filled_eye_looks_the_way_that_the_other_does(face):
    mask, places = region_mask("left-eye", FRAME, PHOTO.shape), []
    for side in (-6, 6):
        spot = (face.landmarks[RIGHT_EYE].mean(axis=0) + side * np.array([1, 0.25])).round().astype(int).tolist()
        result = facemend.fill(cv2.circle(PHOTO.copy(), spot, 3, (0, 255, 0), -1), mask)
        places.append(np.nonzero((result[..., 1] > result[..., 0] + 60.0) & (mask > 0))[1].mean())
    assert places[1] - places[0] == pytest.approx(12, abs=3)


def test_a_hidden_eye_whose_shape_is_given_is_painted_in_it(face):
    points = face.landmarks
    points[[37, 38]] = points[[41, 40]]
    results = [facemend.fill(PHOTO, region="left-eye", geometry=each) for each in (face.changed(points), face)]
    shut, wide = ((facemend.analyze(each)[0].parsing == 4).sum() for each in results)
    assert shut < 0.7 * wide


def with_lids_apart(face, eyes, gap):
    """The face with the lids of some eyes, by their first landmarks, so many crop pixels apart."""
    points = face.estimate.landmarks.copy()
    for start in eyes:
        points[[start + 1, start + 2]] = points[[start + 5, start + 4]] - (0, gap)
    return face.changed(face.frame.to_photo(points))


@pytest.mark.parametrize("gap", np.arange(SHUT + 0.1, 12, 0.7))
def test_an_eye_that_shows_its_iris_is_never_repainted_by_the_slider(face, gap):
    narrow = with_lids_apart(face, (36, 42), gap).shape.landmarks
    assert not opened(narrow, slid(narrow, {"eye_open": 1}))


def test_a_winking_eye_opens_in_the_colour_of_the_other(face):
    winking = with_lids_apart(face, [36], 1)
    photo = facemend.edit(PHOTO, geometry=winking)
    photo[face.parsing == 5] = (40, 200, 40)
    result = facemend.edit(photo, geometry=replace(face, estimate=winking.shape), eye_open=1)
    assert result[face.parsing == 4].mean(axis=0) @ (-1, 1, 0) > 60


@pytest.mark.parametrize("amount", [1, -1])
def test_a_moved_brow_keeps_its_thickness(face, amount):
    edges = face.frame.to_photo(face.estimate.landmarks[[19, 19]] + [(0, 0), (0, 5)])
    photo = np.full_like(PHOTO, 200)
    cv2.line(photo, *edges.round().astype(int).tolist(), (0, 0, 0), 3)
    result = facemend.edit(photo, geometry=face, brow_height=amount)
    before, after = (np.nonzero((each < 100).any(axis=(1, 2)))[0] for each in (photo, result))
    assert len(after) == pytest.approx(len(before), abs=1)
    assert (before[0] - after[0]) * amount > 5


@pytest.mark.parametrize("gap", [1, 0, -3])
def test_lids_that_meet_or_cross_shut_the_eye(face, gap):
    photo = np.where(face.parsing[..., None] == 4, np.uint8([0, 255, 0]), PHOTO)
    result = facemend.edit(photo, geometry=with_lids_apart(face, [36], gap))
    assert (result[..., 1] > result[..., 0] + 100.0).sum() < 0.45 * (face.parsing == 4).sum()


@pytest.mark.parametrize("other_surroundings", [False, True])
def test_only_a_reference_that_fits_around_the_hole_lends_its_background(face, other_surroundings):
    model = load_model("mend")
    seen = read_face(Canvas(Photo(PHOTO), MASK), face.frame, model)
    picture = np.where(other_surroundings & (face.parsing[..., None] == 0), PHOTO[::-1], PHOTO)
    guide = lay_over(Reference.of(Photo(picture), face), seen.crop, seen.geometry, None).guide.layers
    labels, hole = face.estimate.parsing, seen.crop.hole
    assert guide[hole & (labels == 6), 3].min() > 0.99
    assert np.median(guide[hole & (labels == 0), 3]) == pytest.approx(0 if other_surroundings else 1, abs=0.01)
