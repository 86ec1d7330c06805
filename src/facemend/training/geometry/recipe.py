"""Training the geometry network."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from facemend.face import landmarks, parsing
from facemend.models.shapes import GEOMETRY_SIZE
from facemend.training import augment, drawing
from facemend.training.augment import Windows
from facemend.training.banks import FaceBank, HoleBank, PhotoBank, Source
from facemend.training.dice import Dice
from facemend.training.geometry.network import GeometryNetwork, GeometryOptions
from facemend.training.recipe import Recipe, Update

JITTER = 0.2  # The most by which the finder is expected to miss; see `Windows.jittered`.


@dataclass(frozen=True)
class Batch:
    """Labelled faces first, then faces from whole photos, then crops that are no upright face."""

    image: Tensor
    hole: Tensor
    parsing: Tensor  # Of the labelled faces.
    landmarks: Tensor  # Of the labelled faces.
    five_points: Tensor  # Of the faces from photos.
    presence_weight: Tensor


def parsing_losses(logits: Tensor, labels: Tensor) -> dict[str, Tensor]:
    """Cross-entropy, and a Dice loss over the batch that keeps small classes from shrinking where they are hidden."""
    log_chances = logits.contiguous().flatten(2).float().log_softmax(1)
    labels = labels.flatten(1).long()
    known = labels != parsing.OUTSIDE
    labels = labels * known
    right = log_chances.gather(1, labels[:, None])[:, 0]
    empty = right.new_zeros(len(labels), len(parsing.CLASSES))
    overlap = empty.scatter_add(1, labels, right.exp() * known).sum(0)
    areas = empty.scatter_add(1, labels, known.float()).sum(0) + (log_chances.exp() * known[:, None]).sum((0, 2))
    return {"parsing": -(right * known).mean(), "dice": 1 - ((2 * overlap + 1) / (areas + 1)).mean()}


class GeometryRecipe(Recipe):
    options_type = GeometryOptions
    network_type = GeometryNetwork

    def __init__(self, options: GeometryOptions, source: Source) -> None:
        super().__init__(options, source)
        self.photos = PhotoBank(source)
        self.faces = FaceBank(source)
        self.holes = HoleBank(source, options.hole_bank, GEOMETRY_SIZE)
        self.to_five_points = torch.from_numpy(landmarks.TO_FIVE_POINTS).to(source.device)

    def draw(self, count: int, dice: Dice) -> Batch:
        real, empty = max(1, count // 16), max(1, count // 8)
        labelled = max(1, count - real - empty)
        total = labelled + real + empty
        jitter = Windows.jittered(JITTER * dice.uniform(labelled) ** 1.5, dice)
        faces = augment.crop_faces(self.faces.draw(labelled, dice), jitter, GEOMETRY_SIZE)

        photo, slot = self.photos.draw_faces(real + empty, dice)
        true = Windows(self.photos.centres[photo, slot], self.photos.axes[photo, slot])
        near = Windows.jittered(JITTER * dice.uniform(real + empty), dice).within(true)
        five_points = near.locate(self.photos.points[photo, slot])[:real]
        # A crop that is no upright face is either a face that is turned far round, or some other place.
        is_real = torch.arange(real + empty, device=dice.device) < real
        elsewhere = dice.chance(0.8, real + empty) & ~is_real
        other, centre = self.photos.draw_places(real + empty, dice)
        axis = dice.log_uniform(real + empty, low=0.1, high=0.8) * dice.turn(real + empty)
        turned = near.axis * torch.exp(1j * torch.pi * dice.uniform(real + empty, low=0.45, high=1.55) * ~is_real)
        photo = torch.where(elsewhere, other, photo)
        windows = Windows(torch.where(elsewhere, centre, near.centre), torch.where(elsewhere, axis, turned))
        scale = self.photos.axes[photo].abs() / axis.abs()[:, None]
        hits_face = ((windows.locate(self.photos.centres[photo]).abs() < 0.6) & (scale > 0.5) & (scale < 2)).any(1)
        crops, beyond = augment.crop_photos(self.photos, photo, windows, GEOMETRY_SIZE)

        image = torch.cat([augment.soften(faces.image, 0.25, 2.0, dice), crops])
        hidden = torch.cat([faces.parsing == parsing.OUTSIDE, beyond])
        hidden |= augment.cut_by_frame(total, GEOMETRY_SIZE, 0.2, dice)
        hole = torch.maximum(self.holes.draw(total, dice) * dice.chance(0.8, total, 1, 1, 1), hidden)
        weight = functional.pad((~(hits_face & elsewhere)).float(), (labelled, 0), value=1)
        image = augment.recolour(image, 1.2, dice) * (1 - hole)
        return Batch(image, hole, faces.parsing[:, 0], faces.landmarks, five_points, weight)

    def updates(self, batch: Batch, step: int) -> Iterator[Update]:
        points, logits, presence = self.network(batch.image, batch.hole)
        labelled, faces = len(batch.landmarks), len(batch.landmarks) + len(batch.five_points)
        error = (points[:labelled] - torch.view_as_real(batch.landmarks)).norm(dim=2).mean()
        five_points = (self.to_five_points[:, :, None] * points[labelled:faces, None]).sum(2)
        is_face = (torch.arange(len(presence), device=presence.device) < faces).float()
        losses = {
            "landmarks": 10 * error,
            "five points": 0.4 * (five_points - torch.view_as_real(batch.five_points)).norm(dim=2).mean(),
            "presence": 0.4 * functional.binary_cross_entropy_with_logits(presence, is_face, batch.presence_weight),
        }
        yield Update("network", losses | parsing_losses(logits[:labelled], batch.parsing))

    def sheet(self, network: nn.Module, batch: Batch) -> list[Tensor]:
        points, logits, _ = network(batch.image, batch.hole)
        marked = drawing.dotted(batch.image, torch.view_as_complex(points.contiguous()))
        return [marked, drawing.coloured(logits.argmax(1)), drawing.coloured(batch.parsing)]
