"""The Context Encoder for holes anywhere: it redraws the whole picture from a bottleneck of one pixel."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from facemend.training.banks import Source
from facemend.training.papers.adversarial import critic_loss, discriminator, generator_loss, halvings
from facemend.training.papers.recipe import AS_PUBLISHED, Batch, PaperOptions, PaperRecipe
from facemend.training.recipe import Network, Update
from facemend.training.unet import normed

ADVERSARIAL = 0.001  # The reconstruction loss has the rest of 1.


@dataclass(frozen=True)
class ContextEncoderOptions(PaperOptions):
    architecture: ClassVar = ("size", "widths", "bottleneck")

    widths: tuple[int, ...] = (16, 32, 48, 64, 96)
    bottleneck: int = 384


class ContextEncoder(Network):
    """Pictures lie between -1 and 1, and a hole is mid-grey."""

    inputs = ("masked",)
    outputs = ("face",)

    def __init__(self, options: ContextEncoderOptions) -> None:
        super().__init__()
        self.size, widths, side = options.size, options.widths, options.size // 32
        self.encoder = nn.Sequential(
            halvings(widths, norm=True), normed(nn.Conv2d(widths[-1], options.bottleneck, side))
        )
        self.decoder = nn.Sequential(
            normed(nn.ConvTranspose2d(options.bottleneck, widths[-1], side)),
            *(normed(nn.ConvTranspose2d(*pair, 4, 2, 1)) for pair in pairwise(widths[::-1])),
        )
        self.head = nn.ConvTranspose2d(widths[0], 3, 4, 2, 1)

    def example(self) -> tuple[Tensor, ...]:
        return (torch.rand(1, 3, self.size, self.size),)

    def forward(self, masked: Tensor) -> Tensor:
        return self.head(self.decoder(self.encoder(masked))).float().tanh()


class ContextEncoderRecipe(PaperRecipe):
    options_type = ContextEncoderOptions
    network_type = ContextEncoder
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "small": {},
        "paper": AS_PUBLISHED | {"widths": (64, 64, 128, 256, 512), "bottleneck": 4000},
    }

    def __init__(self, options: ContextEncoderOptions, source: Source) -> None:
        super().__init__(options, source)
        self.parts["critic"] = discriminator(options.widths, options.size, norm=True)

    def updates(self, batch: Batch, step: Tensor) -> Iterator[Update]:
        truth, scored = batch.faces.image, batch.hole * batch.known
        filled = torch.lerp(truth, self.network(truth * (1 - batch.hidden)), scored)
        yield Update("critic", {"critic": critic_loss(self.parts["critic"], truth, filled)})
        error = (filled - truth).square().mean() / scored.mean().clamp(min=1e-4)
        adversarial = generator_loss(self.parts["critic"], filled)
        yield Update("network", {"image": (1 - ADVERSARIAL) * error, "adversarial": ADVERSARIAL * adversarial})

    def sheet(self, network: nn.Module, batch: Batch) -> list[Tensor]:
        masked = batch.faces.image * (1 - batch.hidden)
        return [masked, torch.lerp(masked, network(masked), batch.hidden), batch.faces.image]
