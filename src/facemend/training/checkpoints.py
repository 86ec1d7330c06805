"""A run's checkpoint: all that is needed to resume it or to export it."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from facemend.errors import FacemendError
from facemend.files import atomic

FORMAT_VERSION = 1
FILE_NAME = "checkpoint.pt"


@dataclass(frozen=True)
class Checkpoint:
    recipe: str
    options: dict[str, Any]
    length: dict[str, Any]
    step: int
    seconds: float
    parts: dict[str, Tensor]
    average: dict[str, Tensor]  # The moving average of the network's weights, which is what gets exported.
    optimizers: dict[str, list[dict[str, Any]]]

    def save(self, run: Path) -> None:
        with atomic(run / FILE_NAME) as scratch:
            torch.save({"format": FORMAT_VERSION, **vars(self)}, scratch)

    @classmethod
    def load(cls, run: Path) -> "Checkpoint":
        path = run / FILE_NAME
        if not path.is_file():
            raise FacemendError(f"{run}: not a training run; it has no {FILE_NAME}")
        try:
            fields = torch.load(path, map_location="cpu", weights_only=True)
        except (RuntimeError, OSError, EOFError, pickle.UnpicklingError) as error:
            raise FacemendError(f"{path}: the checkpoint is damaged") from error
        if fields.pop("format") > FORMAT_VERSION:
            raise FacemendError(f"{path}: written by a newer facemend; upgrade to read it")
        return cls(**fields)
