"""A training step as a CUDA graph. In such small networks, launching a kernel takes longer than running it."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

Step = Callable[[Any], dict[str, Tensor]]
WARM_UP_STEPS = 3


def _tensors(batch: Any) -> Iterator[Tensor]:
    for value in vars(batch).values():
        yield from [value] if isinstance(value, Tensor) else _tensors(value)


def _cloned(batch: Any) -> Any:
    if isinstance(batch, Tensor):
        return batch.clone()
    return dataclasses.replace(batch, **{name: _cloned(value) for name, value in vars(batch).items()})


class Replay:
    """Records `step` once, and plays it back for each later batch. A batch is a dataclass of tensors."""

    def __init__(self, step: Step) -> None:
        self._step, self._calls = step, 0
        self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

    def __call__(self, batch: Any) -> dict[str, Tensor]:
        self._calls += 1
        if self._calls <= WARM_UP_STEPS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                figures = self._step(batch)
            torch.cuda.synchronize()
            return figures
        if self._calls == WARM_UP_STEPS + 1:
            self._batch = _cloned(batch)
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._figures = self._step(self._batch)
        for kept, new in zip(_tensors(self._batch), _tensors(batch), strict=True):
            kept.copy_(new)
        self._graph.replay()
        return {name: figure.clone() for name, figure in self._figures.items()}
