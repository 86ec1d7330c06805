import io
import struct
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps
from PIL.ExifTags import IFD, Base
from scenes import HEAD, HEAD_MASK, error, posed, region_mask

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
def test_every_orientation_is_filled_and_shown_as_displayed(fill_file, orientation, suffix):
    Image.fromarray(HEAD).save(f"in.{suffix}", exif=camera_exif(orientation).tobytes())
    with Path(f"in.{suffix}").open("rb") as file:
        shown = np.asarray(ImageOps.exif_transpose(Image.open(file)))
    mask = np.zeros(shown.shape[:2], bool)
    mask[20:40, 30:90] = True
    result = fill_file(f"in.{suffix}", mask, f"out.{suffix}")
    expected = facemend.fill(shown, mask)
    assert error(result, expected) <= (suffix == "jpg")
    assert error(ImageOps.exif_transpose(Image.open(f"out.{suffix}")), expected) < 1


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "heic"])
def test_metadata_is_carried_through_every_format(fill_file, suffix):
    Image.fromarray(HEAD).save("in.jpg", exif=camera_exif(), icc_profile=PROFILE, dpi=(300, 300))
    assert error(fill_file("in.jpg", HEAD_MASK, f"out.{suffix}"), facemend.fill("in.jpg", HEAD_MASK)) < 3
    assert_carried(f"out.{suffix}")


def test_a_jpeg_keeps_its_coding_and_loses_its_extra_frames(fill_file):
    Image.fromarray(HEAD).save(
        "in.JPG", "MPO", save_all=True, append_images=[Image.fromarray(HEAD)], quality=83, subsampling=1
    )
    fill_file("in.JPG", HEAD_MASK, "out.jpg")
    before, after = Image.open("in.JPG"), Image.open("out.jpg")
    assert (before.format, after.format) == ("MPO", "JPEG")
    assert (after.quantization, after.layer) == (before.quantization, before.layer)
    assert error(before, after, KNOWN) < 0.5


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize(("source", "target"), [("png", "tif"), ("tif", "png")])
def test_sixteen_bits_stay_exact(fill_file, channels, source, target):
    photo = np.dstack([DEEP, DEEP[..., 0] | 1])[..., :channels].squeeze()
    swapped = {1: np.s_[...], 3: np.s_[..., [2, 1, 0]], 4: np.s_[..., [2, 1, 0, 3]]}[channels]
    if source == "png":
        cv2.imwrite("in.png", photo[swapped])
    else:
        tifffile.imwrite("in.tif", photo, byteorder=">")
    fill_file(f"in.{source}", HEAD_MASK, f"out.{target}")
    result = tifffile.imread("out.tif") if target == "tif" else cv2.imread("out.png", cv2.IMREAD_UNCHANGED)[swapped]
    assert result.dtype == np.uint16
    assert np.array_equal(result[KNOWN], photo[KNOWN])
    assert error(result, photo, HEAD_MASK) < 25 * 256


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_a_deep_scan_keeps_its_metadata_and_orientation(fill_file, suffix):
    Image.fromarray(HEAD).save("in.jpg", exif=camera_exif(), icc_profile=PROFILE, dpi=(300, 300))
    write_photo(Photo(DEEP, None, read_photo("in.jpg").metadata), Path(f"deep.{suffix}"))
    fill_file(f"deep.{suffix}", HEAD_MASK, f"out.{suffix}")
    assert_carried(f"out.{suffix}")
    tifffile.imwrite("turned.tif", np.rot90(DEEP), extratags=[(Base.Orientation, "H", 1, 6, True)])
    assert np.array_equal(read_photo("turned.tif").pixels, DEEP)


@pytest.mark.parametrize(
    ("mode", "kept"), [("L", "L"), ("LA", "LA"), ("RGBA", "RGBA"), ("P", "RGB"), ("1", "L"), ("CMYK", "RGB")]
)
def test_modes(fill_file, mode, kept):
    image = Image.fromarray(HEAD).convert(mode)
    image.save("in.tif")
    result = fill_file("in.tif", HEAD_MASK, "out.png")
    assert result.mode == kept
    assert np.array_equal(np.asarray(result)[KNOWN], np.asarray(image.convert(kept))[KNOWN])


