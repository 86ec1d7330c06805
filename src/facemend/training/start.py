"""The first weights of a new run: from the shipped model, an exported file or another run."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from facemend.errors import FacemendError
from facemend.models.sessions import SHIPPED, Exported
from facemend.training.checkpoints import Checkpoint


@dataclass(frozen=True)
class Start:
    name: str
    architecture: dict[str, Any]  # The options that the weights' shapes depend on.
    weights: dict[str, Tensor]  # By their names in a recipe's `parts`.

    @classmethod
    def read(cls, name: str, recipe: str, keys: Sequence[str] = ("widths",)) -> "Start":
        path = SHIPPED / f"{recipe}.onnx" if name == "shipped" else Path(name)
        if name == "shipped" and not path.exists():
            raise FacemendError(f"facemend ships no weights of {recipe}")
        if path.is_dir():
            saved = Checkpoint.load(path)
            trained, options = saved.recipe, saved.options
            weights = saved.parts | {f"network.{key}": weight for key, weight in saved.average.items()}
        else:
            metadata = Exported(path).metadata
            trained, options = metadata["recipe"], json.loads(metadata["options"])
            tensors = (each for each in onnx.load(path).graph.initializer if each.name.startswith("network."))
            weights = {each.name: torch.tensor(numpy_helper.to_array(each)).float() for each in tensors}
        if trained != recipe:
            raise FacemendError(f"{name}: holds weights of {trained}, not of {recipe}")
        return cls(name, {key: options[key] for key in keys}, weights)

    def load_into(self, parts: nn.ModuleDict) -> None:
        """Load the network, and each other part that there are weights for."""
        for part, module in parts.items():
            prefix = f"{part}."
            weights = {key.removeprefix(prefix): each for key, each in self.weights.items() if key.startswith(prefix)}
            if weights or part == "network":
                try:
                    module.load_state_dict(weights)
                except RuntimeError as error:
                    raise FacemendError(f"{self.name}: its {part} does not fit this run's settings") from error
