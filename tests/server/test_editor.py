"""The editor in Chromium, judged by the pixels that it shows and downloads."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect
from scenes import HEAD, error, posed, region_mask
from serving import Server, choose, chromium, encoded, on_screen, settle
from skimage import data

import facemend

PHOTO, FRAME, _ = posed(2, 0, (420, 440))
MOUTH = region_mask("mouth", FRAME, PHOTO.shape)
STICKERED = np.where(MOUTH[..., None], np.uint8([0, 0, 255]), PHOTO)


@pytest.fixture(scope="module")
def server():
    with Server("--token", "sesame") as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, server):
    page, faults = browser.new_page(has_touch=True), []
    page.on("pageerror", lambda fault: faults.append(fault))
    page.on("request", lambda call: call.url.startswith(("http://127.0.0.1", "blob:", "data:")) or faults.append(call))
    page.goto(server.url, wait_until="networkidle")
    yield page
    page.close()
    assert faults == []


def open_photo(page, content, name="photo.png"):
    choose(page, "#open", content, name)
    settle(page)


def drag(page, *points):
    page.mouse.move(*on_screen(page, points[0]))
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*on_screen(page, point), steps=3)
    page.mouse.up()
    settle(page)


def saved(page, button="#download"):
    with page.expect_download() as download:
        page.click(button)
    return download.value.path()


def result(page):
    return np.asarray(Image.open(saved(page)))


def shown_at(page, point):
    page.mouse.move(0, 0)
    settle(page)
    x, y = on_screen(page, point)
    shot = page.screenshot(clip={"x": x - 2, "y": y - 2, "width": 4, "height": 4})
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).mean((0, 1))


def brush_over_the_mouth(page):
    (top, left), (bottom, right) = np.argwhere(MOUTH)[[0, -1]]
    page.fill("#size", "120")
    drag(page, (left + 5, (top + bottom) / 2), (right - 5, (top + bottom) / 2))
    return (left + right) / 2, (top + bottom) / 2


def test_a_stroke_is_filled_downloaded_as_the_command_would_and_undone(page):
    open_photo(page, encoded(STICKERED))
    middle = brush_over_the_mouth(page)
    filled = result(page)
    assert np.array_equal(filled, facemend.fill(STICKERED, saved(page, "#save-mask")))
    assert error(filled, PHOTO, MOUTH) < 30
    assert shown_at(page, middle)[0] > 60
    page.keyboard.press("Control+z")
    assert np.array_equal(result(page), STICKERED)
    assert shown_at(page, middle).tolist() == [0, 0, 255]
    page.keyboard.press("Control+Shift+z")
    assert np.array_equal(result(page), filled)
    page.focus("#view")
    page.keyboard.down("Tab")
    assert shown_at(page, middle).tolist() == [0, 0, 255]


def test_a_loaded_mask_can_be_erased_from_and_added_to(page):
    open_photo(page, encoded(PHOTO))
    choose(page, "#load-mask", encoded(MOUTH))
    page.check("[value=eraser]")
    drag(page, (210, 250), (210, 350))
    page.check("[value=rectangle]")
    drag(page, (20, 30), (60, 50))
    mask = np.asarray(Image.open(saved(page, "#save-mask"))) > 0
    assert [mask[300, 180], mask[300, 210], mask[40, 40], mask[100, 100]] == [True, False, True, False]
    assert np.array_equal(result(page), facemend.fill(PHOTO, mask))


def test_a_dragged_landmark_takes_the_face_along(page):
    open_photo(page, encoded(PHOTO))
    page.check("[value=landmark]")
    (face,) = facemend.analyze(PHOTO)
    points = face.landmarks
    drag(page, points[54], target := points[54] + np.array([9, -6]))
    edited, points[54] = result(page), target
    assert (facemend.analyze(edited)[0].landmarks[54] - face.landmarks[54]) @ (9, -6) > 40
    assert error(edited, facemend.edit(PHOTO, geometry=face.changed(points))) < 0.1 * error(edited, PHOTO)
    page.click("#undo")
    assert np.array_equal(result(page), PHOTO)


def test_a_slider_edits_the_chosen_face_of_a_group(page):
    group = np.hstack([HEAD, HEAD[:, ::-1]])
    open_photo(page, encoded(group))
    page.select_option("#face", "1")
    page.get_by_label("Smile").fill("-0.8")
    assert np.array_equal(result(page), facemend.edit(group, smile=-0.8, face=2))


def test_a_painted_brow_appears(page):
    open_photo(page, encoded(PHOTO))
    page.check("[value=parsing]")
    page.select_option("#label", label="left brow")
    page.fill("#size", "16")
    above = facemend.analyze(PHOTO)[0].landmarks[18:22] - (0, 8)
    drag(page, *above)
    edited, (columns, rows) = result(page), above.round().astype(int).T
    assert edited[rows, columns].mean() < PHOTO[rows, columns].mean() - 8
    assert np.array_equal(edited[260:], PHOTO[260:])


def test_a_reference_gives_the_real_look_and_one_without_a_face_loses_nothing(page):
    open_photo(page, encoded(STICKERED))
    brush_over_the_mouth(page)
    plain = result(page)
    choose(page, "#reference .pick", encoded(data.coffee()), "<b>cup</b>.png")
    expect(page.get_by_role("alert")).to_contain_text("no face was found")
    assert np.array_equal(result(page), plain)
    choose(page, "#reference .pick", encoded(posed(2.5, -15, (600, 600))[0]), "<i>her.png")
    expect(page.locator("#reference span")).to_have_text("Reference: <i>her.png")
    assert error(result(page), PHOTO, MOUTH) < 0.6 * error(plain, PHOTO, MOUTH)


def test_a_region_and_a_variant(page):
    open_photo(page, encoded(PHOTO))
    page.get_by_role("button", name="Mouth", exact=True).click()
    page.click("#more")
    page.get_by_alt_text("Variant 3").click()
    assert np.array_equal(result(page), facemend.fill(PHOTO, saved(page, "#save-mask"), seed=3))


def test_a_phone_photo_is_filled_where_it_is_touched_and_keeps_its_metadata(page, tmp_path):
    exif, (x, y) = Image.Exif(), (170, 255)
    spotted = cv2.circle(PHOTO.copy(), (x, y), 14, (0, 0, 255), -1)
    exif.update({274: 6, 272: "Pocket Camera"})
    (tmp_path / "in.jpg").write_bytes(content := encoded(np.rot90(spotted), "JPEG", exif=exif, quality=95))
    page.set_viewport_size({"width": 360, "height": 740})
    open_photo(page, content, "IMG 1 фото.JPG")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.fill("#size", "40")
    page.touchscreen.tap(*on_screen(page, (x, y)))
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == "IMG 1 фото-mended.jpg"
    facemend.fill(tmp_path / "in.jpg", saved(page, "#save-mask"), output=tmp_path / "out.jpg")
    assert download.value.path().read_bytes() == (tmp_path / "out.jpg").read_bytes()
    assert Image.open(tmp_path / "out.jpg").getexif()[272] == "Pocket Camera"
    assert error(ImageOps.exif_transpose(Image.open(tmp_path / "out.jpg")), PHOTO, (spotted != PHOTO).any(axis=2)) < 25


def test_the_keyboard_alone_fills_and_every_control_has_a_name(page):
    page.get_by_role("button", name="Try the example").press("Enter")
    settle(page)
    before = result(page)
    page.focus("#view")
    for key in ("]", "Enter", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert error(result(page)[250:262, 256:270], before[250:262, 256:270]) > 3
    unnamed = (
        "(all) => all.filter((each) => !(each.ariaLabel || each.labels[0]?.textContent || each.textContent)).length"
    )
    assert page.eval_on_selector_all("button, select, input:not([hidden])", unnamed) == 0


def test_work_outlives_the_server_and_a_bad_file(page, server):
    open_photo(page, encoded(STICKERED))
    brush_over_the_mouth(page)
    filled = result(page)
    choose(page, "#open", b"Dear diary", "diary.jpg")
    expect(page.get_by_role("alert")).to_contain_text("diary.jpg: not a picture")
    server.stop()
    page.click("#download")
    expect(page.get_by_role("alert")).to_contain_text("Your work is kept")
    server.start()
    assert np.array_equal(Image.open(saved(page, "#retry")), filled)
