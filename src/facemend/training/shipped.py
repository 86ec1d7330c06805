"""The shipped networks, frozen, to make the inputs of those that come after them."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from facemend.training.geometry.network import GeometryNetwork, GeometryOptions
from facemend.training.recipe import Network, Options, place
from facemend.training.start import Start
from facemend.training.team import autocast


def frozen(recipe: str, network_type: type[Network], options_type: type[Options], device: torch.device) -> nn.Module:
    start = Start.read("shipped", recipe)
    architecture: dict[str, Any] = {key: tuple(value) for key, value in start.architecture.items()}
    network = network_type(options_type(**architecture))
    start.load_into(nn.ModuleDict({"network": network}))
    place(network, device)
    return network.requires_grad_(False).eval()


class Estimator:
    def __init__(self, device: torch.device) -> None:
        self.network = frozen("geometry", GeometryNetwork, GeometryOptions, device)

    def __call__(self, truth: Tensor, hole: Tensor) -> tuple[Tensor, Tensor]:
        """The parsing and the landmarks of crops."""
        inputs = (functional.avg_pool2d(each, 2) for each in (truth * (1 - hole), hole))
        with autocast(truth.device):
            points, logits, _ = self.network(*inputs)
        return logits.max(1).indices.byte(), torch.view_as_complex(points.contiguous())
