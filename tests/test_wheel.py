import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest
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
import facemend.server.app as app
assert (app.STATIC / "main.js").is_file() and (app.STATIC.parent.parent / "py.typed").is_file()
"""


def run(folder, *words):
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": ""})


def succeed(folder, *words):
    result = run(folder, *words)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with a wheel, an sdist, a git repository, and an environment that holds only the dependencies."""
    folder = tmp_path_factory.mktemp("built")
    succeed(folder, sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT)
    shutil.unpack_archive(next(folder.glob("dist/*.tar.gz")), folder / "source")
    repository = next(folder.glob("source/*"))
    for words in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=test", "commit", "-m", "test"]):
        succeed(repository, "git", *words)
    venv.create(folder / "env")
    programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    wheel, sdist = (next(folder.glob(f"dist/*.{suffix}")) for suffix in ("whl", "tar.gz"))
    succeed(folder, sys.executable, "-m", "pip", "--python", programs / "python", "install", "--no-compile", wheel)
    return programs, {"wheel": wheel, "sdist": sdist, "git": f"git+{repository.as_uri()}"}


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_each_way_of_installing_fills_a_photo_without_pytorch(built, tmp_path, installer, kind):
    programs, sources = built
    python = programs / "python"
    words = {
        "pip": ["pip", "--python", python, "install", "--no-deps", "--force-reinstall", "--no-compile"],
        "uv": ["uv", "pip", "install", "--python", python, "--reinstall-package", "facemend"],
    }
    succeed(tmp_path, sys.executable, "-m", *words[installer], sources[kind])
    succeed(tmp_path, programs / "facemend", "example")
    succeed(tmp_path, python, "-c", WITHOUT_TORCH_OR_NETWORK)
    written = np.asarray(Image.open(tmp_path / "example/filled.png"))
    assert np.array_equal(written, Image.open(tmp_path / "python.png"))
    here = facemend.fill(tmp_path / "example/photo.jpg", tmp_path / "example/mask.png")
    assert np.abs(written.astype(int) - here).mean() < 0.1


def test_the_installed_command_has_a_version_completion_and_advice(built, tmp_path, monkeypatch):
    command = built[0] / "facemend"
    assert succeed(tmp_path, command, "--version").startswith("facemend 0.")
    assert "[train]" in run(tmp_path, command, "export", "run", "-o", "x.onnx").stderr
    for name, value in {
        "_FACEMEND_COMPLETE": "complete_bash",
        "COMP_WORDS": "facemend fill --reg",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)
    assert succeed(tmp_path, command).split() == ["--region"]
