"""Training the finder."""

from collections.abc import Iterator
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from facemend.models.shapes import FINDER_STRIDE, FINDER_UNIT
from facemend.training import augment, drawing
from facemend.training.banks import Source
from facemend.training.dice import Dice
from facemend.training.finder.network import FinderNetwork, FinderOptions
from facemend.training.finder.scenes import LARGEST, SCENE, SMALLEST, SceneMaker, Scenes
from facemend.training.recipe import Recipe, Update

NEAR = 0.3  # Cells within this many half-sides of a crop's centre answer for it.
FAR = 0.55  # Cells beyond this many are background; those between are left alone.


class FinderRecipe(Recipe):
    options_type = FinderOptions
    network_type = FinderNetwork
    presets: ClassVar[dict[str, dict[str, Any]]] = {"gpu": {"batch": 256, "rate": 0.006, "hole_bank": 32768}}

    def __init__(self, options: FinderOptions, source: Source) -> None:
        super().__init__(options, source)
        self.scenes = SceneMaker(source, options.hole_bank)
        self.cells = augment.unit_grid(SCENE // FINDER_STRIDE, source.device).flatten()

    def draw(self, count: int, dice: Dice) -> Scenes:
        return self.scenes.draw(count, dice)

    def updates(self, batch: Scenes, step: Tensor) -> Iterator[Update]:
        output = self.network(batch.image, batch.hole).float().flatten(2).mT
        half_sides = batch.axes.abs()
        distances = torch.cdist(torch.view_as_real(self.cells)[None], torch.view_as_real(batch.centres).float())
        distance, slot = (distances / (half_sides[:, None] + 1e-9)).min(2)
        centre, axis, certain = (table.gather(1, slot) for table in (batch.centres, batch.axes, batch.certain))
        half_side = axis.abs().clamp(min=1e-3)
        in_range = (half_side > 0.95 * SMALLEST) & (half_side < 1.05 * LARGEST)
        # A small face has four cells at least, and a large one weighs no more than a small one.
        reach = (NEAR * half_side).clamp(min=2 * FINDER_STRIDE / SCENE)
        face = (distance * half_side < reach) & certain & in_range
        weight = face * (2 * FINDER_STRIDE / SCENE / reach).square()
        background = (distance > FAR) & ~face
        total = weight.sum().clamp(min=1)

        logit = output[..., 0]
        missed = functional.softplus(-logit) * weight
        imagined = functional.softplus(logit) * logit.sigmoid() * background
        offset = torch.view_as_real((centre - self.cells) / half_side)
        direction = torch.view_as_real(axis / half_side)
        errors = {
            "centre": 2 * (output[..., 1:3] - offset).norm(dim=2),
            "side": 2 * (output[..., 3] - (half_side * SCENE / FINDER_UNIT).log()).abs(),
            "tilt": (output[..., 4:] - direction).norm(dim=2),
        }
        losses = {name: (error * weight).sum() / total for name, error in errors.items()}
        yield Update("network", losses | {"missed": missed.sum() / total, "imagined": imagined.sum() / total})

    def sheet(self, network: nn.Module, batch: Scenes) -> list[Tensor]:
        chances = functional.interpolate(network(batch.image, batch.hole)[:, :1].sigmoid(), SCENE)
        along = torch.linspace(0, 1, 24, device=chances.device)
        ups = (batch.centres[..., None] - 1j * along * batch.axes[..., None]) * batch.certain[..., None]
        return [drawing.dotted(batch.image, ups.flatten(1)), (2 * chances - 1).expand(-1, 3, -1, -1)]
