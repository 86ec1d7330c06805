import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import ASTRONAUT, HEAD, HEAD_MASK, error

from facemend.models.sessions import SHIPPED
from facemend.pipeline import benchmark


@pytest.fixture
def files(cli):
    photo = Image.fromarray(HEAD)
    photo.save("photo.png")
    Image.fromarray(HEAD_MASK).save("mask.png")
    Image.fromarray(HEAD_MASK[:50]).save("narrow.png")
    Image.fromarray(np.dstack([HEAD, 255 - HEAD_MASK])).save("clear.png")
    photo.save("pages.tif", save_all=True, append_images=[photo])
    for suffix in ("jpg", "png", "webp", "tif", "heic", "avif"):
        photo.save(cut := Path(f"cut.{suffix}"))
        cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    Path("empty.jpg").touch()
    Path("text.jpg").write_text("Dear diary")
    content = Path("photo.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 20000, 10001) + content[24:29]
    Path("huge.png").write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    weights = bytearray((SHIPPED / "finder.onnx").read_bytes())
    weights[len(weights) // 2] ^= 1
    Path("flipped.onnx").write_bytes(weights)


@pytest.mark.usefixtures("files")
def test_a_bad_file_gives_one_line_and_nothing_is_written_or_lost(cli):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for words, message in {
        "gone.jpg mask.png -o out.png": "gone.jpg: No such file",
        "photo.png gone.png -o out.png": "gone.png: No such file",
        "empty.jpg mask.png -o out.png": "empty.jpg: the file is empty",
        "text.jpg mask.png -o out.png": "text.jpg: not a picture",
        "huge.png mask.png -o out.png": "huge.png: has more than the limit of 200 megapixels",
        "pages.tif mask.png -o out.png": "pages.tif: has several frames",
        "photo.png narrow.png -o out.png": "narrow.png: is 230x50 but the photo is 230x220",
        "photo.png mask.png -o out.xyz": "out.xyz: cannot write this format",
        "photo.png mask.png -o photo.png": "photo.png: exists already",
        "photo.png mask.png -o text.jpg/out.png": "out.png: cannot be written",
        "clear.png mask.png -o out.jpg": "out.jpg: JPEG cannot hold the photo's transparency",
        "photo.png mask.png -o out.png --model lama": "lama: not a model",
        "photo.png mask.png -o out.png --model flipped.onnx": "flipped.onnx: damaged",
        "photo.png mask.png -o out.png --aligned": "must be square",
        **{f"{path} mask.png -o out.png": "damaged or cut short" for path in Path().glob("cut.*")},
    }.items():
        result = cli("fill", *words.split())
        assert (result.exit_code, result.stderr.count("\n")) == (1, 1), words
        assert message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.usefixtures("files")
def test_overwrite_and_notes(cli):
    Image.new("L", (230, 220)).save("black.png")
    result = cli("fill", "photo.png", "black.png", "-o", "photo.png", "--overwrite")
    assert result.exit_code == 0
    assert result.stderr.startswith("note: the mask is empty")
    assert np.array_equal(Image.open("photo.png"), HEAD)


def test_a_file_name_cannot_break_the_line(cli):
    assert cli("fill", "a\n\x1b[2J.png", "b.png", "-o", "c.png").stderr.startswith(r"error: a\n\x1b[2J.png: ")


def test_the_example_is_mended(cli):
    result = cli("example")
    assert (result.exit_code, result.stderr) == (0, "")
    assert error(Image.open("example/filled.png"), ASTRONAUT, np.asarray(Image.open("example/mask.png"))) < 18
    assert "exists already" in cli("example").stderr


def test_the_benchmark_times_each_stage(cli, monkeypatch):
    monkeypatch.setattr(benchmark, "CASES", dict([next(iter(benchmark.CASES.items()))]))
    output = cli("bench", "--repeats", 1, "--peer", SHIPPED / "geometry.onnx").stdout
    assert all(words in output for words in ("find and align", "paint", "paste", "times as long as a whole fill"))
    assert "not an ONNX network" in cli("bench", "--peer", __file__).stderr


def test_help_imports_no_heavy_library():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "facemend", "--help"], capture_output=True, text=True
    )
    assert "fill" in run.stdout
    assert not {line.split()[-1] for line in run.stderr.splitlines()} & {
        "numpy",
        "cv2",
        "onnxruntime",
        "torch",
        "PIL",
        "fastapi",
    }
