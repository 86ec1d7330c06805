"""The finder."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from facemend.models.shapes import FINDER_MULTIPLE
from facemend.training.recipe import Network, Options
from facemend.training.unet import UNet, residuals, zeroed


@dataclass(frozen=True)
class FinderOptions(Options):
    batch: int = 32
    widths: tuple[int, ...] = (24, 48, 80, 96)


class FinderNetwork(Network):
    """Takes a picture of any size (-1 to 1, times the visible share of each pixel; zero beyond the photo) and the hole.

    Gives six numbers for each cell: the logit that a face's crop is centred near it, the offset to that centre in
    half-sides of the crop (x, y), the logarithm of the crop's side, and the direction of its x axis (x, y).
    """

    inputs = ("image", "hole")
    outputs = ("cells",)
    free_shapes = (
        {2: FINDER_MULTIPLE * torch.export.Dim("rows"), 3: FINDER_MULTIPLE * torch.export.Dim("columns")},
    ) * 2

    def __init__(self, options: FinderOptions) -> None:
        super().__init__()
        fine, *widths = options.widths
        self.stem = nn.Sequential(
            nn.Conv2d(4, fine, 4, stride=4), residuals(fine, 1), nn.Conv2d(fine, widths[0], 2, stride=2)
        )
        self.unet = UNet(widths, (1, 1), (1, 1), residuals(widths[-1], 2))
        self.head = zeroed(nn.Conv2d(widths[0], 6, 1))
        with torch.no_grad():
            self.head.get_parameter("bias")[0] = -4

    def example(self) -> tuple[Tensor, ...]:
        return torch.rand(1, 3, 128, 160) - 0.5, torch.rand(1, 1, 128, 160)

    def forward(self, image: Tensor, hole: Tensor) -> Tensor:
        return self.head(self.unet(self.stem(torch.cat([2 * image, hole], 1)))[0])
