"""Training the detail network."""

from collections.abc import Iterator
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from facemend.training.banks import Source
from facemend.training.detail.network import DetailNetwork, DetailOptions
from facemend.training.detail.samples import SampleMaker, Samples
from facemend.training.dice import Dice
from facemend.training.judge import JudgedRecipe
from facemend.training.recipe import Update

_FINISH: dict[str, Any] = {  # The last stage of the shipped weights.
    "rate": 0.003,
    "patch": 96,
    "hole_bank": 2048,
    "features": 0.0,
    "perceptual": 2.0,
    "compiled": True,
    "adversarial": 0.2,
    "critic_warm_up": 120,
}


class DetailRecipe(JudgedRecipe):
    options_type = DetailOptions
    network_type = DetailNetwork
    presets: ClassVar[dict[str, dict[str, Any]]] = {"finish": _FINISH, "gpu": _FINISH | {"batch": 48, "rate": 0.006}}

    def __init__(self, options: DetailOptions, source: Source) -> None:
        super().__init__(options, source)
        self.samples = SampleMaker(source, options)

    def draw(self, count: int, dice: Dice) -> Samples:
        return self.samples.draw(count, dice)

    def updates(self, batch: Samples, step: Tensor) -> Iterator[Update]:
        return self.judge(batch.painted_by(self.network), batch.truth, batch.hole, batch.corner, step)

    def sheet(self, network: nn.Module, batch: Samples) -> list[Tensor]:
        return [torch.lerp(batch.truth, batch.enlarged, batch.hole), batch.painted_by(network), batch.truth]
