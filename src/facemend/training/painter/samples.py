"""Crops for the painter, each with a hole, a geometry and a guide."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from facemend.face import flow, parsing
from facemend.face.alignment import CROP
from facemend.face.landmarks import LEFT_EYE, MOUTH, OPENINGS, RIGHT_EYE
from facemend.training import augment, bending
from facemend.training.augment import Windows
from facemend.training.banks import FaceBank, Faces, HoleBank, Source, mirrored
from facemend.training.dice import Dice
from facemend.training.judge import PART
from facemend.training.painter.network import PainterOptions
from facemend.training.shipped import Estimator

JITTER = 0.06  # By how much the refined alignment is expected to miss; see `Windows.jittered`.
PARTNERS = 3


@dataclass(frozen=True)
class Samples:
    truth: Tensor
    hole: Tensor  # All that is hidden, with what lies beyond the picture.
    scored: Tensor  # The part of the hole whose truth is known.
    parsing: Tensor
    guide: Tensor
    noise: Tensor
    modes: Tensor
    corner: Tensor  # N x 1 x 2: the first row and column of a patch around a hidden pixel.
    parts: Tensor  # N x 4 x 2: the same of a square on each eye and on each half of the mouth.

    def painted_by(self, network: nn.Module) -> Tensor:
        filled, _ = network(self.truth * (1 - self.hole), self.hole, self.parsing, self.guide, self.noise, self.modes)
        return torch.lerp(self.truth, filled, self.scored)


def _each(choice: Tensor) -> Tensor:
    return choice.view(-1, 1, 1, 1)


def with_visibility(image: Tensor, visible: Tensor) -> Tensor:
    return torch.cat([image * visible, visible.float()], 1)


def laid_over(layers: Tensor, own: Tensor, wanted: Tensor) -> Tensor:
    """Pictures warped so that their `own` landmarks lie at the `wanted` ones."""
    field = bending.field_through(wanted, torch.view_as_real(own - wanted), flow.GRID, CROP)
    return functional.grid_sample(layers, bending.displaced(field), align_corners=False)


def hidden_pixels(holes: Tensor, count: int, dice: Dice) -> Tensor:
    """N x count x 2: rows and columns in the holes, whose values weight the draw."""
    cells = CROP // 4
    cell = dice.weighted((holes[:, 0, ::4, ::4] + 1e-6).flatten(1), count)
    return 4 * torch.stack([cell // cells, cell % cells], 2)


def _part_corners(points: Tensor) -> Tensor:
    eyes = [points[:, eye].mean(1) for eye in (LEFT_EYE, RIGHT_EYE)]
    halves = [(points[:, end] + points[:, MOUTH].mean(1)) / 2 for end in (48, 54)]
    return ((torch.view_as_real(torch.stack(eyes + halves, 1)).flip(2) + 1) * (CROP / 2) - PART / 2).round().long()


class SampleMaker:
    def __init__(self, source: Source, options: PainterOptions) -> None:
        self.options = options
        self.estimate = Estimator(source.device)
        self.faces = FaceBank(source)
        self.rarities, self.partners = self.faces.rarities(), self.faces.partners(PARTNERS)
        self.ways = bending.ways_to_bend(self.faces.mean_landmarks())
        self.holes = HoleBank(source, options.hole_bank)

    def draw(self, count: int, dice: Dice) -> Samples:
        index = dice.weighted(self.rarities, count)
        faces = self._jittered(self.faces.take(index), dice)
        # Shapes that a user gives are unusual, and must be obeyed all the same.
        bent = slice(count - max(1, count // 6), count)
        faces[bent] = bending.bent(faces[bent], self.ways, dice)
        truth = augment.deepen(augment.soften(faces.image, 0.08, 2.0, dice), 0.18, dice)
        truth = augment.grain(augment.recolour(truth, 0.5, dice), 0.15, 0.05, dice)
        beyond = (faces.parsing == parsing.OUTSIDE) | augment.cut_by_frame(count, CROP, 0.1, dice)
        exact = ~dice.chance(self.options.estimated, count)
        exact[bent].fill_(True)
        # An edit that opens a mouth or an eye paints just what lies between the lips or the lids.
        openings = [(faces.parsing == label) & _each(dice.chance(0.75, count)) for label in OPENINGS]
        opened = functional.max_pool2d(torch.stack(openings).any(0).float(), 3, 1, 1)
        edited = exact & dice.chance(0.12, count) & (opened.sum((1, 2, 3)) > 150)
        scored = torch.where(_each(edited), opened, self.holes.draw(count, dice)) * ~beyond
        hole = scored + beyond
        labels, points = self.estimate(truth, hole)
        labels = torch.where(exact[:, None, None], faces.parsing[:, 0, ::2, ::2], labels)
        points = torch.where(exact[:, None], faces.landmarks, points)
        guide, kinds = self._guides(index, Faces(truth, faces.parsing, faces.landmarks), hole, points, dice)
        modes = torch.stack([exact, *kinds], 1).float()
        side = self.options.patch
        corner = (hidden_pixels(scored, 1, dice) - side // 2).clamp(0, CROP - side)
        corner += dice.integers(7, count, 1, 2) - 3  # Odd offsets keep the losses' strides from imprinting a grid.
        parts = _part_corners(faces.landmarks) + dice.integers(5, count, 4, 2) - 2
        return Samples(truth, hole, scored, labels, guide, dice.uniform(*hole.shape), modes, corner, parts)

    @staticmethod
    def _jittered(faces: Faces, dice: Dice) -> Faces:
        """Resampling softens a picture, so only some are moved."""
        count = len(faces.image)
        moved = slice(count - (3 * count + 4) // 8, count)
        jitter = Windows.jittered(JITTER * dice.uniform(count - moved.start, low=0.5), dice)
        faces[moved] = augment.crop_faces(faces[moved], jitter, CROP, "bicubic")
        return faces

    def _guides(
        self, index: Tensor, faces: Faces, hole: Tensor, points: Tensor, dice: Dice
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """The guides, which of them are other photos, and which are the same photo, a little warped and recoloured."""
        count = len(index)
        partner = self.partners[index, dice.integers(PARTNERS, count)]
        referenced = dice.chance(self.options.referenced, count)
        other = referenced & (partner != index) & dice.chance(0.8, count)
        same = referenced & ~other
        second = self.faces.take(partner)
        image = augment.recolour(torch.where(_each(other), second.image, faces.image), 0.5, dice)
        labels = torch.where(_each(other), second.parsing, faces.parsing)
        # Of a reference that does not fit all around the hole, a fill offers only the face, whose light may differ.
        loose = _each(other | dice.chance(0.5, count))
        face = (2 * functional.avg_pool2d(parsing.is_face(labels).float(), 7, 1, 3) - 1).clamp(min=0)
        visible = torch.where(loose, face, labels != parsing.OUTSIDE)
        light = functional.interpolate(0.15 * loose * dice.normal(count, 1, 9, 9), CROP, mode="bilinear")
        image = (image + light * (image + 1)).clamp(-1, 1)
        layers = torch.where(
            _each(referenced), with_visibility(image, visible), with_visibility(faces.image, 1 - hole).flip(3)
        )
        slip = torch.view_as_complex(dice.normal(*points.shape, 2) + dice.normal(count, 1, 2) / 2)
        slipped = points + slip * dice.log_uniform(count, 1, low=0.001, high=0.02)
        own = torch.where(other[:, None], second.landmarks, mirrored(points))
        return laid_over(layers, torch.where(same[:, None], slipped, own), points), (other, same)
