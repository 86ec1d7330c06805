import io
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps
from PIL.ExifTags import IFD, Base
from scenes import HEAD, HEAD_MASK, error

import facemend
from facemend.pictures.photo import Photo
from facemend.pictures.reading import read_photo
from facemend.pictures.writing import write_photo

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
KNOWN = HEAD_MASK == 0
DEEP = HEAD.astype(np.uint16) * 256 + np.random.default_rng(0).integers(0, 256, HEAD.shape, np.uint16)


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def camera_exif(orientation=1):
    exif = Image.Exif()
    exif.update({Base.Orientation: orientation, Base.Model: "Box Brownie"})
    exif[IFD.Exif] = {Base.DateTimeOriginal: "1961:04:12 09:07:00", Base.MakerNote: b"a preview"}
    return exif


def assert_carried(path):
    with Image.open(path) as image:
        assert image.info["icc_profile"] == PROFILE
        assert image.getexif()[Base.Model] == "Box Brownie"
        assert image.getexif().get_ifd(IFD.Exif) == {Base.DateTimeOriginal: "1961:04:12 09:07:00"}
        if image.format in ("JPEG", "PNG", "TIFF"):
            assert [round(float(each)) for each in image.info["dpi"]] == [300, 300]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_every_orientation_is_filled_and_shown_as_displayed(orientation, suffix):
    Image.fromarray(HEAD).save(f"in.{suffix}", exif=camera_exif(orientation).tobytes())
    with Path(f"in.{suffix}").open("rb") as file:
        shown = np.asarray(ImageOps.exif_transpose(Image.open(file)))
    mask = np.zeros(shown.shape[:2], bool)
    mask[20:40, 30:90] = True
    result = facemend.fill(f"in.{suffix}", mask, output=f"out.{suffix}")
    assert np.array_equal(result, facemend.fill(shown, mask))
    assert error(ImageOps.exif_transpose(Image.open(f"out.{suffix}")), result) < 1


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "heic"])
def test_metadata_is_carried_through_every_format(suffix):
    Image.fromarray(HEAD).save("in.jpg", exif=camera_exif(), icc_profile=PROFILE, dpi=(300, 300))
    result = facemend.fill("in.jpg", HEAD_MASK, output=f"out.{suffix}")
    assert_carried(f"out.{suffix}")
    assert error(read_photo(f"out.{suffix}").pixels, result) < 3


def test_a_jpeg_keeps_its_coding_and_loses_its_extra_frames():
    Image.fromarray(HEAD).save(
        "in.JPG", "MPO", save_all=True, append_images=[Image.fromarray(HEAD)], quality=83, subsampling=1
    )
    facemend.fill("in.JPG", HEAD_MASK, output="out.jpg")
    before, after = Image.open("in.JPG"), Image.open("out.jpg")
    assert (before.format, after.format) == ("MPO", "JPEG")
    assert (after.quantization, after.layer) == (before.quantization, before.layer)
    assert error(before, after, KNOWN) < 0.5


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize(("source", "target"), [("png", "tif"), ("tif", "png")])
def test_sixteen_bits_stay_exact(channels, source, target):
    photo = np.dstack([DEEP, DEEP[..., 0] | 1])[..., :channels].squeeze()
    swapped = {1: np.s_[...], 3: np.s_[..., [2, 1, 0]], 4: np.s_[..., [2, 1, 0, 3]]}[channels]
    if source == "png":
        cv2.imwrite("in.png", photo[swapped])
    else:
        tifffile.imwrite("in.tif", photo, byteorder=">")
    facemend.fill(f"in.{source}", HEAD_MASK, output=f"out.{target}")
    result = tifffile.imread("out.tif") if target == "tif" else cv2.imread("out.png", cv2.IMREAD_UNCHANGED)[swapped]
    assert result.dtype == np.uint16
    assert np.array_equal(result[KNOWN], photo[KNOWN])
    assert error(result, photo, HEAD_MASK) < 25 * 256


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_a_deep_scan_keeps_its_metadata_and_orientation(suffix):
    Image.fromarray(HEAD).save("in.jpg", exif=camera_exif(), icc_profile=PROFILE, dpi=(300, 300))
    write_photo(Photo(DEEP, None, read_photo("in.jpg").metadata), Path(f"deep.{suffix}"))
    facemend.fill(f"deep.{suffix}", HEAD_MASK, output=f"out.{suffix}")
    assert_carried(f"out.{suffix}")
    tifffile.imwrite("turned.tif", np.rot90(DEEP), extratags=[(Base.Orientation, "H", 1, 6, True)])
    assert np.array_equal(read_photo("turned.tif").pixels, DEEP)


@pytest.mark.parametrize(
    ("mode", "kept"), [("L", "L"), ("LA", "LA"), ("RGBA", "RGBA"), ("P", "RGB"), ("1", "L"), ("CMYK", "RGB")]
)
def test_modes(mode, kept):
    image = Image.fromarray(HEAD).convert(mode)
    image.save("in.tif")
    result = facemend.fill("in.tif", HEAD_MASK)
    assert result.mode == kept
    assert np.array_equal(np.asarray(result)[KNOWN], np.asarray(image.convert(kept))[KNOWN])


def test_a_palette_keeps_its_transparency():
    Image.fromarray(HEAD).quantize(64).save("in.png", transparency=3)
    assert np.array_equal(
        facemend.fill("in.png", HEAD_MASK).getchannel("A"), Image.open("in.png").convert("RGBA").getchannel("A")
    )


def test_a_file_is_read_by_its_content_under_any_name():
    file = io.BytesIO()
    Image.fromarray(HEAD).save(file, "PNG")
    Path("бабушка 写真.jpg").write_bytes(file.getvalue())
    facemend.fill("бабушка 写真.jpg", HEAD_MASK, output="новая папка/écrit.png")
    assert np.array_equal(Image.open("новая папка/écrit.png"), facemend.fill(HEAD, HEAD_MASK))


def test_a_tag_of_the_wrong_type_costs_only_itself():
    exif = camera_exif()
    exif[IFD.Exif] = {Base.DateTimeOriginal: "1961:04:12 09:07:00"}
    exif[Base.Make] = "abc"
    # The text becomes the value of Rating, which must be a number.
    spoilt = exif.tobytes().replace(b"\x01\x0f\x00\x02", b"\x47\x46\x00\x02")
    Image.fromarray(HEAD).save("in.jpg", exif=spoilt, icc_profile=PROFILE, dpi=(300, 300))
    assert Image.open("in.jpg").getexif()[Base.Rating] == "abc"
    facemend.fill("in.jpg", HEAD_MASK, output="out.jpg")
    assert_carried("out.jpg")


def test_an_overwritten_file_keeps_its_permissions():
    Image.fromarray(HEAD).save(path := Path("private.png"))
    path.chmod(0o600)
    before = path.stat().st_mode
    facemend.fill(path, HEAD_MASK, output=path, overwrite=True)
    assert path.stat().st_mode == before


def test_cmyk_is_converted_through_its_profile_which_is_then_dropped(monkeypatch):
    converted = []

    def convert(image, source, target, outputMode):
        converted.append(source.getvalue())
        return Image.fromarray(HEAD)

    monkeypatch.setattr(ImageCms, "profileToProfile", convert)
    Image.new("CMYK", HEAD.shape[1::-1]).save("in.jpg", icc_profile=b"a press")
    facemend.fill("in.jpg", HEAD_MASK, output="out.png")
    assert converted == [b"a press"]
    assert "icc_profile" not in Image.open("out.png").info
    assert np.array_equal(np.asarray(Image.open("out.png"))[KNOWN], HEAD[KNOWN])
