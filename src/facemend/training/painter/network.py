"""The painter."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from facemend.face import parsing
from facemend.face.alignment import CROP
from facemend.models.shapes import GEOMETRY_SIZE, PAINTER_MODES
from facemend.training.judge import JudgeOptions
from facemend.training.painter.prefill import broad_gap, prefill
from facemend.training.recipe import Network, require
from facemend.training.unet import Attention, UNet, zeroed

FINE_WIDTH = 16  # Channels at half the crop's side.


@dataclass(frozen=True)
class PainterOptions(JudgeOptions):
    widths: tuple[int, ...] = (48, 80, 160, 256)
    adversarial_parts: float = 0.6  # As `adversarial`, for a second critic within the eyes and the mouth.
    estimated: float = 0.5  # Share of the faces whose geometry comes from the shipped geometry network.
    referenced: float = 0.22  # Share of the faces whose guide is a second photo, and not their mirror image.

    def __post_init__(self) -> None:
        super().__post_init__()
        require(max(self.estimated, self.referenced) <= 1, "estimated and referenced must be from 0 to 1")


class PainterNetwork(Network):
    """Takes a crop (-1 to 1, zero in the hole), the hole, the parsing at half size, a guide, noise and the modes.

    The guide is another face laid over this one: its colours times its visible share, and that share. The noise is
    uniform from 0 to 1. Gives the filled crop, and at half size the share that was borrowed from the guide.
    """

    inputs = ("image", "hole", "parsing", "guide", "noise", "mode")
    outputs = ("filled", "borrowed")
    classes: Tensor

    def __init__(self, options: PainterOptions) -> None:
        super().__init__()
        widths = options.widths
        self.stem, self.fine_stem = nn.Conv2d(9, widths[0], 4, stride=4), nn.Conv2d(9, FINE_WIDTH, 2, stride=2)
        self.hint_stem = nn.Conv2d(len(parsing.CLASSES) + 2, widths[0], 2, stride=2, bias=False)
        self.modes = nn.Parameter(0.3 * torch.randn(len(PAINTER_MODES), widths[0]))
        middle = Attention(widths[3], CROP // 32, depth=4)
        self.unet = UNet(widths, (1, 1, 1), (2, 2, 2), middle, mirror=True)
        self.widen = nn.Conv2d(widths[0], 4 * FINE_WIDTH, 1)
        self.fine = nn.Conv2d(FINE_WIDTH, FINE_WIDTH, 3, padding=1)
        self.head = zeroed(nn.Conv2d(FINE_WIDTH, 3 * 2 * 2 + 1, 3, padding=1))
        self.register_buffer("classes", torch.arange(1.0, len(parsing.CLASSES)).view(-1, 1, 1), persistent=False)

    def example(self) -> tuple[Tensor, ...]:
        hole = functional.interpolate((torch.rand(1, 1, 8, 8) < 0.3).float(), CROP)
        labels = torch.randint(len(parsing.CLASSES), (1, GEOMETRY_SIZE, GEOMETRY_SIZE), dtype=torch.uint8)
        image = (torch.rand(1, 3, CROP, CROP) - 0.5) * (1 - hole)
        guide = torch.cat([image, 1 - hole], 1).flip(3)
        return image, hole, labels, guide, torch.rand_like(hole), torch.rand(1, len(PAINTER_MODES))

    def forward(
        self, image: Tensor, hole: Tensor, labels: Tensor, guide: Tensor, noise: Tensor, modes: Tensor
    ) -> tuple[Tensor, Tensor]:
        # The smooth fill is a short path, without which thin holes lose their edge pixels.
        half, known = functional.avg_pool2d(image, 2), 1 - functional.avg_pool2d(hole, 2)
        smooth = image + hole * functional.interpolate(prefill(half, known, labels), scale_factor=2.0, mode="bilinear")
        gap = broad_gap(functional.avg_pool2d(half, 2), functional.avg_pool2d(known, 2), guide[..., 2::4, 2::4])
        colours, offered = guide.split((3, 1), 1)
        offer = colours - smooth * offered

        pixels = _channels_last(torch.cat([smooth, hole, offer, offered, noise * hole], 1))
        hints = _channels_last(torch.cat([(labels[:, None].float() == self.classes).float(), gap], 1))
        stem = self.stem(pixels) + self.hint_stem(hints)
        coarse = self.unet(stem.add_((modes @ self.modes)[..., None, None]))[0]
        fine = _channels_last(functional.pixel_shuffle(self.widen(coarse), 2)) + self.fine_stem(pixels)
        drawn = self.head(self.fine(fine).relu_().add(fine)).float().contiguous()

        detail, gate = drawn[:, :12].unflatten(1, (3, 4)), (drawn[:, 12:13] - 1).sigmoid()
        detail = 0.25 * detail - (gate * offered[..., ::2, ::2] * gap)[:, :, None]
        added = functional.pixel_shuffle(detail.flatten(1, 2), 2) + functional.interpolate(gate, CROP) * offer
        return smooth + hole * added, gate


def _channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)
