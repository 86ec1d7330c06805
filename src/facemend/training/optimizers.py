"""Optimizers for one network."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


def _as_matrix(weight: Tensor) -> Tensor:
    """A view of a channels-last kernel, or of a matrix, with one row per output."""
    return weight.movedim(1, -1).view(len(weight), -1)


class KernelMuon(torch.optim.Muon):
    """PyTorch's Muon takes matrices only, so this steps on matrix views of the weights."""

    def __init__(self, weights: Sequence[nn.Parameter], rate: float, decay: float) -> None:
        self._views = [(weight, _as_matrix(weight.detach())) for weight in weights]
        super().__init__([view for _, view in self._views], lr=rate, weight_decay=decay)

    def step(self) -> None:  # type: ignore[override]
        for weight, view in self._views:
            view.grad = None if weight.grad is None else weight.grad.movedim(1, -1).reshape(view.shape)
        super().step()


def muon(network: nn.Module, rate: float, decay: float = 0.03) -> list[torch.optim.Optimizer]:
    """Muon for the hidden weight matrices; AdamW, at a quarter of the rate, for heads, biases and the like."""
    hidden: list[nn.Parameter] = []
    rest: list[nn.Parameter] = []
    for name, weight in network.named_parameters():
        (hidden if weight.ndim > 1 and name.endswith("weight") and "head" not in name else rest).append(weight)
    return [KernelMuon(hidden, rate, decay), torch.optim.AdamW(rest, rate / 4, (0.9, 0.99), weight_decay=0, fused=True)]
