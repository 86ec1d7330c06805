"""The data, optimizer and schedule of the papers."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from facemend.datasets import holes
from facemend.face.parsing import OUTSIDE
from facemend.training.banks import FaceBank, Faces, HoleBank, Source
from facemend.training.dice import Dice
from facemend.training.recipe import Options, Recipe, require

ADAM_RATE = 2e-4
ADAM_BETAS = (0.5, 0.999)
_HOLES = (holes.central, holes.rectangle, holes.irregular, holes.any_kind)


@dataclass(frozen=True)
class PaperOptions(Options):
    size: int = 128
    holes: tuple[float, ...] = (0.4, 0.3, 0.1, 0.2)  # Shares of central, rectangular, irregular and users' holes.
    as_published: bool = False  # Adam at a constant rate, and only CelebA-HQ's rows of data that has any.

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.size in (128, 256), "size must be 128 or 256")
        require(sum(self.holes) > 0, "holes must not be all 0")


AS_PUBLISHED: dict[str, Any] = {"as_published": True, "rate": ADAM_RATE}


@dataclass(frozen=True)
class Batch:
    faces: Faces
    hole: Tensor  # N x 1 x S x S: the drawn hole.

    @property
    def known(self) -> Tensor:
        """Where the truth is known: all but what lies beyond the source picture."""
        return (self.faces.parsing != OUTSIDE).float()

    @property
    def hidden(self) -> Tensor:
        return torch.maximum(self.hole, 1 - self.known)


class PaperRecipe(Recipe):
    gradient_limit = math.inf
    suits_muon: ClassVar[bool] = True

    def __init__(self, options: PaperOptions, source: Source) -> None:
        super().__init__(options, source)
        self.faces = FaceBank(source, options.size, prefer="celebahq/" if options.as_published else "")
        mixture = holes.Mixture(dict(zip(_HOLES, np.divide(options.holes, sum(options.holes)), strict=True)))
        self.holes = HoleBank(source, options.hole_bank, options.size, mixture)

    def optimizers(self, part: str) -> list[torch.optim.Optimizer]:
        if part == "network" and self.suits_muon and not self.options.as_published:
            return super().optimizers(part)
        rate = self.options.rate if part == "network" or self.options.as_published else ADAM_RATE
        return [torch.optim.Adam(self.parts[part].parameters(), rate, ADAM_BETAS, fused=True)]

    def rate_factor(self, step: int, progress: float) -> float:
        return 1 if self.options.as_published else super().rate_factor(step, progress)

    def draw(self, count: int, dice: Dice) -> Batch:
        """Half of the faces are mirrored, and there is no other augmentation."""
        return Batch(self.faces.draw(count, dice), (self.holes.draw(count, dice) > 0).float())
