"""The Fréchet distance between DINOv2's features of two sets of pictures. No loss may use that network."""

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoModel

from facemend.evaluation.backbones import IMAGENET_DEVIATION, IMAGENET_MEAN

SIDE = 224


class Dino:
    def __init__(self) -> None:
        self._network = AutoModel.from_pretrained("facebook/dinov2-small").eval()

    @torch.no_grad()
    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """The class token of a uint8 RGB picture."""
        normal = torch.from_numpy((picture / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION).float().permute(2, 0, 1)[None]
        return (
            self._network(functional.interpolate(normal, SIDE, mode="bicubic", antialias=True)).pooler_output[0].numpy()
        )
