"""The painter's discriminator: small heads on frozen features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm


def _head(inputs: int, stride: int) -> nn.Module:
    return nn.Sequential(
        spectral_norm(nn.Conv2d(inputs, 64, stride, stride)),
        nn.LeakyReLU(0.2, inplace=True),
        spectral_norm(nn.Conv2d(64, 64, 3, padding=1)),
        nn.LeakyReLU(0.2, inplace=True),
        nn.Conv2d(64, 1, 1),
    )


class Critic(nn.Module):
    """Scores every 8 x 8 pixels at each stage of a backbone whose first stage has a stride of 2."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.heads = nn.ModuleList(map(_head, widths, (4, 2, 1)))

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        return torch.cat([head(stage) for head, stage in zip(self.heads, features, strict=True)], 1).float()


def hinge(scores: Tensor, painted: Tensor) -> Tensor:
    """The mean by which scores fall short of 1, over the cells that were painted."""
    return weighted_mean(functional.relu(1 - scores), painted)


def weighted_mean(scores: Tensor, painted: Tensor) -> Tensor:
    return (scores * painted).mean() / (painted.mean() + 1e-4)
