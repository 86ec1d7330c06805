"""Exported runs of the published networks, behind the painter's interface."""

import json
from typing import ClassVar

import cv2
import numpy as np

from facemend.face.alignment import CROP
from facemend.face.landmarks import COUNT
from facemend.models.interface import Crop, Guidance, Painting
from facemend.models.sessions import Exported
from facemend.models.shapes import DEGNET_CODE


class _Published:
    obeys_shape: ClassVar = False
    takes_guide: ClassVar = False

    def __init__(self, network: Exported) -> None:
        self.network = network
        self.options = json.loads(network.metadata["options"])
        self.size: int = self.options["size"]


def _planes(image: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)


def _picture(planes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(planes.transpose(1, 2, 0)).clip(0, 1)


def _painting(crop: Crop, raw: np.ndarray, extras: dict[str, np.ndarray]) -> Painting:
    """These networks redraw the known pixels too; their raw output is an extra."""
    return Painting(np.where(crop.hole[..., None], raw, crop.image), {"raw output": raw, **extras})


class FcenetPainter(_Published):
    obeys_shape: ClassVar = True

    def __call__(self, crop: Crop, guidance: Guidance) -> Painting:
        points, labels = np.zeros((COUNT, 2), np.float32), np.zeros((self.size, self.size), np.uint8)
        if shape := guidance.shape:
            points = ((shape.landmarks + 0.5) * 2 / CROP - 1).astype(np.float32)
            labels = np.asarray(cv2.resize(shape.parsing, labels.shape, interpolation=cv2.INTER_NEAREST))
        masked = 2 * _planes(crop.image + crop.hole[..., None]) - 1
        outputs = self.network(masked, points, labels, np.array(shape is not None, np.float32))
        face, mask, geometry = (_picture((each + 1) / 2) for each in outputs)
        names = [name for name in ("landmarks", "parsing") if self.options[name]]
        images = {name: geometry[..., 3 * index : 3 * index + 3] for index, name in enumerate(names)}
        return _painting(crop, face, {"mask": mask, **images})


class DegnetPainter(_Published):
    def __call__(self, crop: Crop, guidance: Guidance) -> Painting:
        noise = np.random.default_rng(guidance.seed).standard_normal(DEGNET_CODE, np.float32)
        face, _, logits = self.network(_planes(crop.image), noise)
        decoded = _picture(0.5 + 0.5 * np.tanh(logits / 2))
        extras = {"face mask": decoded[..., :1], "face part": decoded[..., 1:4], "landmarks": decoded[..., 4:]}
        if self.options["embedding"]:
            # The chance of a dot at any one pixel is small, so this picture is brightened.
            extras["landmarks"] = extras["landmarks"] / extras["landmarks"].max()
        return _painting(crop, _picture(face), extras if self.options["embedding"] else {})


class ContextEncoderPainter(_Published):
    def __call__(self, crop: Crop, guidance: Guidance) -> Painting:
        (face,) = self.network(_planes(2 * crop.image - ~crop.hole[..., None]))
        return _painting(crop, _picture((face + 1) / 2), {})
