"""A real server on loopback, for tests and benchmarks."""

import io
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from PIL import Image
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def encoded(array, kind="PNG", **options):
    Image.fromarray(array).save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


class Server:
    def __init__(self, *words):
        self.words, self.port = words, 0

    def start(self):
        command = [sys.executable, "-m", "facemend", "serve", "--no-browser", "--port", str(self.port), *self.words]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url, port = re.search(r"(http://\S+:(\d+)/\S*)", self.process.stdout.readline()).groups()
        self.port = int(port)
        return self

    def stop(self, *_):
        self.process.kill()
        self.process.communicate()

    __enter__, __exit__ = start, stop


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def settle(page):
    """Wait until the editor shows its state."""
    page.wait_for_selector("#view", state="visible")
    page.evaluate("import('/static/sync.js').then((sync) => sync.settle())")
    page.wait_for_selector("#busy", state="hidden")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def on_screen(page, point):
    view, box = page.evaluate("import('/static/view.js').then(({view}) => view)"), page.locator("#view").bounding_box()
    return [
        float(box[axis] + view[axis] + (place + 0.5) * view["scale"]) for axis, place in zip("xy", point, strict=True)
    ]


def choose(page, button, content, name="photo.png"):
    with page.expect_file_chooser() as chooser:
        page.click(button)
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})
    page.wait_for_timeout(50)
    page.wait_for_selector("#busy", state="hidden")
