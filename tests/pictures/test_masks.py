import cv2
import numpy as np
import pytest
from PIL import Image
from scenes import HEAD, HEAD_MASK

import facemend
from facemend.pictures.masks import read_mask

MASK = cv2.circle(HEAD_MASK.copy(), (40, 40), 20, (255,), -1)
MASK[200, 20:180] = 255  # A hairline.
SIZE = MASK.shape[::-1]
NONE, FULL = 0 * MASK, 0 * MASK + 255

DRAWN = {
    "bool": MASK > 0,
    "zero and one": MASK // 255,
    "float": MASK / 255,
    "float to 255": MASK.astype(np.float32),
    "int64": MASK.astype(np.int64),
    "16 bits": MASK.astype(np.uint16) * 257,
    "black is 2": np.maximum(MASK, 2),
    "grey paint": MASK // 3,
    "red": np.dstack([MASK, NONE, NONE]),
    "blue": np.dstack([NONE, NONE, MASK]),
    "opaque RGBA": np.dstack([MASK, MASK, MASK, FULL]),
    "black brush layer": np.dstack([NONE, NONE, NONE, MASK]),
    "white under a brush layer": np.dstack([FULL, FULL, FULL, MASK]),
    "translucent brush layer": np.dstack([FULL, NONE, NONE, MASK // 2]),
    "black and white with a clear corner": np.dstack([MASK, cv2.rectangle(FULL.copy(), (0, 0), (9, 9), (0,), -1)]),
    "1 bit": Image.fromarray(MASK > 0),
    "palette": Image.fromarray(MASK).convert("RGB").quantize(2),
    "twice the size": MASK.repeat(2, 0).repeat(2, 1),
}


@pytest.mark.parametrize("name", DRAWN)
def test_every_way_of_drawing_gives_the_same_hole(name):
    assert np.array_equal(read_mask(DRAWN[name], SIZE), MASK)


@pytest.mark.parametrize("quality", [60, 75, 95])
def test_jpeg_noise_is_not_a_hole(tmp_path, quality):
    Image.fromarray(MASK).save(tmp_path / "mask.jpg", quality=quality)
    assert np.array_equal(read_mask(tmp_path / "mask.jpg", SIZE), MASK)


def test_a_soft_jpeg_mask_has_no_specks(tmp_path):
    Image.fromarray(cv2.GaussianBlur(HEAD_MASK, (0, 0), 0.8)).save(tmp_path / "mask.jpg", quality=70)
    mask = read_mask(tmp_path / "mask.jpg", SIZE)
    assert not mask[read_mask(HEAD_MASK, SIZE, grow=5) == 0].any()
    assert mask[HEAD_MASK > 0].all()


def test_a_feathered_edge_is_all_hole():
    soft = cv2.GaussianBlur(HEAD_MASK, (0, 0), 4)
    mask = read_mask(soft, SIZE)
    assert mask[soft > 5].all()
    assert (mask[soft > 127] == 255).all()
    assert not mask[soft == 0].any()


def test_invert_and_grow():
    assert np.array_equal(read_mask(255 - MASK, SIZE, invert=True), MASK)
    dot = np.zeros((21, 21), np.uint8)
    dot[10, 10] = 255
    assert np.array_equal(np.flatnonzero(read_mask(dot, (21, 21), grow=3)[10]), np.arange(7, 14))


def test_a_mask_rounded_to_a_smaller_size_is_rescaled():
    assert read_mask(np.eye(128, 170), (509, 383)).shape == (383, 509)


@pytest.mark.parametrize(
    ("mask", "cause"),
    [
        (MASK[:100], "is 230x100 but the photo is 230x220"),
        (FULL, "--invert"),
        (MASK * np.nan, "finite"),
        (np.zeros(5), "shape"),
        (7, "must be a path"),
    ],
)
def test_an_unusable_mask_is_refused(mask, cause):
    with pytest.raises(facemend.FacemendError, match=f"the mask: .*{cause}"):
        facemend.fill(HEAD, mask)


@pytest.mark.parametrize("mask", [NONE, NONE + 2, np.dstack([FULL, NONE])])
def test_an_empty_mask_changes_nothing_and_says_so(mask):
    with pytest.warns(facemend.FacemendWarning, match="mask is empty"):
        assert np.array_equal(facemend.fill(HEAD, mask), HEAD)


@pytest.mark.parametrize("name", ["zero and one", "red", "black brush layer", "1 bit", "palette", "twice the size"])
def test_a_masks_file_means_the_same_through_every_interface(fill_file, name):
    Image.fromarray(HEAD).save("in.png")
    (Image.fromarray(DRAWN[name]) if isinstance(DRAWN[name], np.ndarray) else DRAWN[name]).save("drawn.png")
    assert np.array_equal(fill_file("in.png", "drawn.png", "out.png"), facemend.fill(HEAD, MASK))
