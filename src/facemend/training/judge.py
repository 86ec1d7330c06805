"""The losses of `mend`'s painting networks: pixels, frozen features, LPIPS and a critic."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from facemend.evaluation.backbones import ResNet18
from facemend.evaluation.lpips import Lpips
from facemend.face.alignment import CROP
from facemend.training.banks import Source
from facemend.training.critic import Critic, where_painted
from facemend.training.recipe import Options, Recipe, Update, require


@dataclass(frozen=True)
class JudgeOptions(Options):
    batch: int = 8
    rate: float = 0.004
    patch: int = 128  # Side of the square in which all losses but those on pixels look at each picture.
    tone: float = 1.0  # Weight of L1 on a reduced picture, against areas of the wrong colour.
    grid: float = 3.0  # Weight of L1 on what repeats from cell to cell, against stripes and weaves.
    features: float = 0.3
    perceptual: float = 0.0  # Weight of LPIPS. On a CPU it nearly doubles the time of a step.
    compiled: bool = False  # Whether LPIPS is compiled, which needs a C++ compiler and saves a tenth of a step.
    adversarial: float = 0.3  # The length of the critic's gradient, as a share of that of the other losses.
    critic_warm_up: int = 300  # Steps in which the critic learns before the network listens to it.

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.patch in range(32, CROP + 1, 32), f"patch must be a multiple of 32 up to {CROP}, not {self.patch}")


def patches(pictures: Tensor, corner: Tensor, side: int) -> Tensor:
    """A square of each picture, from its `corner` (N x 2: row and column). The edge is repeated beyond the picture."""
    size = pictures.shape[-1]
    rows, columns = (corner[..., None] + torch.arange(side, device=corner.device)).clamp(0, size - 1).unbind(1)
    index = (rows[:, :, None] * size + columns[:, None, :]).flatten(1)[:, None].expand(-1, pictures.shape[1], -1)
    return pictures.flatten(2).gather(2, index).unflatten(2, (side, side))


def repeating(pictures: Tensor) -> Tensor:
    """For each square of 16 pixels, the pattern that its cells of 4 x 4 have in common."""
    cell = pictures.unflatten(3, (-1, 4, 4)).unflatten(2, (-1, 4, 4)).mean(3).mean(5)
    return cell - cell.mean((3, 5), keepdim=True)


class JudgedRecipe(Recipe):
    def __init__(self, options: JudgeOptions, source: Source) -> None:
        super().__init__(options, source)
        self.backbone = ResNet18().to(source.device)
        self.parts["critic"] = Critic(self.backbone.widths)
        self.lpips = Lpips(options.compiled).to(source.device) if options.perceptual else None

    def optimizers(self, part: str) -> list[torch.optim.Optimizer]:
        if part == "critic":
            return [torch.optim.Adam(self.parts[part].parameters(), 8e-4, (0.0, 0.99), fused=True)]
        return super().optimizers(part)

    def judge(self, painted: Tensor, truth: Tensor, scored: Tensor, corner: Tensor, step: Tensor) -> Iterator[Update]:
        """`painted` differs from `truth` only where `scored` is 1. `corner` places each picture's patch."""
        options, critic = self.options, self.parts["critic"]
        shown = painted.detach().requires_grad_()
        error, share = shown - truth, (options.patch / truth.shape[-1]) ** 2
        fake, real, area = (patches(each, corner, options.patch) for each in (shown, truth, scored))
        losses = {
            "pixels": error.abs().mean(),
            "tone": options.tone * functional.avg_pool2d(error, 8).abs().mean(),
            "grid": options.grid * repeating(error).abs().mean(),
        }
        if options.features or options.adversarial:
            fake_features, real_features = self.backbone(fake), self.backbone(real)
        if options.features:
            gaps = [(one - other).abs().mean() for one, other in zip(fake_features, real_features, strict=True)]
            losses["features"] = options.features * share * torch.stack(gaps).sum()
        if self.lpips:
            losses["perceptual"] = options.perceptual * share * self.lpips(fake, real).mean()
        if not options.adversarial:
            yield Update("network", {"all": (painted * _gradient(losses, shown)).sum()}, losses)
            return

        both = [torch.cat(pair).detach() for pair in zip(fake_features, real_features, strict=True)]
        scores = critic(torch.cat([fake.detach(), real]), area.repeat(2, 1, 1, 1), both)
        hinges = [(1 + faked).relu() + (1 - true).relu() for faked, true in (level.chunk(2) for level in scores)]
        yield Update("critic", {"critic": where_painted(hinges, area)})

        (push,) = torch.autograd.grad(-where_painted(critic(fake, area, fake_features), area), shown, retain_graph=True)
        push, pull = push * scored, _gradient(losses, shown) * scored
        heed = (step / max(1, options.critic_warm_up) - 1).clamp(0, 1)
        gradient = pull + push * (heed * options.adversarial * pull.norm() / (push.norm() + 1e-12))
        yield Update("network", {"all": (painted * gradient).sum()}, losses)


def _gradient(losses: dict[str, Tensor], picture: Tensor) -> Tensor:
    return torch.autograd.grad(torch.stack([loss.float() for loss in losses.values()]).sum(), picture)[0]
