"""The losses of `mend`'s painting networks: pixels, frozen features, LPIPS and critics."""

from collections.abc import Generator, Iterator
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

PART = 32  # Side of the squares on each eye and on each half of the mouth.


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
    adversarial: float = 0.3  # The length of the critic's gradient, as a share of the other losses' where it acts.
    critic_warm_up: int = 300  # Steps in which a critic learns before the network listens to it.

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.patch in range(32, CROP + 1, 32), f"patch must be a multiple of 32 up to {CROP}, not {self.patch}")


def patches(pictures: Tensor, corners: Tensor, side: int) -> Tensor:
    """K squares of each picture, from its `corners` (N x K x 2: row and column). Beyond it, its edge is repeated."""
    _, planes, _, size = pictures.shape
    rows, columns = (corners[..., None] + torch.arange(side, device=corners.device)).clamp(0, size - 1).unbind(2)
    index = (rows[..., :, None] * size + columns[..., None, :]).flatten(1)[:, None].expand(-1, planes, -1)
    return pictures.flatten(2).gather(2, index).unflatten(2, (-1, side, side)).transpose(1, 2).flatten(0, 1)


def repeating(pictures: Tensor) -> Tensor:
    """For each square of 16 pixels, the pattern that its cells of 4 x 4 have in common."""
    cell = pictures.unflatten(3, (-1, 4, 4)).unflatten(2, (-1, 4, 4)).mean(3).mean(5)
    return cell - cell.mean((3, 5), keepdim=True)


@dataclass(frozen=True)
class _View:
    """Squares of the painted pictures and of the true ones, as a critic sees them."""

    fake: Tensor
    real: Tensor
    area: Tensor  # What was painted.
    fake_features: list[Tensor]
    real_features: list[Tensor]


class JudgedRecipe(Recipe):
    def __init__(self, options: JudgeOptions, source: Source, adversarial_parts: float = 0.0) -> None:
        super().__init__(options, source)
        self.adversarial_parts = adversarial_parts
        self.backbone = ResNet18().to(source.device)
        self.parts["critic"] = Critic(self.backbone.widths)
        if adversarial_parts:
            self.parts["part critic"] = Critic(self.backbone.widths)
        self.lpips = Lpips(options.compiled).to(source.device) if options.perceptual else None

    def optimizers(self, part: str) -> list[torch.optim.Optimizer]:
        if part != "network":
            return [torch.optim.Adam(self.parts[part].parameters(), 8e-4, (0.0, 0.99), fused=True)]
        return super().optimizers(part)

    def judge(
        self, painted: Tensor, truth: Tensor, scored: Tensor, corner: Tensor, step: Tensor, parts: Tensor | None = None
    ) -> Iterator[Update]:
        """`painted` differs from `truth` only where `scored` is 1.

        `corner` (N x 1 x 2) places each picture's patch, and `parts` (N x K x 2) the squares on its eyes and mouth.
        """
        options = self.options
        shown = painted.detach().requires_grad_()
        error, share = shown - truth, (options.patch / truth.shape[-1]) ** 2

        def view(corners: Tensor, side: int, with_features: bool = True) -> _View:
            fake, real, area = (patches(each, corners, side) for each in (shown, truth, scored))
            return _View(fake, real, area, *(self.backbone(each) if with_features else [] for each in (fake, real)))

        patch = view(corner, options.patch, bool(options.features or options.adversarial))
        losses = {
            "pixels": error.abs().mean(),
            "tone": options.tone * functional.avg_pool2d(error, 8).abs().mean(),
            "grid": options.grid * repeating(error).abs().mean(),
        }
        if options.features:
            gaps = [
                (one - other).abs().mean() for one, other in zip(patch.fake_features, patch.real_features, strict=True)
            ]
            losses["features"] = options.features * share * torch.stack(gaps).sum()
        if self.lpips:
            losses["perceptual"] = options.perceptual * share * self.lpips(patch.fake, patch.real).mean()

        pushes = []  # Each with its length, as a share of that of the other losses' gradient where it acts.
        if options.adversarial:
            pushes.append(((yield from self._contest("critic", patch, shown)), options.adversarial))
        if self.adversarial_parts and parts is not None:
            pushes.append(((yield from self._contest("part critic", view(parts, PART), shown)), self.adversarial_parts))
        (pull,) = torch.autograd.grad(torch.stack([loss.float() for loss in losses.values()]).sum(), shown)
        gradient, heed = pull, (step / max(1, options.critic_warm_up) - 1).clamp(0, 1)
        for push, weight in pushes:
            acts = scored * (push != 0)
            gradient = gradient + push * (heed * weight * (pull * acts).norm() / ((push * acts).norm() + 1e-12))
        yield Update("network", {"all": (painted * gradient).sum()}, losses)

    def _contest(self, name: str, view: _View, shown: Tensor) -> Generator[Update, None, Tensor]:
        """Train a critic on a view of the pictures `shown`, and return the gradient of its dislike of them."""
        critic = self.parts[name]
        both = [torch.cat(pair).detach() for pair in zip(view.fake_features, view.real_features, strict=True)]
        scores = critic(torch.cat([view.fake.detach(), view.real]), view.area.repeat(2, 1, 1, 1), both)
        hinges = [(1 + faked).relu() + (1 - true).relu() for faked, true in (level.chunk(2) for level in scores)]
        yield Update(name, {name: where_painted(hinges, view.area)})
        dislike = -where_painted(critic(view.fake, view.area, view.fake_features), view.area)
        return torch.autograd.grad(dislike, shown, retain_graph=True)[0]
