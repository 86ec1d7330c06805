"""The geometry network."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from facemend.face import landmarks, parsing
from facemend.models.shapes import GEOMETRY_SIZE
from facemend.training.augment import unit_grid
from facemend.training.recipe import Network, Options
from facemend.training.unet import Attention, UNet, zeroed

_PROBES, _PROBE_SPAN = 3, 0.06  # A square of so many places each way is read around a landmark.


@dataclass(frozen=True)
class GeometryOptions(Options):
    batch: int = 40
    widths: tuple[int, ...] = (32, 64, 128, 192)


class GeometryNetwork(Network):
    """Takes a crop at half size (-1 to 1, times the visible share of each pixel) and the hidden share.

    Gives landmarks (N x 68 x 2, unit coordinates), parsing logits, and the logit that the crop holds an upright face.
    Training can have only the first `parsed` samples parsed.
    """

    inputs = ("image", "hole")
    outputs = ("landmarks", "parsing", "presence")
    cells: Tensor
    probes: Tensor

    def __init__(self, options: GeometryOptions) -> None:
        super().__init__()
        widths = options.widths
        self.stem = nn.Conv2d(4, widths[0], 4, stride=2, padding=1)
        self.unet = UNet(widths, (0, 1, 1), (1, 1, 1), Attention(widths[3], GEOMETRY_SIZE // 16, depth=3))
        self.parsing_head = zeroed(nn.Conv2d(widths[0], 4 * len(parsing.CLASSES), 1))
        self.landmark_head = zeroed(nn.Conv2d(widths[2], 3 * landmarks.COUNT, 1))
        self.presence_head = nn.Sequential(nn.LayerNorm(widths[3]), zeroed(nn.Linear(widths[3], 1)))
        self.refining_head = nn.Parameter(torch.zeros(landmarks.COUNT, _PROBES**2 * widths[0], 2))
        probes = _PROBE_SPAN * torch.view_as_real(unit_grid(_PROBES, torch.device("cpu")).flatten())
        self.register_buffer("probes", probes, persistent=False)
        cells = torch.view_as_real(unit_grid(GEOMETRY_SIZE // 8, torch.device("cpu")).flatten()).T
        self.register_buffer("cells", cells.contiguous(), persistent=False)

    def example(self) -> tuple[Tensor, ...]:
        return torch.rand(1, 3, GEOMETRY_SIZE, GEOMETRY_SIZE) - 0.5, torch.rand(1, 1, GEOMETRY_SIZE, GEOMETRY_SIZE)

    def forward(self, image: Tensor, hole: Tensor, parsed: int | None = None) -> tuple[Tensor, Tensor, Tensor]:
        fine, _, coarse, middle = self.unet(self.stem(torch.cat([2 * image, hole], 1)).relu(), parsed)
        # Each cell votes for each landmark with a weight and an offset, which can point beyond the crop.
        votes = self.landmark_head(coarse).float().flatten(2).unflatten(1, (landmarks.COUNT, 3))
        points = (votes[:, :, :1].softmax(3) * (self.cells + 0.1 * votes[:, :, 1:])).sum(3)
        # The votes lean on the mean face. Fine features around each landmark put it on the edge that is really there.
        rough = points[: len(fine)]
        near = functional.grid_sample(fine.float(), rough.detach()[:, :, None] + self.probes, align_corners=False)
        near = functional.layer_norm(near.permute(0, 2, 3, 1).flatten(2), self.refining_head.shape[1:2])
        offsets = (near.transpose(0, 1) @ self.refining_head).transpose(0, 1).float()
        points = torch.cat([rough + 0.005 * offsets, points[len(fine) :]])
        logits = functional.pixel_shuffle(self.parsing_head(fine), 2)
        return points, logits, self.presence_head(middle.mean((2, 3)))[:, 0]
