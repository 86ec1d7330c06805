"""Times facemend through Python, the command, HTTP and the editor. It needs the extra `dev`, and Chromium.

python benchmarks/interfaces.py PORTRAIT [steering] [command] [folder] [http] [editor]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import httpx2
import numpy as np
import psutil
from PIL import Image

import facemend
from facemend.models.catalogue import load_model
from facemend.pictures.reading import read_photo
from facemend.pipeline.benchmark import scene

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from serving import Server, choose, chromium, encoded, on_screen, settle

Lines = Iterator[str]
COMMAND = [sys.executable, "-m", "facemend"]
BARE = "import sys, onnxruntime; from PIL import Image; Image.open(sys.argv[1]).save(sys.argv[2], quality='keep')"
# The end of a stroke, and each time that a layer is drawn on the canvas.
WATCH = """() => {
  addEventListener("pointerup", () => { window.lifted = performance.now(); window.drawn = []; }, true);
  const seen = new WeakSet(), draw = CanvasRenderingContext2D.prototype.drawImage;
  CanvasRenderingContext2D.prototype.drawImage = function (image, ...rest) {
    draw.call(this, image, ...rest);
    if (!(image instanceof OffscreenCanvas) || seen.has(image)) return;
    seen.add(image);
    setTimeout(() => window.drawn?.push(performance.now()));
  };
}"""


@cache
def picture(width: int, height: int, side: int) -> tuple[np.ndarray, np.ndarray]:
    return scene(read_photo(sys.argv[1]), load_model("mend"), (width, height), side)


def warm(call: Callable[[], object], repeats: int = 9) -> float:
    """Median milliseconds."""
    times = []
    for _ in range(1 + repeats):
        began = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times[1:])


def process(*words: str | Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    began, peak = time.perf_counter(), 0
    with psutil.Popen(words, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            peak = max(peak, child.memory_info().rss)
            time.sleep(0.005)
    if child.returncode:
        raise RuntimeError(f"{words} ended with {child.returncode}")
    return time.perf_counter() - began, peak / 1e6


def steering(_: Path) -> Lines:
    photo = read_photo(sys.argv[1]).pixels
    face, other = facemend.analyze(photo)[0], np.ascontiguousarray(photo[:, ::-1])
    mask = (facemend.fill(photo, region="mouth") != photo).any(axis=2)
    plain = warm(partial(facemend.fill, photo, mask, grow=1))
    yield f"plain fill of the mouth: {plain:.0f} ms"
    calls = {
        "with a reference": partial(facemend.fill, photo, mask, grow=1, reference=other),
        "with a geometry": partial(facemend.fill, photo, mask, grow=1, geometry=face.changed(face.landmarks + 3)),
        "a variant": partial(facemend.fill, photo, mask, grow=1, seed=1),
        "edit, smile": partial(facemend.edit, photo, smile=0.7),
        "edit, open mouth": partial(facemend.edit, photo, mouth_open=0.7),
        "edit, donor": partial(facemend.edit, photo, like=other, part="mouth"),
    }
    for name, call in calls.items():
        yield f"{name}: {(taken := warm(call)):.0f} ms, {taken / plain:.1f} times that"


def command(folder: Path) -> Lines:
    photo, mask, out = folder / "photo.jpg", folder / "mask.png", folder / "out.jpg"
    for size in ((6000, 4000, 2000), (12000, 8400, 2000)):
        for path, array in zip((photo, mask), picture(*size), strict=True):
            Image.fromarray(array).save(path, quality=92, compress_level=1)
        runs = {
            "facemend": [*COMMAND, "fill", photo, mask, "-o", out, "--overwrite"],
            "bare": [sys.executable, "-c", BARE, photo, out],
        }
        for name, words in runs.items():
            seconds, megabytes = np.median([process(*words) for _ in range(3)], axis=0)
            yield f"{size[0] * size[1] / 1e6:.0f} MP, {name}: {seconds:.2f} s, {megabytes:.0f} MB"
    picture.cache_clear()


def folder(place: Path) -> Lines:
    photo, mask = picture(400, 400, 280)
    (place / "in").mkdir()
    for index in range(500):
        Image.fromarray(np.roll(photo, index % 9, axis=1)).save(place / f"in/{index}.jpg", quality=92)
    Image.fromarray(mask).save(path := place / "mask.png")
    alone = 1000 / warm(partial(facemend.fill, place / "in/0.jpg", path, output=place / "one.jpg", overwrite=True), 30)
    rate = 500 / process(*COMMAND, "fill", place / "in", path, "-o", place / "out")[0]
    yield f"500 photos: {rate:.1f} a second with start-up; one warm photo: {alone:.1f} a second"


def http(_: Path) -> Lines:
    files = dict(zip(("photo", "mask"), map(encoded, picture(256, 256, 256)), strict=True))
    with Server() as server, httpx2.Client(base_url=server.url, trust_env=False, timeout=60) as client:

        def call(_: int = 0) -> bytes:
            return client.post("/api/fill", files=files).raise_for_status().content

        expected, alone = call(), 1000 / warm(call, 100)
        began, memory, same = time.perf_counter(), [], 0
        with ThreadPoolExecutor(16) as pool:
            for index, content in enumerate(pool.map(call, range(1000))):
                same += content == expected
                if index in (99, 499, 999):
                    memory.append(psutil.Process(server.process.pid).memory_info().rss // 10**6)
        yield f"16 clients: {1000 / (time.perf_counter() - began):.1f} calls a second; one client: {alone:.1f}"
        yield f"{same} of 1000 answers are the lone client's; MB after 100, 500 and 1000 calls: {memory}"


def editor(_: Path) -> Lines:
    with Server() as server, chromium() as browser:
        for side in (600, 2000):
            photo = picture(6000, 4000, side)[0]
            points, page = facemend.analyze(photo)[0].landmarks, browser.new_page()
            page.goto(server.url, wait_until="networkidle")
            page.evaluate(WATCH)
            choose(page, "#open", encoded(photo, "JPEG", quality=92))
            settle(page)
            page.mouse.move(*on_screen(page, points[30]))
            page.mouse.wheel(0, -500 * np.log(4000 / side))
            page.fill("#size", "70")
            waits = []
            for index in range(7):
                page.mouse.move(*on_screen(page, points[48] + index))
                page.mouse.down()
                page.mouse.move(*on_screen(page, points[54]), steps=4)
                page.mouse.up()
                page.wait_for_function("() => drawn.length")
                waits.append(page.evaluate("drawn[0] - lifted"))
            with page.expect_download() as download:
                page.click("#save-mask")
            python = warm(partial(facemend.fill, photo, np.asarray(Image.open(download.value.path()))), 5)
            case = f"24 MP, {side} px face"
            yield f"{case}: stroke to canvas {statistics.median(waits):.0f} ms; Python's fill {python:.0f} ms"
            page.check("[value=landmark]")
            settle(page)
            page.mouse.move(*on_screen(page, points[19]))
            page.mouse.down()
            (x, y), began = on_screen(page, points[19]), time.perf_counter()
            page.evaluate("window.drawn = []")
            while (seconds := time.perf_counter() - began) < 3:
                page.mouse.move(x + 8 * np.sin(5 * seconds), y - 8 + 6 * np.cos(5 * seconds))
            yield f"{case}: dragging a landmark, {page.evaluate('drawn.length') / seconds:.0f} previews a second"
            page.close()


if __name__ == "__main__":
    for part in (steering, command, folder, http, editor):
        if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            with tempfile.TemporaryDirectory() as scratch:
                for line in part(Path(scratch)):
                    print(line, flush=True)
