"""Random numbers drawn on the training device."""

import math

import numpy as np
import torch
from torch import Tensor


class Dice:
    """The random numbers of one step. They depend only on the key, so a resumed run draws the same."""

    def __init__(self, device: torch.device, *key: int) -> None:
        self.device = device
        self._generator = torch.Generator(device).manual_seed(int(np.random.SeedSequence(key).generate_state(1)[0]))

    def uniform(self, *shape: int, low: float = 0.0, high: float = 1.0) -> Tensor:
        return torch.rand(shape, generator=self._generator, device=self.device) * (high - low) + low

    def log_uniform(self, *shape: int, low: float, high: float) -> Tensor:
        return self.uniform(*shape, low=math.log(low), high=math.log(high)).exp()

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self._generator, device=self.device)

    def chance(self, probability: float, *shape: int) -> Tensor:
        return self.uniform(*shape) < probability

    def integers(self, limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, generator=self._generator, device=self.device)

    def weighted(self, weights: Tensor, count: int) -> Tensor:
        """`count` indices along the last axis of `weights`."""
        return torch.multinomial(weights, count, replacement=True, generator=self._generator)

    def turn(self, count: int) -> Tensor:
        """Complex numbers of length 1."""
        return torch.exp(2j * math.pi * self.uniform(count))

    def in_square(self, count: int) -> Tensor:
        """Complex numbers with both parts between -1 and 1."""
        return torch.view_as_complex(self.uniform(count, 2, low=-1))
