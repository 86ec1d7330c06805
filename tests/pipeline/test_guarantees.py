"""What always holds."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import HEAD, HEAD_MASK, posed

import facemend
from facemend.datasets import holes


@st.composite
def cases(draw):
    """A face of any size and tilt, in any mode and depth, under any kind of hole."""
    size = draw(st.integers(1, 420)), draw(st.integers(2, 420))
    photo = posed(draw(st.floats(0.3, 2.5)), draw(st.floats(-180, 180)), size)[0]
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    channels = draw(st.sampled_from([[1], [1, 0], [0, 1, 2], [0, 1, 2, 1]]))
    photo = photo[..., channels] if len(channels) > 1 else photo[..., 1]
    if draw(st.booleans()):
        photo = photo.astype(np.uint16) * 256 + rng.integers(0, 256, photo.shape, np.uint16)
    mask = cv2.resize(holes.any_kind(rng), size, interpolation=cv2.INTER_NEAREST) > 0
    mask[: 1 + size[1] // 16] = False
    return photo, mask, draw(st.sampled_from(["mend", "telea"]))


@given(cases())
def test_known_pixels_are_exact_hidden_ones_irrelevant_and_the_result_repeatable(case):
    photo, mask, model = case
    before, other = photo.copy(), photo.copy()
    colours = np.atleast_3d(other)[..., : 3 if np.atleast_3d(photo).shape[2] > 2 else 1]
    colours[mask] = ~colours[mask]
    result = facemend.fill(photo, mask, model)
    assert (result.shape, result.dtype) == (photo.shape, photo.dtype)
    assert np.array_equal(result[~mask], photo[~mask])
    assert np.array_equal(facemend.fill(other, mask, model), result)
    assert np.array_equal(photo, before)


@given(cases())
def test_all_of_the_mask_is_filled(case):
    photo, mask, model = case
    grey = np.atleast_3d(photo)[..., 0] // 4 + np.iinfo(photo.dtype).max // 2
    grey[mask] = 0
    assert facemend.fill(grey, mask, model).min() > 0


def test_hidden_pixels_do_not_sway_analysis():
    scribbled = np.where(HEAD_MASK[..., None], np.uint8(255), HEAD)
    (one,), (other,) = facemend.analyze(HEAD, HEAD_MASK), facemend.analyze(scribbled, HEAD_MASK)
    assert np.array_equal(one.landmarks, other.landmarks)
    assert np.array_equal(one.parsing, other.parsing)


def test_the_seed_chooses_the_grain():
    photo, _, _ = posed(3, 0, (600, 600))
    photo = cv2.add(photo, np.random.default_rng(0).integers(0, 20, photo.shape, np.uint8))
    mask = np.zeros((600, 600), bool)
    mask[320:380, 200:260] = True
    first, again, other = (facemend.fill(photo, mask, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "webp"])
def test_the_command_line_and_python_agree_and_keep_known_pixels(cli, suffix):
    Image.fromarray(HEAD).save("photo.png")
    Image.fromarray(HEAD_MASK).save("mask.png")
    assert cli("fill", "photo.png", "mask.png", "-o", f"out.{suffix}").exit_code == 0
    written = np.asarray(Image.open(f"out.{suffix}"))
    assert np.array_equal(written[HEAD_MASK == 0], HEAD[HEAD_MASK == 0])
    assert np.array_equal(written, facemend.fill(HEAD, HEAD_MASK))
    for photo in ("photo.png", Image.open("photo.png")):
        result = facemend.fill(photo, "mask.png")
        assert isinstance(result, Image.Image)
        assert np.array_equal(result, written)
