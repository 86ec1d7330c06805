"""FCENet's estimator and generator (Figure 2). Pictures lie between -1 and 1, and a hole is white."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from facemend.face import landmarks, parsing
from facemend.training.fcenet.estimator import GeometryEstimator
from facemend.training.papers.dots import draw_dots
from facemend.training.papers.recipe import PaperOptions
from facemend.training.recipe import Network
from facemend.training.unet import normed, residuals

BLOCKS = 9


@dataclass(frozen=True)
class FcenetOptions(PaperOptions):
    architecture: ClassVar = ("size", "widths", "mask_widths", "hourglass", "critic_widths", "landmarks", "parsing")

    widths: tuple[int, ...] = (16, 32, 48)  # Of the encoder and the face decoder, at strides 1, 2 and 4.
    mask_widths: tuple[int, ...] = (4, 8, 16)
    hourglass: int = 32
    critic_widths: tuple[int, ...] = (16, 32, 64, 128)
    # The paper's values are 1, 1 and 0, with which a short run's estimator learns noise.
    adversarial: float = 0.02  # Factor on the weights of Equations 5 and 6.
    coupling: float = 0.01  # Share of the generator's gradient that reaches the estimator.
    taught: float = 0.25  # Share of the faces for which the generator gets the true geometry.
    # The switches of Table 2.
    low_rank: bool = True
    landmarks: bool = True
    parsing: bool = True


class Decoder(nn.Module):
    """The encoder's mirror image, on half of its code."""

    def __init__(self, code: int, widths: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        full, half, quarter = widths
        self.body = nn.Sequential(
            nn.Conv2d(code, quarter, 1),
            residuals(quarter, BLOCKS),
            normed(nn.ConvTranspose2d(quarter, half, 4, 2, 1)),
            normed(nn.ConvTranspose2d(half, full, 4, 2, 1)),
        )
        self.head = nn.Conv2d(full, outputs, 3, padding=1)

    def forward(self, code: Tensor) -> Tensor:
        return self.head(self.body(code)).float().tanh()


class Fcenet(Network):
    """Exported, it takes the masked face, and edited geometry that replaces its own estimate where `steered` is 1."""

    inputs = ("masked", "landmarks", "parsing", "steered")
    outputs = ("face", "mask", "geometry")
    palette: Tensor
    dot_colours: Tensor

    def __init__(self, options: FcenetOptions) -> None:
        super().__init__()
        self.size, self.uses = options.size, (options.landmarks, options.parsing)
        self.estimator = GeometryEstimator(options.hourglass, sum(self.uses)) if any(self.uses) else None
        full, half, quarter = options.widths
        self.encoder = nn.Sequential(
            normed(nn.Conv2d(3 + 3 * sum(self.uses), full, 3, padding=1)),
            normed(nn.Conv2d(full, half, 4, 2, 1)),
            normed(nn.Conv2d(half, quarter, 4, 2, 1)),
            residuals(quarter, BLOCKS),
        )
        self.face_decoder = Decoder(quarter - quarter // 2, options.widths, 3)
        self.mask_decoder = Decoder(quarter // 2, options.mask_widths, 1)
        palette = torch.from_numpy(parsing.PALETTE) / 255
        self.register_buffer("palette", palette, persistent=False)
        self.register_buffer("dot_colours", palette[torch.from_numpy(landmarks.CLASS_OF)], persistent=False)

    def example(self) -> tuple[Tensor, ...]:
        labels = torch.randint(len(parsing.CLASSES), (1, self.size, self.size), dtype=torch.uint8)
        return torch.rand(1, 3, self.size, self.size), torch.rand(1, landmarks.COUNT, 2), labels, torch.full((1,), 0.5)

    def draw_geometry(self, points: Tensor, labels: Tensor) -> Tensor:
        """I_l and I_p, of those in use: each component has its own colour."""
        images = draw_dots(points, self.dot_colours, self.size), self.palette[labels.long()].permute(0, 3, 1, 2)
        return 2 * torch.cat([image[:, : 3 * used] for image, used in zip(images, self.uses, strict=True)], 1) - 1

    def estimate(self, masked: Tensor) -> Tensor:
        return self.estimator(masked) if self.estimator else masked[:, :0]

    def generate(self, masked: Tensor, geometry: Tensor) -> tuple[Tensor, Tensor]:
        """G^f and G^m. The code is split into its channel halves, and nothing skips past it."""
        face_code, mask_code = self.encoder(torch.cat([masked, geometry], 1)).chunk(2, 1)
        return self.face_decoder(face_code), self.mask_decoder(mask_code)

    def forward(self, masked: Tensor, points: Tensor, labels: Tensor, steered: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        geometry = torch.lerp(self.estimate(masked), self.draw_geometry(points, labels), steered.view(-1, 1, 1, 1))
        return *self.generate(masked, geometry), geometry
