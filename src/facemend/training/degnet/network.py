"""DEGNet's domain embedding network and generator (Table VII). Pictures lie between 0 and 1, and a hole is black."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import torch
from torch import Tensor, nn

from facemend.models.shapes import DEGNET_CODE
from facemend.training.papers.adversarial import halvings
from facemend.training.papers.recipe import PaperOptions
from facemend.training.recipe import Network
from facemend.training.unet import normed


@dataclass(frozen=True)
class DegnetOptions(PaperOptions):
    architecture: ClassVar = (
        "size",
        "widths",
        "encoder_widths",
        "decoder_widths",
        "critic_widths",
        "embedding",
        "steadied",
    )

    batch: int = 8
    rate: float = 0.001
    size: int = 256
    widths: tuple[int, ...] = (16, 32, 64, 96, 160)
    encoder_widths: tuple[int, ...] = (16, 32, 48, 64, 8)
    decoder_widths: tuple[int, ...] = (64, 32, 16, 8)
    critic_widths: tuple[int, ...] = (8, 16, 32, 64, 128)
    latent: float = 0.03  # Factor on the weights of Equation 3. They push the code towards noise.
    steadied: bool = True  # Norms in the embedding network, whose sigmoids saturate at a high rate.
    # The switches of Table VI, and one for the embedding.
    global_critic: bool = True
    patch_critic: bool = True
    embedding: bool = True


def _initialise(layer: nn.Conv2d | nn.ConvTranspose2d) -> None:
    """Table VII has no norms, so the weights must start at a scale that carries the signal through."""
    taps = math.prod(layer.kernel_size) / (math.prod(layer.stride) if layer.transposed else 1)
    nn.init.normal_(layer.weight, std=math.sqrt(2 / (layer.in_channels * taps)))
    nn.init.zeros_(layer.get_parameter("bias"))


def _activated(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    _initialise(layer)
    return nn.Sequential(layer, nn.ReLU(inplace=True))


def as_map(code: Tensor, size: int) -> Tensor:
    """Rows 2-a and 3-a: 512 values are 16 x 16 x 2 for a picture of 256 px, and 8 x 8 x 8 for one of 128."""
    return code.unflatten(1, (size // 16, size // 16, -1)).permute(0, 3, 1, 2)


def _map_width(code: int, size: int) -> int:
    return code // (size // 16) ** 2


class Encoder(nn.Module):
    """Rows 1-a to 1-g, and the sample of Equation 1."""

    def __init__(self, options: DegnetOptions) -> None:
        super().__init__()
        self.body = nn.Sequential(halvings(options.encoder_widths), nn.Flatten())
        features = options.encoder_widths[-1] * (options.size // 32) ** 2
        self.mean_head, self.deviation_head = (
            nn.Linear(features, DEGNET_CODE // 2),
            nn.Linear(features, DEGNET_CODE // 2),
        )
        if options.steadied:
            self.body.append(norm := nn.LayerNorm(features))
            nn.init.constant_(norm.weight, 0.15)
        for layer in self.body.modules():
            if isinstance(layer, nn.Conv2d):
                _initialise(layer)
        # With a wide deviation at first, the decoders learn to ignore the code.
        nn.init.constant_(self.deviation_head.bias, -3)

    def forward(self, masked: Tensor, noise: Tensor) -> Tensor:
        features = self.body(masked)
        return self.mean_head(features).sigmoid() + self.deviation_head(features).sigmoid() * noise


class Decoder(nn.Module):
    """Rows 2-a to 2-f. Gives logits."""

    def __init__(self, options: DegnetOptions, code: int, outputs: int, prior: float = -2.0) -> None:
        super().__init__()
        self.size, widths = options.size, (_map_width(code, options.size), *options.decoder_widths)
        layer = normed if options.steadied else _activated
        self.body = nn.Sequential(*(layer(nn.ConvTranspose2d(*pair, 4, 2, 1)) for pair in pairwise(widths)))
        self.head = nn.Conv2d(widths[-1], outputs, 1)
        nn.init.constant_(self.head.get_parameter("bias"), prior)  # Most of each target is black.

    def forward(self, code: Tensor) -> Tensor:
        return self.head(self.body(as_map(code, self.size))).float()


class Embedding(nn.Module):
    """Two encoders and three decoders, which share no weights."""

    def __init__(self, options: DegnetOptions) -> None:
        super().__init__()
        self.face_encoder, self.landmark_encoder = Encoder(options), Encoder(options)
        self.mask_decoder, self.part_decoder = Decoder(options, DEGNET_CODE, 1), Decoder(options, DEGNET_CODE, 3)
        self.landmark_decoder = Decoder(options, DEGNET_CODE // 2, 1, prior=-4.5)

    def forward(self, masked: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """V_latent (V_f, then V_l), and the logits of the face mask, the face part and the landmarks."""
        face_noise, landmark_noise = noise.chunk(2, 1)
        v_l = self.landmark_encoder(masked, landmark_noise)
        v_latent = torch.cat([self.face_encoder(masked, face_noise), v_l], 1)
        return v_latent, torch.cat(
            [self.mask_decoder(v_latent), self.part_decoder(v_latent), self.landmark_decoder(v_l)], 1
        )


class Generator(nn.Module):
    """Rows 3-a to 3-Y: a U-Net with the code joined to its bottleneck."""

    def __init__(self, options: DegnetOptions) -> None:
        super().__init__()
        self.size, widths = options.size, options.widths
        self.down = nn.ModuleList(
            nn.Sequential(
                _activated(nn.Conv2d(inputs, width, 3, 2 if level else 1, 1)),
                _activated(nn.Conv2d(width, width, 3, 1, 1)),
            )
            for level, (inputs, width) in enumerate(pairwise((3, *widths)))
        )
        joined = widths[-1] + _map_width(DEGNET_CODE, options.size) * options.embedding
        upwards = list(pairwise((joined, *widths[-2::-1])))
        self.up = nn.ModuleList(_activated(nn.ConvTranspose2d(*pair, 3, 2, 1, output_padding=1)) for pair in upwards)
        self.merge = nn.ModuleList(_activated(nn.Conv2d(2 * width, width, 3, 1, 1)) for _, width in upwards)
        self.head = nn.Conv2d(widths[0], 3, 1)

    def forward(self, masked: Tensor, code: Tensor | None) -> Tensor:
        skips = [masked]
        for level in self.down:
            skips.append(level(skips[-1]))
        x = skips.pop()
        if code is not None:
            x = torch.cat([x, as_map(code, self.size).to(x.dtype)], 1)
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(torch.cat([up(x), skips.pop()], 1))
        return self.head(x).float().sigmoid()


class Degnet(Network):
    """Takes the masked face and standard normal noise. Gives the face, the code and the decoded targets' logits."""

    inputs = ("masked", "noise")
    outputs = ("face", "code", "decoded")

    def __init__(self, options: DegnetOptions) -> None:
        super().__init__()
        self.size = options.size
        self.embedding = Embedding(options) if options.embedding else None
        self.generator = Generator(options)

    def example(self) -> tuple[Tensor, ...]:
        return torch.rand(1, 3, self.size, self.size), torch.randn(1, DEGNET_CODE)

    def forward(self, masked: Tensor, noise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        if not self.embedding:
            return self.generator(masked, None), noise[:, :0], masked[:, :0]
        code, decoded = self.embedding(masked, noise)
        return self.generator(masked, code), code, decoded
