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


class PainterRecipe(JudgedRecipe):
    options_type = PainterOptions
    network_type = PainterNetwork
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "gpu": {
            "batch": 64,
            "patch": 192,
            "hole_bank": 32768,
            "perceptual": 1.0,
            "features": 0.1,
            "adversarial": 0.5,
            "compiled": True,
        }
    }

    def __init__(self, options: PainterOptions, source: Source) -> None:
        super().__init__(options, source)
        self.samples = SampleMaker(source, options)

    def draw(self, count: int, dice: Dice) -> Samples:
        return self.samples.draw(count, dice)

    def updates(self, batch: Samples, step: Tensor) -> Iterator[Update]:
        return self.judge(batch.painted_by(self.network), batch.truth, batch.scored, batch.corner, step)

    def sheet(self, network: nn.Module, batch: Samples) -> list[Tensor]:
        labels = functional.interpolate(drawing.coloured(batch.parsing), CROP)
        return [batch.truth * (1 - batch.hole), labels, batch.guide[:, :3], batch.painted_by(network), batch.truth]
