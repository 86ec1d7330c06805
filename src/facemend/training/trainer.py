"""The state of a run, and one step of it."""

import copy
import dataclasses

import torch
from torch import Tensor, nn

from facemend.training.checkpoints import Checkpoint
from facemend.training.dice import Dice
from facemend.training.recipe import Recipe, Update, place
from facemend.training.schedule import Length
from facemend.training.team import Team, autocast

AVERAGE_STEPS = 400  # The weight average remembers about this many steps, or a tenth of the run so far.


def _statistics(module: nn.Module) -> list[Tensor]:
    """What a forward pass updates, such as a batch norm's means."""
    return [each for each in module.buffers() if each.is_floating_point()]


def _weights(module: nn.Module) -> list[Tensor]:
    return [*(each.detach() for each in module.parameters()), *_statistics(module)]


class Trainer:
    def __init__(self, name: str, recipe: Recipe, length: Length, team: Team) -> None:
        self.name, self.recipe, self.length, self.team = name, recipe, length, team
        place(recipe.parts, team.device)
        self.average = copy.deepcopy(recipe.network).requires_grad_(False).eval()
        self.optimizers = {part: recipe.optimizers(part) for part in recipe.parts}
        for optimizers in self.optimizers.values():
            for group in (group for optimizer in optimizers for group in optimizer.param_groups):
                group["full_lr"] = group["lr"]
        self.step, self.seconds = 0, 0.0
        self.skipped_in_a_row = 0

    @property
    def progress(self) -> float:
        return self.length.share(self.step, self.seconds)

    def take_step(self) -> dict[str, Tensor]:
        """Train on one batch, and return its losses."""
        options = self.recipe.options
        batch = self.recipe.draw(options.batch, Dice(self.team.device, options.seed, self.step, self.team.rank))
        statistics = _statistics(self.recipe.parts)
        before = [each.clone() for each in statistics]  # A step that is not finite would spoil them for good.
        updates = self.recipe.updates(batch, self.step)
        figures: dict[str, Tensor] = {}
        all_applied = True
        while True:
            with autocast(self.team.device):
                update = next(updates, None)
            if update is None:
                break
            all_applied &= self._apply(update)
            figures |= {name: value.detach() for name, value in update.losses.items()}
        self.skipped_in_a_row = 0 if all_applied else self.skipped_in_a_row + 1
        self.step += 1
        if all_applied:
            self.team.average(statistics)
            share = 1 / min(AVERAGE_STEPS, 1 + self.step // 10)
            torch._foreach_lerp_(_weights(self.average), _weights(self.recipe.network), share)
        else:
            torch._foreach_copy_(statistics, before)
        return figures

    def _apply(self, update: Update) -> bool:
        """Step one part, unless its gradient is not finite."""
        part = self.recipe.parts[update.part]
        part.zero_grad()
        weights = list(part.parameters())
        torch.stack([loss.float() for loss in update.losses.values()]).sum().backward(inputs=weights)
        self.team.average([weight.grad for weight in weights if weight.grad is not None])
        if not nn.utils.clip_grad_norm_(weights, self.recipe.gradient_limit, foreach=True).isfinite():
            return False
        for optimizer in self.optimizers[update.part]:
            for group in optimizer.param_groups:
                group["lr"] = group["full_lr"] * self.recipe.rate_factor(self.step, self.progress)
            optimizer.step()
        return True

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(
            recipe=self.name,
            options=dataclasses.asdict(self.recipe.options),
            length=dataclasses.asdict(self.length),
            step=self.step,
            seconds=self.seconds,
            parts=self.recipe.parts.state_dict(),
            average=self.average.state_dict(),
            optimizers={part: [each.state_dict() for each in group] for part, group in self.optimizers.items()},
        )

    def restore(self, checkpoint: Checkpoint) -> None:
        self.step, self.seconds = checkpoint.step, checkpoint.seconds
        self.recipe.parts.load_state_dict(checkpoint.parts)
        self.average.load_state_dict(checkpoint.average)
        for part, optimizers in self.optimizers.items():
            for optimizer, state in zip(optimizers, checkpoint.optimizers[part], strict=True):
                optimizer.load_state_dict(state)
