"""Training the painter."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from facemend.evaluation.backbones import ResNet18
from facemend.evaluation.lpips import Lpips
from facemend.face import parsing
from facemend.face.alignment import CROP
from facemend.training import augment, drawing
from facemend.training.augment import Windows
from facemend.training.banks import FaceBank, HoleBank, Source
from facemend.training.dice import Dice
from facemend.training.geometry.network import GeometryNetwork, GeometryOptions
from facemend.training.painter.critic import Critic, hinge, weighted_mean
from facemend.training.painter.network import PainterNetwork, PainterOptions
from facemend.training.recipe import Recipe, Update, place
from facemend.training.start import Start
from facemend.training.team import autocast

JITTER = 0.06  # By how much the refined alignment is expected to miss; see `Windows.jittered`.


@dataclass(frozen=True)
class Batch:
    truth: Tensor
    hole: Tensor  # All that is hidden, with what lies beyond the picture.
    scored: Tensor  # The part of the hole whose truth is known.
    parsing: Tensor
    focus: Tensor  # N x 2: the row and column of a hidden pixel, at which the patch losses look.

    def painted_by(self, network: nn.Module) -> Tensor:
        filled = network(self.truth * (1 - self.hole), self.hole, self.parsing)
        return torch.lerp(self.truth, filled, self.scored)


def patches(pictures: Tensor, focus: Tensor, side: int) -> Tensor:
    """A square of each picture around its focus. Odd offsets keep the losses' strides from imprinting a grid."""
    rows, columns = (
        (focus - side // 2).clamp(0, CROP - side)[..., None] + torch.arange(side, device=focus.device)
    ).unbind(1)
    index = (rows[:, :, None] * CROP + columns[:, None, :]).flatten(1)[:, None].expand(-1, pictures.shape[1], -1)
    return pictures.flatten(2).gather(2, index).unflatten(2, (side, side))


def _shipped_estimator(device: torch.device) -> nn.Module:
    start = Start.read("shipped", "geometry")
    network = GeometryNetwork(GeometryOptions(widths=tuple(start.architecture["widths"])))
    start.load_into(nn.ModuleDict({"network": network}))
    place(network, device)
    return network.requires_grad_(False).eval()


class PainterRecipe(Recipe):
    options_type = PainterOptions
    network_type = PainterNetwork

    def __init__(self, options: PainterOptions, source: Source) -> None:
        super().__init__(options, source)
        self.backbone = ResNet18().to(source.device)
        self.parts["critic"] = Critic(self.backbone.widths)
        self.lpips = Lpips(options.perceptual_depth).to(source.device) if options.perceptual else None
        self.estimator = _shipped_estimator(source.device) if options.estimated else None
        self.faces = FaceBank(source)
        self.holes = HoleBank(source, options.hole_bank)
        # The features of a face matter more than its background.
        self.interest = 0.15 + torch.exp(-(augment.unit_grid(CROP, source.device) - 0.15j).abs().square() / 0.2)

    def optimizers(self, part: str) -> list[torch.optim.Optimizer]:
        if part == "critic":
            return [torch.optim.Adam(self.parts[part].parameters(), 1e-3, (0.0, 0.99), fused=True)]
        return super().optimizers(part)

    def draw(self, count: int, dice: Dice) -> Batch:
        faces = self.faces.draw(count, dice)
        # Resampling softens a picture, so only some are jittered.
        moved = slice(count - (3 * count + 4) // 8, count)
        jitter = Windows.jittered(JITTER * dice.uniform(count - moved.start, low=0.5), dice)
        jittered = augment.crop_faces(faces[moved], jitter, CROP, "bicubic")
        faces.image[moved], faces.parsing[moved] = jittered.image, jittered.parsing
        truth = augment.recolour(augment.soften(faces.image, 0.125, 2.0, dice), 0.6, dice)
        beyond = (faces.parsing == parsing.OUTSIDE) | augment.cut_by_frame(count, CROP, 0.15, dice)
        scored = self.holes.draw(count, dice) * ~beyond
        hole, labels = scored + beyond, faces.parsing[:, 0, ::2, ::2]
        if self.estimator:
            some = dice.uniform(count).argsort()[: round(count * self.options.estimated)]
            inputs = (functional.avg_pool2d(each, 2) for each in (truth[some] * (1 - hole[some]), hole[some]))
            with autocast(dice.device):
                labels[some] = self.estimator(*inputs)[1].max(1).indices.byte()
        cell = dice.weighted((scored[:, 0, ::4, ::4] * self.interest[::4, ::4] + 1e-6).flatten(1), 1)
        focus = 4 * torch.cat([cell // (CROP // 4), cell % (CROP // 4)], 1) + dice.integers(4, count, 2)
        return Batch(truth, hole, scored, labels, focus)

    def updates(self, batch: Batch, step: int) -> Iterator[Update]:
        options, critic = self.options, self.parts["critic"]
        painted = batch.painted_by(self.network)
        error = painted - batch.truth
        losses = {"pixels": error.abs().mean(), "tone": options.tone * functional.avg_pool2d(error, 8).abs().mean()}
        fake, real = (self.backbone(patches(each, batch.focus, options.patch)) for each in (painted, batch.truth))
        share = (options.patch / CROP) ** 2
        losses["features"] = options.features * share * torch.stack(list(map(functional.l1_loss, fake, real))).sum()
        if self.lpips:
            close_ups = (patches(each, batch.focus, options.perceptual_patch) for each in (painted, batch.truth))
            losses["perceptual"] = options.perceptual * self.lpips.distance(*map(self.lpips.features, close_ups)).mean()
        if options.adversarial:
            cells = functional.avg_pool2d(patches(batch.scored, batch.focus, options.patch), 8)
            fake_scores, real_scores = critic(
                [torch.cat(pair).detach() for pair in zip(fake, real, strict=True)]
            ).chunk(2)
            yield Update("critic", {"critic": hinge(real_scores, cells) + hinge(-fake_scores, cells)})
            heed = min(1, max(0, step / max(1, options.critic_warm_up) - 1))
            losses["adversarial"] = -heed * options.adversarial * share * weighted_mean(critic(fake), cells)
        yield Update("network", losses)

    def sheet(self, network: nn.Module, batch: Batch) -> list[Tensor]:
        labels = functional.interpolate(drawing.coloured(batch.parsing), CROP)
        return [batch.truth * (1 - batch.hole), labels, batch.painted_by(network), batch.truth]
