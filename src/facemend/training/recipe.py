"""What a recipe gives the training loop."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from facemend.errors import FacemendError
from facemend.training import schedule
from facemend.training.banks import Source
from facemend.training.dice import Dice
from facemend.training.optimizers import muon


def require(holds: bool, rule: str) -> None:
    if not holds:
        raise FacemendError(f"the setting {rule}")


@dataclass(frozen=True)
class Options:
    """Settings of every recipe; each adds its own. `--set name=value` changes one."""

    architecture: ClassVar[tuple[str, ...]] = ("widths",)  # The settings that the shapes of weights depend on.

    batch: int = 16  # Per process.
    rate: float = 0.008
    hole_bank: int = 8192  # How many holes are drawn in advance.
    seed: int = 0

    def __post_init__(self) -> None:
        require(self.batch >= 4, "batch must be at least 4, since a batch mixes several kinds of sample")
        require(self.hole_bank >= 1, "hole_bank must be at least 1")


@dataclass(frozen=True)
class Update:
    """Weighted losses whose sum trains one part of a recipe."""

    part: str
    losses: dict[str, Tensor]
    figures: dict[str, Tensor] | None = None  # What to log, if not the losses.


class Network(nn.Module, ABC):
    """A network that can be exported. Its constructor takes the recipe's options."""

    inputs: ClassVar[tuple[str, ...]]
    outputs: ClassVar[tuple[str, ...]]
    free_shapes: ClassVar[Any] = None  # `dynamic_shapes` of `torch.export`.

    @abstractmethod
    def example(self) -> tuple[Tensor, ...]:
        """Random inputs of the right shapes and ranges."""


def place(module: nn.Module, device: torch.device) -> None:
    module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


class Recipe(ABC):
    """Data, networks and losses. `parts` holds all that is trained; the part "network" is the one exported."""

    options_type: ClassVar[type[Options]]
    network_type: ClassVar[type[Network]]
    presets: ClassVar[dict[str, dict[str, Any]]] = {}  # Named changes to the default options.
    gradient_limit: ClassVar[float] = 5.0
    replayable: ClassVar[bool] = True  # Whether `updates` never waits for the device, and so fits in a CUDA graph.

    def __init__(self, options: Any, source: Source) -> None:
        self.options = options
        self.network = self.network_type(options)
        self.parts = nn.ModuleDict({"network": self.network})

    def optimizers(self, part: str) -> list[torch.optim.Optimizer]:
        return muon(self.parts[part], self.options.rate)

    def rate_factor(self, step: int, progress: float) -> float:
        return schedule.rate_factor(step, progress)

    @abstractmethod
    def draw(self, count: int, dice: Dice) -> Any:
        """An augmented batch."""

    @abstractmethod
    def updates(self, batch: Any, step: Tensor) -> Iterator[Update]:
        """One step. The loop applies each update before it asks for the next."""

    @abstractmethod
    def sheet(self, network: nn.Module, batch: Any) -> list[Tensor]:
        """Rows of pictures (N x 3 x S x S, -1 to 1) that show what `network` makes of a batch."""
