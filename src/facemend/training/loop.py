"""The one training loop."""

import dataclasses
import time
import warnings
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch

from facemend.errors import FacemendError, FacemendWarning
from facemend.training import checkpoints, recipes, team
from facemend.training.banks import Source
from facemend.training.checkpoints import Checkpoint
from facemend.training.monitor import Monitor
from facemend.training.schedule import Length
from facemend.training.start import Start
from facemend.training.trainer import Trainer

SAVE_SECONDS = 60
MOST_SKIPPED_STEPS = 20


def train(
    recipe: str,
    data: Path,
    run: Path,
    length: Length,
    *,
    settings: Mapping[str, Any] | None = None,
    start: str | None = None,
    pause_after: Length | None = None,
) -> Trainer:
    """Train until the run has reached `length`, or this call has trained for `pause_after`.

    A run folder that has a checkpoint is resumed. A new one takes its first weights from `start`:
    "shipped", an exported file or another run.
    """
    settings = settings or {}
    saved = Checkpoint.load(run) if (run / checkpoints.FILE_NAME).exists() else None
    origin = (
        Start.read(start, recipe, recipes.recipe_named(recipe).options_type.architecture)
        if start and not saved
        else None
    )
    if saved:
        _check_resumable(saved, run, recipe, settings, length)
    inherited = saved.options if saved else origin.architecture if origin else {}
    options = recipes.options_of(recipe, {**inherited, **settings})
    with team.join() as processes:
        torch.manual_seed(options.seed)
        source = Source(data, processes.device, processes.rank, processes.size)
        built = recipes.recipe_named(recipe)(options, source)
        if origin:
            origin.load_into(built.parts)
        trainer = Trainer(recipe, built, length, processes)
        if saved:
            trainer.restore(saved)
        _run(trainer, run, pause_after or length)
    return trainer


def _check_resumable(saved: Checkpoint, run: Path, recipe: str, settings: Mapping[str, Any], length: Length) -> None:
    if saved.recipe != recipe:
        raise FacemendError(f"{run}: is a run of {saved.recipe}, not of {recipe}")
    before = dataclasses.asdict(recipes.options_of(recipe, saved.options))
    now = dataclasses.asdict(recipes.options_of(recipe, {**saved.options, **settings}))
    if changes := [f"{name} was {before[name]} and is now {now[name]}" for name in now if now[name] != before[name]]:
        raise FacemendError(f"{run}: {'; '.join(changes)}. To change a setting, begin a new run with --start {run}")
    if (planned := Length(**saved.length)) != length:
        warnings.warn(f"the schedule was fitted to {planned} and is now fitted to {length}", FacemendWarning, 3)


def _run(trainer: Trainer, run: Path, pause_after: Length) -> None:
    first_step, first_second = trainer.step, trainer.seconds
    last_saved, began = first_second, time.monotonic()

    def ends() -> bool:
        return max(trainer.progress, pause_after.share(trainer.step - first_step, trainer.seconds - first_second)) >= 1

    with Monitor(trainer, run) if trainer.team.leads else nullcontext() as monitor:
        while not ends():
            figures = trainer.take_step()
            trainer.seconds = trainer.team.agree(first_second + time.monotonic() - began)
            if trainer.step % MOST_SKIPPED_STEPS == 0 and trainer.skipped_in_a_row >= MOST_SKIPPED_STEPS:
                raise FacemendError(
                    f"{run}: the loss stays NaN at step {trainer.step}; the last good checkpoint is kept"
                )
            if monitor:
                monitor.record(figures)
                if (ends() or trainer.seconds - last_saved >= SAVE_SECONDS) and not trainer.skipped_in_a_row:
                    trainer.checkpoint().save(run)
                    monitor.report()
                    last_saved = trainer.seconds
