"""The facial geometry estimator P (Figure 3)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from facemend.training.unet import Residual, normed


class Hourglass(nn.Module):
    """Newell et al. (2016): features go down `depth` halvings and up again, with a skip at every scale."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.skip, self.down, self.up = Residual(width), Residual(width), Residual(width)
        self.inner = Hourglass(width, depth - 1) if depth > 1 else Residual(width)

    def forward(self, x: Tensor) -> Tensor:
        coarse = self.up(self.inner(self.down(functional.max_pool2d(x, 2))))
        return self.skip(x) + functional.interpolate(coarse, scale_factor=2.0)


class GeometryEstimator(nn.Module):
    """Two stacked hourglasses on the masked face, and a branch for each geometry image that is asked for."""

    def __init__(self, width: int, images: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            normed(nn.Conv2d(3, width // 2, 4, 2, 1)), normed(nn.Conv2d(width // 2, width, 4, 2, 1))
        )
        self.hourglasses = nn.Sequential(Hourglass(width, 4), Hourglass(width, 4))
        self.branches = nn.ModuleList(normed(nn.Conv2d(width, width, 3, padding=1)) for _ in range(images))
        self.heads = nn.ModuleList(nn.Conv2d(width, 3 * 4 * 4, 1) for _ in range(images))

    def forward(self, masked: Tensor) -> Tensor:
        shared = self.hourglasses(self.stem(masked))
        images = [head(branch(shared)) for branch, head in zip(self.branches, self.heads, strict=True)]
        return functional.pixel_shuffle(torch.cat(images, 1), 4).float()
