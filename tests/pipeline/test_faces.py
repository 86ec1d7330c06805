"""The shipped weights on faces of every size, tilt and number."""

import warnings

import cv2
import numpy as np
import pytest
from PIL import Image
from scenes import ASTRONAUT, FIVE_POINTS, FRAME, HEAD, HEAD_FRAME, HEAD_MASK, error, posed, region_mask
from skimage import data

import facemend
from facemend.face.landmarks import TO_FIVE_POINTS
from facemend.face.parsing import CLASSES, INNER_MOUTH
from facemend.models.mend import without_sliver


def fill_quietly(*arguments, **options):
    """Fails if any of the mask gets the classical fill."""
    with warnings.catch_warnings(action="error"):
        return facemend.fill(*arguments, **options)


def assert_well_filled(photo, mask, **options):
    ours = error(fill_quietly(photo, mask, **options), photo, mask)
    assert ours < 0.8 * error(facemend.fill(photo, mask, "telea", **options), photo, mask)


def test_analyze_gives_landmarks_parsing_and_box_in_photo_pixels():
    (face,) = facemend.analyze(ASTRONAUT)
    assert face.landmarks.shape == (68, 2)
    assert np.abs(TO_FIVE_POINTS @ face.landmarks - FIVE_POINTS).max() < 5
    assert face.parsing.shape == ASTRONAUT.shape[:2]
    seen = [CLASSES[face.parsing[y, x]] for x, y in [(203, 101), (246, 103), (224, 122), (225, 40), (400, 400)]]
    assert seen == ["left eye", "right eye", "nose", "hair", "background"]
    assert np.abs(np.subtract(face.box, (178, 85, 94, 92))).max() < 10


@pytest.mark.parametrize(("rows", "hidden", "left"), [(1, 1.0, 0), (1, 0.0, 20), (4, 1.0, 80)])
def test_only_a_hidden_mouth_that_is_barely_open_is_shut(rows, hidden, left):
    logits = np.zeros((len(CLASSES), 128, 128), np.float32)
    logits[CLASSES.index("lower lip")] = 1
    logits[INNER_MOUTH, 90 : 90 + rows, 54:74] = 2
    labels = without_sliver(logits, np.full((128, 128), hidden)).argmax(axis=0)
    assert (labels == INNER_MOUTH).sum() == left == (labels != CLASSES.index("lower lip")).sum()


@pytest.mark.parametrize("degrees", [0, 35, 90, 180, -120])
@pytest.mark.parametrize("region", ["eyes", "inner-face"])
def test_any_tilt(degrees, region):
    photo, frame, points = posed(1, degrees, (400, 360))
    mask = region_mask(region, frame, photo.shape)
    (face,) = facemend.analyze(photo, mask)
    assert error(TO_FIVE_POINTS @ face.landmarks, points) < 5
    assert_well_filled(photo, mask)


@pytest.mark.parametrize(("scale", "size"), [(0.38, (2000, 1500)), (1, (509, 383)), (9, (2200, 2000))])
def test_any_size(scale, size):
    photo, frame, _ = posed(scale, 8, size)
    assert_well_filled(photo, region_mask("eyes", frame, photo.shape))


def test_a_face_a_third_out_of_the_frame():
    photo, frame, _ = posed(1.5, 10, (400, 400), centre=25 + 200j)
    mask = region_mask("mouth", frame, photo.shape)
    assert error(fill_quietly(photo, mask), photo, mask) < 25


