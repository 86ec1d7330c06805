"""DINOv2's features, for the Fréchet distance between two sets of pictures. No loss may use that network.

It is run from its weight file, since `transformers` fails beside a torchvision of another build than PyTorch's.
"""

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from facemend.evaluation.backbones import IMAGENET_DEVIATION, IMAGENET_MEAN, download

SIDE, PATCH, LAYERS, HEADS = 224, 14, 12, 6


class Dino:
    def __init__(self) -> None:
        self._weights = load_file(download("facebook/dinov2-small"))
        first, grid = self._weights["embeddings.position_embeddings"].tensor_split([1], 1)
        self._start = self._weights["embeddings.cls_token"] + first
        self._places = functional.interpolate(grid.mT.unflatten(2, (37, 37)), SIDE // PATCH, mode="bicubic")

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """The class token of a uint8 RGB picture."""
        normal = torch.from_numpy((picture / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION).float().permute(2, 0, 1)[None]
        normal = functional.interpolate(normal, SIDE, mode="bicubic", antialias=True)
        cells = functional.conv2d(normal, *self._layer("embeddings.patch_embeddings.projection"), PATCH) + self._places
        tokens = torch.cat([self._start, cells.flatten(2).mT], 1)
        for index in range(LAYERS):
            tokens = self._block(tokens, f"encoder.layer.{index}")
        return self._normed(tokens, "layernorm")[0, 0].numpy()

    def _block(self, tokens: Tensor, name: str) -> Tensor:
        def through(x: Tensor, layer: str) -> Tensor:
            return functional.linear(x, *self._layer(f"{name}.{layer}"))

        x = self._normed(tokens, f"{name}.norm1")
        q, k, v = (
            through(x, f"attention.attention.{role}").unflatten(2, (HEADS, -1)).transpose(1, 2)
            for role in ("query", "key", "value")
        )
        x = functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
        tokens = tokens + through(x, "attention.output.dense") * self._weights[f"{name}.layer_scale1.lambda1"]
        x = functional.gelu(through(self._normed(tokens, f"{name}.norm2"), "mlp.fc1"))
        return tokens + through(x, "mlp.fc2") * self._weights[f"{name}.layer_scale2.lambda1"]

    def _normed(self, tokens: Tensor, name: str) -> Tensor:
        return functional.layer_norm(tokens, tokens.shape[-1:], *self._layer(name), 1e-6)

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
