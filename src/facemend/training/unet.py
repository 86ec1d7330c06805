"""The U-Net that the three networks of `mend` share."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

Layer = TypeVar("Layer", bound=nn.Module)


def zeroed(layer: Layer) -> Layer:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def normed(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    """A layer with a batch norm and a ReLU after it."""
    layer.bias = None
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels, momentum=0.03), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1, bias=False)
        # Without it most ReLUs die under Muon. ONNX Runtime folds it into the convolution.
        self.norm = nn.BatchNorm2d(width, momentum=0.03)
        self.second = zeroed(nn.Conv2d(width, width, 3, padding=1, bias=False))

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.norm(self.first(x)).relu_()).add_(x)


class Mirror(nn.Module):
    """Lets each side of an aligned face read the other."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = zeroed(nn.Conv2d(width, width, 1, bias=False))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.mix(x).flip(3)


class AttentionBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = max(1, width // 32)
        self.attention_norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.merge = nn.Linear(width, 3 * width), zeroed(nn.Linear(width, width))
        self.expand, self.shrink = nn.Linear(width, 2 * width), zeroed(nn.Linear(2 * width, width))

    def forward(self, tokens: Tensor) -> Tensor:
        q, k, v = (
            self.qkv(self.attention_norm(tokens)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4).unbind()
        )
        # Written out, because for so few tokens the fused kernel's backward pass is slower on a CPU.
        mixed = (q @ k.mT * q.shape[3] ** -0.5).softmax(3) @ v
        tokens = tokens + self.merge(mixed.transpose(1, 2).flatten(2))
        return tokens + self.shrink(functional.gelu(self.expand(self.mlp_norm(tokens))))


class Attention(nn.Module):
    """Transformer blocks over a square map of fixed side."""

    def __init__(self, width: int, side: int, depth: int) -> None:
        super().__init__()
        self.places = nn.Parameter(0.2 * torch.randn(side * side, width))
        self.blocks = nn.Sequential(*(AttentionBlock(width) for _ in range(depth)))

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.blocks(x.flatten(2).mT + self.places.to(x.dtype))
        return tokens.unflatten(1, x.shape[2:]).permute(0, 3, 1, 2)


def residuals(width: int, depth: int) -> nn.Sequential:
    return nn.Sequential(*(Residual(width) for _ in range(depth)))


class UNet(nn.Module):
    """Each of `widths` is a level of half the side. `down` and `up` count the blocks of all levels but the last."""

    def __init__(
        self, widths: Sequence[int], down: Sequence[int], up: Sequence[int], middle: nn.Module, mirror: bool = False
    ) -> None:
        super().__init__()
        if not len(widths) - 1 == len(down) == len(up):
            raise ValueError("a U-Net needs one width more than it has depths")
        self.encoders = nn.ModuleList(map(residuals, widths, down))
        self.narrow = nn.ModuleList(nn.Conv2d(fine, coarse, 2, stride=2) for fine, coarse in pairwise(widths))
        self.middle = middle
        self.widen = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.decoders = nn.ModuleList(map(residuals, widths, up))
        self.mirrors = nn.ModuleList(
            Mirror(width) if mirror and level else nn.Identity() for level, width in enumerate(widths[:-1])
        )

    def forward(self, x: Tensor, detailed: int | None = None) -> list[Tensor]:
        """The decoder's features at every level, the finest first.

        Only the first `detailed` samples are taken through the two finest levels, which are the costly ones.
        """
        skips = []
        for encoder, mirror, narrow in zip(self.encoders, self.mirrors, self.narrow, strict=True):
            skips.append(mirror(encoder(x)))
            x = narrow(skips[-1])
        levels = [self.middle(x)]
        for level in reversed(range(len(skips))):
            x, skip = levels[0], skips[level]
            if detailed and level < 2:
                x, skip = x[:detailed], skip[:detailed]
            coarse = functional.interpolate(self.widen[level](x), scale_factor=2.0)
            levels.insert(0, self.decoders[level](coarse + skip))
        return levels
