"""LPIPS with VGG-16 (Zhang et al. 2018), version 0.1."""

from collections.abc import Callable, Sequence
from importlib import metadata

import numpy as np
import torch
from torch import Tensor, nn

from facemend.errors import FacemendError
from facemend.evaluation.backbones import Vgg16


def _channel_weights() -> dict[str, Tensor]:
    """The learned weights in the `lpips` package, which is not imported because that would need torchvision."""
    try:
        path = metadata.distribution("lpips").locate_file("lpips/weights/v0.1/vgg.pth")
    except metadata.PackageNotFoundError as error:
        raise FacemendError("LPIPS needs the weights in the package lpips, which the extra `train` installs") from error
    weights: dict[str, Tensor] = torch.load(str(path), map_location="cpu", weights_only=True)
    return weights


def stage_distance(one: Tensor, other: Tensor, weight: Tensor) -> Tensor:
    """Between features of N x C x H x W, each pixel's scaled to unit length."""
    one, other = (each.permute(0, 2, 3, 1).float() for each in (one, other))
    one, other = (each * (each.square().sum(3, keepdim=True) + 1e-10).rsqrt() for each in (one, other))
    return ((one - other).square() * weight).sum(3).mean((1, 2))


class Lpips(nn.Module):
    """With `compiled`, the steps after the network are fused, which needs a C++ compiler."""

    def __init__(self, compiled: bool = False) -> None:
        super().__init__()
        weights = _channel_weights()
        self.backbone = Vgg16()
        self.weights = nn.ParameterList(weights[f"lin{stage}.model.1.weight"].flatten() for stage in range(5))
        self.stage_distance = torch.compile(stage_distance, dynamic=False) if compiled else stage_distance
        self.requires_grad_(False)

    def forward(self, ones: Tensor, others: Tensor) -> Tensor:
        """Of pictures between -1 and 1."""
        return self.distance(self.backbone(ones), self.backbone(others))

    def distance(self, ones: Sequence[Tensor], others: Sequence[Tensor]) -> Tensor:
        return torch.stack([self.stage_distance(*each) for each in zip(ones, others, self.weights, strict=True)]).sum(0)

    def measure_from(self, truth: np.ndarray) -> Callable[[np.ndarray], float]:
        """A function that gives a picture's distance from `truth`. Both are uint8 RGB."""

        def features(picture: np.ndarray) -> list[Tensor]:
            return self.backbone(
                torch.tensor(picture, device=self.weights[0].device).permute(2, 0, 1)[None] / 127.5 - 1
            )

        expected = features(truth)
        return lambda picture: self.distance(expected, features(picture)).item()
