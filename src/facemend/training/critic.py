"""The discriminator of `mend`'s painting networks."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

_WIDTHS = (32, 64, 128, 192, 256)


def _bounded(inputs: int, outputs: int, side: int, stride: int = 1, padding: int = 0) -> nn.Module:
    return spectral_norm(nn.Conv2d(inputs, outputs, side, stride, padding))


class Critic(nn.Module):
    """Scores cells of 4, 8, 16 and 32 pixels, from the pixels and from frozen features at strides 2, 4 and 8."""

    def __init__(self, feature_widths: Sequence[int]) -> None:
        super().__init__()
        self.halvings = nn.ModuleList(_bounded(*pair, 4, 2, 1) for pair in pairwise((4, *_WIDTHS)))
        self.readers = nn.ModuleList(_bounded(*pair, 1) for pair in zip(feature_widths, _WIDTHS, strict=False))
        self.heads = nn.ModuleList(nn.Conv2d(width, 8, 1) for width in _WIDTHS[1:])

    def forward(self, image: Tensor, painted: Tensor, features: Sequence[Tensor]) -> list[Tensor]:
        x, scores = torch.cat([4 * image, painted], 1).contiguous(memory_format=torch.channels_last), []
        for level, halving in enumerate(self.halvings):
            x = halving(x)
            if level < len(features):
                x = x + self.readers[level](features[level])
            x = functional.leaky_relu(x, 0.2)
            if level:
                scores.append(self.heads[level - 1](x).float().mean(1, keepdim=True))
        return scores


def where_painted(scores: Sequence[Tensor], painted: Tensor) -> Tensor:
    """The mean of a critic's scores over the cells that were painted, each level counting the same."""
    shares = (functional.avg_pool2d(painted, painted.shape[-1] // level.shape[-1]) for level in scores)
    means = [(level * share).mean() / (share.mean() + 1e-4) for level, share in zip(scores, shares, strict=True)]
    return torch.stack(means).mean()
