"""Training the painter."""

from collections.abc import Iterator
from typing import Any, ClassVar

from torch import Tensor, nn
from torch.nn import functional

from facemend.face.alignment import CROP
from facemend.training import drawing
from facemend.training.banks import Source
from facemend.training.dice import Dice
from facemend.training.judge import JudgedRecipe
from facemend.training.painter.network import PainterNetwork, PainterOptions
from facemend.training.painter.samples import SampleMaker, Samples
from facemend.training.recipe import Update

_FINISH: dict[str, Any] = {  # The last stage of the shipped weights.
    "batch": 12,
    "rate": 0.0028,
    "hole_bank": 16384,
    "grid": 2.0,
    "features": 0.0,
    "perceptual": 2.0,
    "compiled": True,
    "adversarial": 0.15,
    "critic_warm_up": 120,
}


class PainterRecipe(JudgedRecipe):
    options_type = PainterOptions
    network_type = PainterNetwork
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "finish": _FINISH,
        "gpu": _FINISH | {"batch": 64, "rate": 0.004, "patch": 192, "hole_bank": 32768, "adversarial": 0.4},
    }

    def __init__(self, options: PainterOptions, source: Source) -> None:
        super().__init__(options, source, options.adversarial_parts)
        self.samples = SampleMaker(source, options)

    def draw(self, count: int, dice: Dice) -> Samples:
        return self.samples.draw(count, dice)

    def updates(self, batch: Samples, step: Tensor) -> Iterator[Update]:
        painted = batch.painted_by(self.network)
        return self.judge(painted, batch.truth, batch.scored, batch.corner, step, batch.parts)

    def sheet(self, network: nn.Module, batch: Samples) -> list[Tensor]:
        labels = functional.interpolate(drawing.coloured(batch.parsing), CROP)
        return [batch.truth * (1 - batch.hole), labels, batch.guide[:, :3], batch.painted_by(network), batch.truth]
