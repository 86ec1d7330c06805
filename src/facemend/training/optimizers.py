"""Optimizers for one network.

Each takes its rate as a tensor and skips a step when its `found_inf` is 1, so that no step waits for the device.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
_QUINTIC = (3.4445, -4.7750, 2.0315)  # Five rounds of it take singular values to about 1 (Jordan et al. 2024).


def _as_matrix(weight: Tensor) -> Tensor:
    """A channels-last kernel, or a matrix, with one row per output."""
    return weight.movedim(1, -1).flatten(1)


def orthogonalised(matrices: Tensor) -> Tensor:
    """Roughly U V^T of each of a stack of matrices."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = _QUINTIC
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).bfloat16()
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.float()


class Muon(torch.optim.Optimizer):
    """Unlike PyTorch's own, it takes kernels, steps all weights of one shape at once, and fits in a CUDA graph."""

    found_inf: Tensor

    def __init__(self, weights: Sequence[nn.Parameter], rate: float, decay: float) -> None:
        by_shape = defaultdict(list)
        for weight in weights:
            by_shape[_as_matrix(weight).shape].append(weight)
        super().__init__([{"params": group} for group in by_shape.values()], {"lr": rate, "weight_decay": decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        taken = 1 - self.found_inf
        for group in self.param_groups:
            gradients = torch.stack([_as_matrix(weight.grad) for weight in group["params"]]).nan_to_num_(0, 0, 0)
            state = self.state[group["params"][0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            momentum = state["momentum"].lerp_(gradients, (1 - MOMENTUM) * taken)
            rows, columns = gradients.shape[1:]
            rate = group["lr"] * taken
            steps = orthogonalised(gradients.lerp_(momentum, MOMENTUM)) * (rate * max(1, rows / columns) ** 0.5)
            matrices = [weight.movedim(1, -1).view(rows, columns) for weight in group["params"]]
            torch._foreach_mul_(matrices, 1 - rate * group["weight_decay"])
            torch._foreach_sub_(matrices, steps.contiguous().unbind())


def muon(network: nn.Module, rate: float, decay: float = 0.03) -> list[torch.optim.Optimizer]:
    """Muon for the hidden weight matrices; AdamW, at a quarter of the rate, for heads, biases and the like."""
    hidden: list[nn.Parameter] = []
    rest: list[nn.Parameter] = []
    for name, weight in network.named_parameters():
        (hidden if weight.ndim > 1 and name.endswith("weight") and "head" not in name else rest).append(weight)
    return [Muon(hidden, rate, decay), torch.optim.AdamW(rest, rate / 4, (0.9, 0.99), weight_decay=0, fused=True)]
