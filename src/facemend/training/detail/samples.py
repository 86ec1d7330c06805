"""Close-ups of large faces, beside what the shipped painter makes of their holes."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from facemend.datasets import holes
from facemend.datasets.tables import LARGE_SIDE
from facemend.face.alignment import CROP
from facemend.models.shapes import DETAIL_ROUGHNESS, DETAIL_SCALES, PAINTER_MODES
from facemend.training import augment, shipped
from facemend.training.augment import Windows
from facemend.training.banks import HoleBank, LargeBank, Source, mirrored
from facemend.training.detail.network import DetailOptions
from facemend.training.dice import Dice
from facemend.training.painter.network import PainterNetwork, PainterOptions
from facemend.training.painter.samples import hidden_pixels, laid_over, with_visibility
from facemend.training.team import autocast

_PER_FACE = 4  # Windows that are cut from each face drawn.
_HOLES = holes.Mixture({holes.face_part: 0.55, holes.blob: 0.15, holes.scratches: 0.1, holes.any_kind: 0.2})


@dataclass(frozen=True)
class Samples:
    truth: Tensor
    enlarged: Tensor
    hole: Tensor
    noise: Tensor
    facts: Tensor
    corner: Tensor

    def painted_by(self, network: nn.Module) -> Tensor:
        residual = (self.truth - self.enlarged) * (1 - self.hole)
        detail = network(self.enlarged, residual, self.hole, self.noise, self.facts)
        return torch.lerp(self.truth, self.enlarged + detail, self.hole)


def _through(windows: Windows, pictures: Tensor, side: int, mode: str = "bicubic") -> Tensor:
    """`_PER_FACE` windows on each picture."""
    grid = windows.grid(side).view(len(pictures), -1, side, 2)
    close = functional.grid_sample(pictures, grid, mode, "reflection", align_corners=False)
    return close.unflatten(2, (_PER_FACE, -1)).transpose(1, 2).flatten(0, 1)


class SampleMaker:
    def __init__(self, source: Source, options: DetailOptions) -> None:
        self.side = options.patch
        self.faces = LargeBank(source)
        self.holes = HoleBank(source, options.hole_bank, maker=_HOLES)
        self.estimate = shipped.Estimator(source.device)
        self.painter = shipped.frozen("painter", PainterNetwork, PainterOptions, source.device)

    def draw(self, count: int, dice: Dice) -> Samples:
        faces = self.faces.draw(-(-count // _PER_FACE), dice)
        faces[::2] = faces[::2].flip(3)
        faces = augment.recolour(augment.deepen(faces, 0.2, dice), 1.0, dice)
        hidden, side, total = self.holes.draw(len(faces), dice), self.side, len(faces) * _PER_FACE
        crops = functional.avg_pool2d(faces, LARGE_SIDE // CROP)

        scale = dice.log_uniform(total, low=DETAIL_SCALES[0], high=DETAIL_SCALES[1]) * 1.2
        scale = scale.clamp(max=DETAIL_SCALES[1])
        on_features = 0.3 + torch.exp(-(augment.unit_grid(CROP, dice.device) - 0.15j).abs().square() / 0.2)
        places = hidden_pixels(hidden * on_features, _PER_FACE, dice)
        centre = torch.view_as_complex(places.flatten(0, 1).flip(1) * (2 / CROP) - 1)
        tilt = torch.where(dice.chance(0.1, total), dice.turn(total), torch.exp(0.12j * dice.normal(total)))
        windows = Windows(centre + 0.02 * dice.in_square(total), side / (scale * CROP) * tilt)
        close = _through(windows, faces, 3 * side)
        # A window that is at the source's own resolution needs no averaging, which would only soften it.
        reduced = (LARGE_SIDE / CROP / scale - 1).clamp(0, 1).view(-1, 1, 1, 1)
        truth = self._roughened(torch.lerp(close[..., 1::3, 1::3], functional.avg_pool2d(close, 3), reduced), dice)
        hole = _through(windows, hidden, side, "bilinear") > 0.5
        # Where a hole is laid over what the painter saw, the network learns to draw edges that are known to be right.
        spot = Windows(0.3 * dice.in_square(total), dice.log_uniform(total, low=0.25, high=0.8) * dice.turn(total))
        hole |= (spot.crop(self.holes.draw(total, dice), side, padding="reflection") > 0.5) & dice.chance(
            0.3, total, 1, 1, 1
        )
        enlarged, plain = (_through(windows, each, side) for each in (self._painted(crops, hidden, dice), crops))
        # A fill takes this from around its hole, where it is somewhat different, or of another surface.
        miss = 0.25 * dice.normal(total) + dice.chance(0.2, total) * dice.uniform(total, high=2)
        roughness = (truth - plain)[..., ::4, ::4].abs().flatten(1).median(1).values * miss.exp()
        facts = torch.stack([scale, roughness.clamp(*DETAIL_ROUGHNESS)], 1).log()
        parts = truth, enlarged, hole.float(), dice.uniform(*hole.shape), facts, dice.integers(5, total, 1, 2) - 2
        return Samples(*(each[:count] for each in parts))

    def _painted(self, crops: Tensor, hole: Tensor, dice: Dice) -> Tensor:
        """In the shape of the whole face, since no edge can be learnt from a painting that has it elsewhere."""
        labels, points = self.estimate(crops, torch.zeros_like(hole))
        guide = laid_over(with_visibility(crops, 1 - hole).flip(3), mirrored(points), points)
        modes = crops.new_zeros(len(crops), len(PAINTER_MODES))
        with autocast(crops.device):
            return self.painter(crops * (1 - hole), hole, labels, guide, dice.uniform(*hole.shape), modes)[0].float()

    @staticmethod
    def _roughened(truth: Tensor, dice: Dice) -> Tensor:
        """Photos are soft, or sharpened, and grainy to any degree."""
        blurred = augment.soften(truth.clone(), 1.0, 1.5, dice)
        truth = truth + (truth - blurred) * dice.uniform(len(truth), 1, 1, 1, low=-0.7, high=2.0)
        return augment.grain(truth.contiguous(), 0.3, 0.08, dice)
