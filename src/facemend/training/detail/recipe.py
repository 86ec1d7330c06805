"""Training the detail network."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from facemend.datasets.tables import LARGE_SIDE
from facemend.face.alignment import CROP
from facemend.models.shapes import DETAIL_SCALES
from facemend.training import augment
from facemend.training.augment import Windows
from facemend.training.banks import HoleBank, LargeBank, Source
from facemend.training.detail.network import DetailNetwork, DetailOptions
from facemend.training.dice import Dice
from facemend.training.judge import JudgedRecipe
from facemend.training.recipe import Update

_FEATURES = (-0.25, -0.06, 0.25, -0.06, 0.0, 0.48, 0.0, 0.2)  # x and y of the eyes, the mouth and the nose.
_PER_FACE = 4  # Windows that are cut from each face drawn.


@dataclass(frozen=True)
class Batch:
    truth: Tensor
    enlarged: Tensor
    hole: Tensor
    noise: Tensor
    scale: Tensor
    corner: Tensor

    def painted_by(self, network: nn.Module) -> Tensor:
        residual = (self.truth - self.enlarged) * (1 - self.hole)
        detail = network(self.enlarged, residual, self.hole, self.noise, self.scale)
        return torch.lerp(self.truth, self.enlarged + detail, self.hole)


def _reduced_and_enlarged(pictures: Tensor, scale: Tensor, dice: Dice) -> Tensor:
    """As a painted crop comes back: a little softer than a reduced photo, and enlarged by OpenCV's cubic kernel."""
    count, side = len(pictures), pictures.shape[-1]
    fine = torch.arange(side, device=dice.device)
    gaps = (fine[:, None] - 2 + dice.uniform(count, 1, 1, 1) - fine / scale.view(-1, 1, 1, 1)).abs()
    down = (-0.5 * (gaps / dice.uniform(count, 1, 1, 1, low=0.3, high=0.52)).square()).softmax(3)
    up = torch.where(gaps < 1, (1.25 * gaps - 2.25) * gaps**2 + 1, -0.75 * (gaps - 1) * (gaps - 2) ** 2) * (gaps < 2)
    small = down @ pictures @ down.mT
    small = small + 0.012 * dice.uniform(count, 1, 1, 1) * dice.normal(count, 1, side, side)
    return up.mT @ small @ up


class DetailRecipe(JudgedRecipe):
    options_type = DetailOptions
    network_type = DetailNetwork
    presets: ClassVar[dict[str, dict[str, Any]]] = {"gpu": {"batch": 48, "rate": 0.006}}

    def __init__(self, options: DetailOptions, source: Source) -> None:
        super().__init__(options, source)
        self.faces = LargeBank(source)
        self.holes = HoleBank(source, options.hole_bank)

    def draw(self, count: int, dice: Dice) -> Batch:
        side = self.options.patch
        scale = dice.uniform(count, low=DETAIL_SCALES[0], high=DETAIL_SCALES[1] + 0.5).clamp(max=DETAIL_SCALES[1])
        truth = self._windows(count, side / (scale * CROP), dice)
        blurred = augment.soften(truth.clone(), 1.0, 2.0, dice)
        # Photos are soft, or sharpened, to any degree.
        truth = truth + (truth - blurred) * dice.uniform(count, 1, 1, 1, low=-0.7, high=1.2)
        truth = augment.grain(augment.recolour(truth, 1.2, dice), 0.4, 0.08, dice)
        enlarged = _reduced_and_enlarged(truth, scale, dice)
        spot = Windows(0.3 * dice.in_square(count), dice.log_uniform(count, low=0.25, high=0.8) * dice.turn(count))
        hole = (spot.crop(self.holes.draw(count, dice), side, padding="reflection") > 0.5).float()
        corner = dice.integers(5, count, 2) - 2
        return Batch(truth, enlarged, hole, dice.uniform(*hole.shape), scale.log(), corner)

    def _windows(self, count: int, half_sides: Tensor, dice: Dice) -> Tensor:
        """Close-ups, most of them of the eyes or the mouth, reduced without aliasing."""
        features = torch.view_as_complex(augment.constant(_FEATURES, dice.device).view(-1, 2))
        near = features[dice.integers(len(features), count)] + 0.18 * dice.in_square(count)
        centre = torch.where(dice.chance(0.6, count), near, 0.75 * dice.in_square(count))
        tilt = torch.where(dice.chance(0.1, count), dice.turn(count), torch.exp(0.12j * dice.normal(count)))
        side, faces = self.options.patch, self.faces.draw(-(-count // _PER_FACE), dice)
        faces[::2] = faces[::2].flip(3)
        grid = Windows(centre, half_sides * tilt).grid(3 * side)
        grid = functional.pad(grid, (0, 0, 0, 0, 0, 0, 0, -count % _PER_FACE)).view(len(faces), -1, 3 * side, 2)
        close = functional.grid_sample(faces, grid, "bicubic", "reflection", align_corners=False)
        close = close.unflatten(2, (_PER_FACE, -1)).transpose(1, 2).flatten(0, 1)[:count]
        # A window that is at the source's own resolution needs no averaging, which would only soften it.
        reduced = (half_sides * LARGE_SIDE / side - 1).clamp(0, 1).view(-1, 1, 1, 1)
        return torch.lerp(close[..., 1::3, 1::3], functional.avg_pool2d(close, 3), reduced).contiguous()

    def updates(self, batch: Batch, step: Tensor) -> Iterator[Update]:
        return self.judge(batch.painted_by(self.network), batch.truth, batch.hole, batch.corner, step)

    def sheet(self, network: nn.Module, batch: Batch) -> list[Tensor]:
        return [torch.lerp(batch.truth, batch.enlarged, batch.hole), batch.painted_by(network), batch.truth]
