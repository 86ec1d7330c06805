"""Timing a warm fill stage by stage, beside a peer's network."""

import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from facemend.errors import FacemendError
from facemend.face import regions
from facemend.face.alignment import CROP
from facemend.models.catalogue import Model
from facemend.models.sessions import start_session
from facemend.pictures.masks import read_mask
from facemend.pictures.photo import Photo
from facemend.pictures.reading import read_photo
from facemend.pipeline.analysis import main_face
from facemend.pipeline.canvas import warp
from facemend.pipeline.filling import fill_photo

WARM_UP = 3
WHOLE = "whole fill"
PEER = "peer's network"

# The photo's size and the side of the face's crop in it.
CASES = {
    "256 px face": ((256, 256), 256),
    "1 MP, 700 px face": ((1024, 1024), 700),
    "24 MP, 300 px face": ((6000, 4000), 300),
    "24 MP, 2000 px face": ((6000, 4000), 2000),
}


def scene(photo: Photo, model: Model, size: tuple[int, int], side: int) -> tuple[np.ndarray, np.ndarray]:
    """A picture of `size` with the photo's largest face in a crop of `side`, and a mask of its inner face."""
    frame, offset = main_face(photo, model, "the benchmark's photo").frame, (np.array(size) - side) / 2
    crop = warp(photo.as_rgb(), frame.matrix(side), (side, side), cv2.BORDER_REPLICATE)
    image = cv2.warpAffine(crop, np.c_[np.eye(2), offset], size, borderMode=cv2.BORDER_REPLICATE)
    # An enlarged picture has no grain, and would be spared the work of matching it.
    image = cv2.add(image, np.random.default_rng(0).integers(0, 6, image.shape, np.uint8))
    outline = regions.outline("inner-face") * side / CROP + offset
    return image, cv2.fillPoly(np.zeros(size[::-1], np.uint8), [outline.astype(np.int32)], (255,))


def benchmark(photo: Photo, model: Model, peer: Path | None, repeats: int) -> dict[str, dict[str, float]]:
    """Median milliseconds by case and stage."""
    run_peer = _peer(peer) if peer else None
    medians = {}
    for name, (size, side) in CASES.items():
        image, mask = scene(photo, model, size, side)
        laps = defaultdict(list)
        for _ in range(WARM_UP + repeats):
            for stage, seconds in _time_fill(image, mask, model).items():
                laps[stage].append(seconds)
            if run_peer and size == (CROP, CROP):
                laps[PEER].append(run_peer())
        medians[name] = {stage: 1000 * float(np.median(seconds[WARM_UP:])) for stage, seconds in laps.items()}
    return medians


def _time_fill(image: np.ndarray, mask: np.ndarray, model: Model) -> dict[str, float]:
    began = time.perf_counter()
    photo = read_photo(image)
    hole = read_mask(mask, photo.size)
    read = time.perf_counter()
    filled = fill_photo(photo, hole, model)
    if not filled.paintings:
        raise FacemendError("the face in the benchmark's photo is not found when it is hidden")
    return {"read arrays": read - began, **filled.seconds, WHOLE: time.perf_counter() - began}


def _peer(path: Path) -> Callable[[], float]:
    """A timer of any ONNX network with float inputs. A free batch size is 1, and other free sides are 256."""
    try:
        session = start_session(path.read_bytes())
        shapes = {each.name: each.shape for each in session.get_inputs()}
        feed = {
            name: np.random.default_rng(0).random(
                [side if isinstance(side, int) else CROP if axis else 1 for axis, side in enumerate(shape)], np.float32
            )
            for name, shape in shapes.items()
        }
        session.run(None, feed)
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise FacemendError(
            f"{path}: not an ONNX network with float inputs ({' '.join(str(error).split())})"
        ) from error

    def run() -> float:
        began = time.perf_counter()
        session.run(None, feed)
        return time.perf_counter() - began

    return run