def test_each_masked_face_of_a_group_is_filled_and_the_others_are_untouched():
    photo = np.hstack([HEAD, HEAD[:, ::-1], HEAD])
    eyes = region_mask("eyes", HEAD_FRAME, HEAD.shape)
    mask = np.hstack([eyes, 0 * eyes, eyes])
    assert [face.box[0] // HEAD.shape[1] for face in facemend.analyze(photo)] == [0, 1, 2]
    alone = error(facemend.fill(HEAD, eyes), HEAD, eyes)
    first, middle, last = np.hsplit(fill_quietly(photo, mask), 3)
    assert max(error(first, HEAD, eyes), error(last, HEAD, eyes)) < 1.2 * alone
    assert np.array_equal(middle, HEAD[:, ::-1])


def test_a_named_face_replaces_the_search():
    assert_well_filled(ASTRONAUT, region_mask("eyes"), face=(178, 70, 94, 108))
    (face,) = facemend.analyze(ASTRONAUT[::-1, ::-1], face=(240, 334, 94, 108))
    assert error(TO_FIVE_POINTS @ face.landmarks, 511 - FIVE_POINTS) < 4


@pytest.mark.parametrize("face", [(1, 2, 3), (0, 0, 0, 0), (900, 900, 50, 50), (0, 0, np.nan, 50)])
def test_an_impossible_face_is_refused(face):
    with pytest.raises(facemend.FacemendError, match="face"):
        facemend.fill(HEAD, HEAD_MASK, face=face)


def test_a_tear_beyond_the_crop_is_filled_without_a_step_and_the_user_is_told():
    mask = np.zeros(ASTRONAUT.shape[:2], bool)
    mask[60:72, 110:350] = True
    with pytest.warns(facemend.FacemendWarning, match=r"\d+% of the mask lies outside"):
        result = facemend.fill(ASTRONAUT, mask)
    edge = round(FRAME.centre.real + abs(FRAME.axis))
    assert np.abs(np.diff(result[60:72, edge - 6 : edge + 20].mean((0, 2)))).max() < 5


def test_a_photo_without_a_face_gets_the_classical_fill():
    photo, mask = data.coffee(), np.zeros((400, 600), bool)
    mask[300:330, 40:120] = True
    assert facemend.analyze(photo) == []
    with pytest.warns(facemend.FacemendWarning, match="no face was found"):
        result = facemend.fill(photo, mask)
    assert error(result, cv2.inpaint(photo, mask.view(np.uint8), 3, cv2.INPAINT_TELEA), mask) < 12


@pytest.mark.parametrize("tint", [(1, 1, 1), (1, 0.85, 0.62)])
def test_a_monochrome_print_stays_so(tint):
    photo = (cv2.cvtColor(HEAD, cv2.COLOR_RGB2GRAY)[..., None] * np.array(tint)).round().astype(np.uint8)
    result = fill_quietly(photo, HEAD_MASK)
    assert np.abs(result - result[..., :1] * np.array(tint)).max() <= (0 if tint[1] == 1 else 3)


def test_a_large_grainy_face_gets_the_grain_and_tone_around_the_hole():
    photo = posed(8, 0, (1500, 1500))[0]
    photo = (photo + np.random.default_rng(0).normal(0, 6, (1500, 1500, 1))).clip(0, 255).astype(np.uint8)
    part, mask = np.s_[800:900, 490:590], np.zeros((1500, 1500), bool)
    mask[part] = True
    result = fill_quietly(photo, mask)
    ours, true = (np.diff(each[part].astype(float), axis=0).std() for each in (result, photo))
    assert 0.75 < ours / true < 1.25
    assert abs(result[800, 490:590].mean() - photo[799, 490:590].mean()) < 3


def test_colour_under_clear_pixels_does_not_leak():
    alpha = np.full(HEAD.shape[:2], 255, np.uint8)
    alpha[:, :90] = 0
    green = np.where(alpha[..., None] == 0, np.uint8([0, 255, 0]), HEAD)
    one, other = (facemend.fill(np.dstack([each, alpha]), HEAD_MASK) for each in (HEAD, green))
    assert np.array_equal(one[HEAD_MASK > 0], other[HEAD_MASK > 0])
    assert np.array_equal(one[..., 3], alpha)


def test_a_feathered_mask_leaves_no_ghost():
    soft = cv2.GaussianBlur(HEAD_MASK, (0, 0), 3)
    inside = soft >= 128
    stickered = np.where(inside[..., None], np.uint8([0, 0, 255]), HEAD)
    assert np.array_equal(facemend.fill(stickered, soft), facemend.fill(HEAD, soft))


def test_a_smooth_wall_does_not_get_the_grain_of_a_rough_one():
    photo = np.full((600, 600, 3), 150, np.uint8)
    photo[:, :400] += np.random.default_rng(0).integers(0, 40, (600, 400, 1), np.uint8)
    mask = np.zeros((600, 600), bool)
    mask[290:296] = True
    result = facemend.fill(photo, mask, aligned=True)[290:296, :, 1].astype(float)
    assert np.diff(result[:, 470:]).std() < 2 < 10 < np.diff(result[:, :350]).std()


@pytest.mark.parametrize("region", ["inner-face", "lower-face", "left-half"])
def test_no_second_face_is_seen_in_a_large_hole(region):
    photo, frame, _ = posed(5, 0, (1000, 1000))
    assert len(facemend.analyze(photo, region_mask(region, frame, photo.shape))) == 1


@pytest.mark.parametrize("model", ["fcenet", "degnet"])
def test_the_papers_models_fill_an_ordinary_photo(model):
    ours = error(fill_quietly(ASTRONAUT, mask := region_mask("eyes"), model), ASTRONAUT, mask)
    assert ours < 0.8 * error(facemend.fill(ASTRONAUT, mask, "telea"), ASTRONAUT, mask)


def _with_mask(region, scale, degrees, size, centre=None):
    photo, frame, _ = posed(scale, degrees, size, centre)
    return photo, region_mask(region, frame, photo.shape)


_SCENES = {
    "half hidden": lambda: _with_mask("left-half", 1, 0, (300, 300)),
    "small": lambda: _with_mask("eyes", 0.38, 8, (2000, 400)),
    "upside down": lambda: _with_mask("eyes", 1, 180, (300, 300)),
    "out of the frame": lambda: _with_mask("mouth", 1.5, 10, (400, 400), 25 + 200j),
    "large": lambda: _with_mask("mouth", 8, 0, (1500, 1500)),
    "group": lambda: (np.hstack([HEAD] * 3), np.hstack([HEAD_MASK, 0 * HEAD_MASK, HEAD_MASK])),
    "tear": lambda: (ASTRONAUT, cv2.line(np.zeros((512, 512), np.uint8), (150, 60), (400, 400), (255,), 9)),
}


@pytest.mark.parametrize("scene", _SCENES)
def test_every_interface_fills_a_face_as_python_fills_its_array(fill_file, scene):
    photo, mask = _SCENES[scene]()
    Image.fromarray(photo).save("photo.bmp")
    assert np.array_equal(fill_file("photo.bmp", mask, "out.tif"), facemend.fill(photo, mask))
