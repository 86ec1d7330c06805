"""The detail network."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from facemend.models.shapes import DETAIL_MULTIPLE
from facemend.training.judge import JudgeOptions
from facemend.training.recipe import Network
from facemend.training.unet import UNet, residuals, zeroed


@dataclass(frozen=True)
class DetailOptions(JudgeOptions):
    widths: tuple[int, ...] = (48, 64)
    features: float = 0.1
    perceptual: float = 1.0
    adversarial: float = 0.5


class DetailNetwork(Network):
    """Takes an enlarged crop of any size (-1 to 1), what the photo has beyond that, the hole, noise and two facts.

    What the photo has beyond it is zero in the hole, and the network gives it for the hole. The noise is uniform from
    0 to 1. The facts are the logarithms of the enlargement and of the roughness (see `DETAIL_ROUGHNESS`).
    """

    inputs = ("enlarged", "residual", "hole", "noise", "facts")
    outputs = ("detail",)
    free_shapes = (
        *({2: DETAIL_MULTIPLE * torch.export.Dim("rows"), 3: DETAIL_MULTIPLE * torch.export.Dim("columns")},) * 4,
        None,
    )

    def __init__(self, options: DetailOptions) -> None:
        super().__init__()
        fine, coarse = options.widths
        self.stem = nn.Conv2d(8, fine, 4, stride=4)
        self.facts_head = nn.Linear(2, fine)
        self.unet = UNet(options.widths, (1,), (1,), residuals(coarse, 3))
        self.head = zeroed(nn.Conv2d(fine, 3 * 4 * 4, 3, padding=1))

    def example(self) -> tuple[Tensor, ...]:
        return *(torch.rand(1, planes, 64, 80) for planes in (3, 3, 1, 1)), torch.rand(1, 2)

    def forward(self, enlarged: Tensor, residual: Tensor, hole: Tensor, noise: Tensor, facts: Tensor) -> Tensor:
        pixels = torch.cat([3 * enlarged, 16 * residual, hole, 2 * (noise - 0.5) * hole], 1)
        stem = self.stem(pixels.contiguous(memory_format=torch.channels_last))
        scale, roughness = facts.unbind(1)
        features = self.unet(stem.add_(self.facts_head(torch.stack([scale, roughness + 4], 1))[..., None, None]))[0]
        return 0.05 * functional.pixel_shuffle(_without_grid(self.head(features).float()), 4)


def _without_grid(cells: Tensor) -> Tensor:
    """Takes from each cell of 4 x 4 pixels the pattern that it shares with its neighbours."""
    pixels = cells.unflatten(1, (3, -1))
    pattern = (pixels - pixels.mean(2, keepdim=True)).flatten(1, 2)
    return cells - functional.avg_pool2d(pattern, 3, 1, 1, count_include_pad=False)