def test_a_palette_keeps_its_transparency():
    Image.fromarray(HEAD).quantize(64).save("in.png", transparency=3)
    assert np.array_equal(
        facemend.fill("in.png", HEAD_MASK).getchannel("A"), Image.open("in.png").convert("RGBA").getchannel("A")
    )


def test_a_file_is_read_by_its_content_under_any_name(fill_file):
    file = io.BytesIO()
    Image.fromarray(HEAD).save(file, "PNG")
    Path("бабушка 写真.jpg").write_bytes(file.getvalue())
    fill_file("бабушка 写真.jpg", HEAD_MASK, "новая папка/écrit.png")
    assert np.array_equal(Image.open("новая папка/écrit.png"), facemend.fill(HEAD, HEAD_MASK))


def test_a_tag_of_the_wrong_type_costs_only_itself(fill_file):
    exif = camera_exif()
    exif[IFD.Exif] = {Base.DateTimeOriginal: "1961:04:12 09:07:00"}
    exif[Base.Make] = "abc"
    # The text becomes the value of Rating, which must be a number.
    spoilt = exif.tobytes().replace(b"\x01\x0f\x00\x02", b"\x47\x46\x00\x02")
    Image.fromarray(HEAD).save("in.jpg", exif=spoilt, icc_profile=PROFILE, dpi=(300, 300))
    assert Image.open("in.jpg").getexif()[Base.Rating] == "abc"
    fill_file("in.jpg", HEAD_MASK, "out.jpg")
    assert_carried("out.jpg")


def test_an_overwritten_file_keeps_its_permissions():
    Image.fromarray(HEAD).save(path := Path("private.png"))
    path.chmod(0o600)
    before = path.stat().st_mode
    facemend.fill(path, HEAD_MASK, output=path, overwrite=True)
    assert path.stat().st_mode == before


def press_profile():
    """An ICC profile of a press whose cyan ink prints red."""
    white, red, black = (255, 128, 128), (138, 209, 198), (0, 128, 128)  # CIELAB
    table = b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + struct.pack(">9i", *(65536 * np.eye(3, dtype=int).ravel()))
    table += bytes(range(256)) * 4 + bytes((white + black) * 4 + (red + black) * 4) + bytes(range(256)) * 3
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x3I48x", 144 + len(table), 2 << 24, b"prtr", b"CMYK", b"Lab ", b"acsp", 63190, 65536, 54061
    )
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


def test_cmyk_is_converted_through_its_profile_which_is_then_dropped(fill_file):
    Image.new("CMYK", HEAD.shape[1::-1], (255, 0, 0, 0)).save("in.jpg", icc_profile=press_profile())
    result = fill_file("in.jpg", HEAD_MASK, "out.png")
    assert "icc_profile" not in Image.open("out.png").info
    assert error(result, (255, 0, 0)) < 6


@pytest.mark.parametrize("suffix", ["heic", "webp", "avif", "tif", "bmp"])
def test_every_format_is_read(fill_file, suffix):
    Image.fromarray(HEAD).save(f"in.{suffix}")
    expected = facemend.fill(np.asarray(Image.open(f"in.{suffix}")), HEAD_MASK)
    assert np.array_equal(fill_file(f"in.{suffix}", HEAD_MASK, "out.png"), expected)


def test_an_exif_thumbnail_is_dropped(fill_file):
    Image.fromarray(HEAD[::8, ::8]).save(small := io.BytesIO(), "JPEG")
    first = struct.pack(">HHHIII", 1, Base.Rating, 3, 1, 5 << 16, 26)
    second = struct.pack(">HHHIIHHIII", 2, 513, 4, 1, 56, 514, 4, 1, small.tell(), 0)
    Image.fromarray(HEAD).save("in.jpg", exif=b"Exif\0\0MM\0*\0\0\0\x08" + first + second + small.getvalue())
    fill_file("in.jpg", HEAD_MASK, "out.jpg")
    assert [small.getvalue() in Path(name).read_bytes() for name in ("in.jpg", "out.jpg")] == [True, False]
    assert Image.open("out.jpg").getexif()[Base.Rating] == 5


def test_a_large_photo_is_never_held_in_floating_point():
    photo, frame, _ = posed(1.5, 0, (6000, 4000))
    mask = region_mask("mouth", frame, photo.shape)
    tracemalloc.start()
    result = facemend.fill(photo, mask)
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert peak < 3 * photo.nbytes
    assert error(result[mask > 0], photo[mask > 0]) < 25
