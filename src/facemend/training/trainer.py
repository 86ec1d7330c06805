"""The state of a run, and one step of it."""

import copy
import dataclasses
from typing import Any

import torch
from torch import Tensor, nn

from facemend.training.checkpoints import Checkpoint
from facemend.training.dice import Dice
from facemend.training.recipe import Recipe, Update, place
from facemend.training.replay import Replay, Step
from facemend.training.schedule import Length
from facemend.training.team import Team, autocast

AVERAGE_STEPS = 1000  # The weight average remembers about this many steps, or a tenth of the run so far.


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
        for group in self._groups():
            group["full_lr"] = group["lr"]
        self.step, self.seconds = 0, 0.0
        # A step reads and writes these on the device, so that it never waits for it.
        self._step, self._rate_factor, self._skipped = (torch.zeros((), device=team.device) for _ in range(3))
        replayed = team.device.type == "cuda" and team.size == 1 and recipe.replayable
        self._learn: Step = Replay(self._learn_from) if replayed else self._learn_from

    def _groups(self) -> list[dict[str, Any]]:
        return [group for optimizers in self.optimizers.values() for each in optimizers for group in each.param_groups]

    @property
    def progress(self) -> float:
        return self.length.share(self.step, self.seconds)

    @property
    def skipped_in_a_row(self) -> int:
        """How many of the latest steps were not finite. Asking waits for the device."""
        return int(self._skipped)

    def take_step(self) -> dict[str, Tensor]:
        """Train on one batch, and return its losses."""
        options = self.recipe.options
        batch = self.recipe.draw(options.batch, Dice(self.team.device, options.seed, self.step, self.team.rank))
        self._step.fill_(self.step)
        self._rate_factor.fill_(self.recipe.rate_factor(self.step, self.progress))
        self.step += 1
        return self._learn(batch)

    def _learn_from(self, batch: Any) -> dict[str, Tensor]:
        statistics = _statistics(self.recipe.parts)
        before = [each.clone() for each in statistics]  # A step that is not finite would spoil them for good.
        updates = self.recipe.updates(batch, self._step)
        figures: dict[str, Tensor] = {}
        finite = self._step.isfinite()
        while True:
            with autocast(self.team.device):
                update = next(updates, None)
            if update is None:
                break
            finite &= self._apply(update)
            figures |= {name: value.detach() for name, value in (update.figures or update.losses).items()}
        self._skipped.add_(1).mul_(~finite)
        for now, earlier in zip(statistics, before, strict=True):
            torch.where(finite, now, earlier, out=now)
        self.team.average(statistics)
        gaps = torch._foreach_sub(_weights(self.recipe.network), _weights(self.average))
        torch._foreach_mul_(gaps, 1 / (1 + self._step // 10).clamp(max=AVERAGE_STEPS))
        torch._foreach_add_(_weights(self.average), gaps)
        return figures

    def _apply(self, update: Update) -> Tensor:
        """Step one part, unless its gradient is not finite. Returns whether it was."""
        part = self.recipe.parts[update.part]
        part.zero_grad()
        weights = list(part.parameters())
        torch.stack([loss.float() for loss in update.losses.values()]).sum().backward(inputs=weights)
        self.team.average([weight.grad for weight in weights if weight.grad is not None])
        finite = nn.utils.clip_grad_norm_(weights, self.recipe.gradient_limit, foreach=True).isfinite()
        for optimizer in self.optimizers[update.part]:
            for group in optimizer.param_groups:
                group.update(lr=group["full_lr"] * self._rate_factor, capturable=finite.is_cuda)
            optimizer.found_inf = (~finite).float()  # type: ignore[attr-defined]
            optimizer.step()
        return finite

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
