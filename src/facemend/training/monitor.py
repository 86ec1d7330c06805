"""What a run shows while it trains: a progress bar, log lines, TensorBoard curves and sample sheets."""

from collections import defaultdict
from contextlib import AbstractContextManager
from pathlib import Path

import torch
from PIL import Image
from rich.progress import Progress
from torch import Tensor
from torch.nn import functional
from torch.utils.tensorboard import SummaryWriter

from facemend.training.dice import Dice
from facemend.training.trainer import Trainer

SHEET_COLUMNS = 16
CURVE_STEPS = 50  # A point of a curve is the mean of this many steps.


class Monitor(AbstractContextManager["Monitor"]):
    def __init__(self, trainer: Trainer, run: Path) -> None:
        self._trainer, self._sheets = trainer, run / "sheets"
        self._sheets.mkdir(parents=True, exist_ok=True)
        self._curves = SummaryWriter(str(run / "curves"), purge_step=trainer.step + 1)
        self._recent: dict[str, list[Tensor]] = defaultdict(list)
        self._means: dict[str, float] = {}
        self._bar = Progress(refresh_per_second=1)
        self._task = self._bar.add_task(trainer.name, total=1)
        self._bar.start()

    def __exit__(self, *_: object) -> None:
        self._bar.stop()
        self._curves.close()

    def record(self, figures: dict[str, Tensor]) -> None:
        for name, value in figures.items():
            self._recent[name].append(value)
        self._bar.update(self._task, completed=self._trainer.progress)
        if self._trainer.step % CURVE_STEPS == 0:
            self._plot()

    def _plot(self) -> None:
        for name, values in self._recent.items():
            self._means[name] = torch.stack(values).float().nanmean().item()
            self._curves.add_scalar(name, self._means[name], self._trainer.step)
        self._recent.clear()

    @torch.no_grad()
    def report(self) -> None:
        """Print a line, and draw a sheet of the same training samples as every time."""
        trainer = self._trainer
        if not self._means or trainer.progress >= 1:
            self._plot()
        means = ", ".join(f"{name} {mean:.4g}" for name, mean in self._means.items())
        self._bar.console.print(f"step {trainer.step}, {trainer.seconds / 60:.1f} min: {means}", soft_wrap=True)
        rows = trainer.recipe.sheet(trainer.average, trainer.recipe.draw(SHEET_COLUMNS, Dice(trainer.team.device, 0)))
        strips = [torch.cat(row.float().unbind(), 2) for row in rows]
        width = max(strip.shape[2] for strip in strips)
        sheet = torch.cat([functional.pad(strip, (0, width - strip.shape[2])) for strip in strips], 1)
        pixels = ((sheet.permute(1, 2, 0) + 1) * 127.5).round().clamp(0, 255).byte().cpu().numpy()
        Image.fromarray(pixels).save(self._sheets / f"{trainer.step:07}.jpg", quality=92)
