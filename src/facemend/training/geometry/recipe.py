"""Training the geometry network."""

from collections.abc import Iterator
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from facemend.face import landmarks, parsing
from facemend.training import drawing
from facemend.training.banks import Source
from facemend.training.dice import Dice
from facemend.training.geometry.network import GeometryNetwork, GeometryOptions
from facemend.training.geometry.samples import SampleMaker, Samples
from facemend.training.recipe import Recipe, Update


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
    presets: ClassVar[dict[str, dict[str, Any]]] = {"gpu": {"batch": 256, "rate": 0.006, "hole_bank": 32768}}

    def __init__(self, options: GeometryOptions, source: Source) -> None:
        super().__init__(options, source)
        self.samples = SampleMaker(source, options.hole_bank)
        self.to_five_points = torch.from_numpy(landmarks.TO_FIVE_POINTS).to(source.device)

    def draw(self, count: int, dice: Dice) -> Samples:
        return self.samples.draw(count, dice)

    def updates(self, batch: Samples, step: Tensor) -> Iterator[Update]:
        labelled, faces = len(batch.landmarks), len(batch.landmarks) + len(batch.five_points)
        points, logits, presence = self.network(batch.image, batch.hole, labelled)
        errors = points[:labelled] - torch.view_as_real(batch.landmarks)
        # A label's own error is the same in both twins. What is left is how far the network fails to follow a change.
        one, other = errors[: 2 * batch.twins].chunk(2)
        five_points = (self.to_five_points[:, :, None] * points[labelled:faces, None]).sum(2)
        is_face = (torch.arange(len(presence), device=presence.device) < faces).float()
        losses = {
            "landmarks": 25 * errors.norm(dim=2).mean(),
            "following": 30 * (one - other).norm(dim=2).mean(),
            "five points": 2 * (five_points - torch.view_as_real(batch.five_points)).norm(dim=2).mean(),
            "presence": functional.binary_cross_entropy_with_logits(presence, is_face, batch.presence_weight),
        }
        yield Update("network", losses | parsing_losses(logits, batch.parsing))

    def sheet(self, network: nn.Module, batch: Samples) -> list[Tensor]:
        points, logits, _ = network(batch.image, batch.hole)
        marked = drawing.dotted(batch.image, torch.view_as_complex(points.contiguous()))
        return [marked, drawing.coloured(logits.argmax(1)), drawing.coloured(batch.parsing)]
