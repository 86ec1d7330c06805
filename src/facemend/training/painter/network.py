"""The painter."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from facemend.face import parsing
from facemend.face.alignment import CROP
from facemend.models.shapes import GEOMETRY_SIZE
from facemend.training.painter.prefill import prefill
from facemend.training.recipe import Network, Options, require
from facemend.training.unet import Attention, UNet, zeroed


@dataclass(frozen=True)
class PainterOptions(Options):
    batch: int = 8
    widths: tuple[int, ...] = (48, 80, 128, 192)
    patch: int = 128  # Side of the square in which the feature and adversarial losses look at each face.
    tone: float = 1.5  # Weight of L1 on a reduced picture, against patches of the wrong colour.
    features: float = 0.3
    perceptual: float = 0.0  # Weight of LPIPS.
    perceptual_patch: int = 64
    perceptual_depth: int = 5
    adversarial: float = 0.03
    critic_warm_up: int = 300  # Steps in which the critic learns before the painter listens to it.
    estimated: float = 0.25  # Share of the faces whose parsing comes from the shipped geometry network.

    def __post_init__(self) -> None:
        super().__post_init__()
        for side in (self.patch, self.perceptual_patch):
            require(side in range(32, CROP + 1, 16), f"patch must be a multiple of 16 from 32 to {CROP}, not {side}")
        require(1 <= self.perceptual_depth <= 5, "perceptual_depth must be from 1 to 5")
        require(self.estimated <= 1, "estimated must be from 0 to 1")


class PainterNetwork(Network):
    """Takes a crop (-1 to 1, zero in the hole), the hole, and the parsing at half size. Gives the filled crop."""

    inputs = ("image", "hole", "parsing")
    outputs = ("filled",)
    classes: Tensor

    def __init__(self, options: PainterOptions) -> None:
        super().__init__()
        widths = options.widths
        self.stem = nn.Conv2d(4, widths[0], 4, stride=4)
        self.parsing_stem = nn.Conv2d(len(parsing.CLASSES) - 1, widths[0], 2, stride=2, bias=False)
        middle = Attention(widths[3], CROP // 32, depth=3)
        self.unet = UNet(widths, (1, 1, 1), (1, 2, 2), middle, mirror=True)
        self.head = zeroed(nn.Conv2d(widths[0], 3 * 4 * 4, 1))
        self.register_buffer("classes", torch.arange(1.0, len(parsing.CLASSES)), persistent=False)

    def example(self) -> tuple[Tensor, ...]:
        hole = functional.interpolate((torch.rand(1, 1, 8, 8) < 0.3).float(), CROP)
        labels = torch.randint(len(parsing.CLASSES), (1, GEOMETRY_SIZE, GEOMETRY_SIZE), dtype=torch.uint8)
        return (torch.rand(1, 3, CROP, CROP) - 0.5) * (1 - hole), hole, labels

    def forward(self, image: Tensor, hole: Tensor, labels: Tensor) -> Tensor:
        # The smooth fill is a path at full resolution, without which thin holes lose their edge pixels.
        smooth = prefill(image, 1 - hole, labels)
        one_hot = (labels[..., None] == self.classes).float().permute(0, 3, 1, 2)
        stem = self.stem(torch.cat([2 * smooth, hole], 1)) + self.parsing_stem(one_hot)
        detail = functional.pixel_shuffle(self.head(self.unet(stem)[0]).contiguous(), 4)
        return smooth + 0.25 * hole * detail
