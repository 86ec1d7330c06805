import os
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
from PIL import Image

import facemend

ROOT = Path(__file__).parent.parent

WITHOUT_TORCH_OR_NETWORK = """
import importlib.util, sys
assert importlib.util.find_spec("torch") is None
def refuse(event, _):
    assert not event.startswith("socket."), event
sys.addaudithook(refuse)
import facemend
assert facemend.__file__.startswith(sys.prefix)
facemend.fill("example/photo.jpg", "example/mask.png", output="python.png")
"""


def test_a_wheel_fills_a_photo_outside_the_checkout_without_pytorch(tmp_path):
    def run(*words):
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": ""})

    def succeed(*words):
        result = run(*words)
        assert result.returncode == 0, result.stderr

    succeed(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT)
    venv.create(tmp_path / "env")
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    wheel = next(tmp_path.glob("dist/*.whl"))
    succeed(sys.executable, "-m", "pip", "--python", programs / "python", "install", "--no-compile", wheel)
    succeed(programs / "facemend", "example")
    succeed(programs / "python", "-c", WITHOUT_TORCH_OR_NETWORK)
    written = np.asarray(Image.open(tmp_path / "example/filled.png"))
    assert np.array_equal(written, Image.open(tmp_path / "python.png"))
    here = facemend.fill(tmp_path / "example/photo.jpg", tmp_path / "example/mask.png")
    assert np.abs(written.astype(int) - here).mean() < 0.1
    assert "[train]" in run(programs / "facemend", "export", "run", "-o", "x.onnx").stderr
