"""Frozen ImageNet networks from the Hugging Face hub, cut down to their early layers.

They are built from the hub's weight files alone, so that timm and torchvision need not be installed.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from facemend.errors import FacemendError

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def download(repository: str) -> str:
    """A machine with no network can name a folder of weight files instead, which need hold only the layers used."""
    if folder := os.environ.get("FACEMEND_BACKBONES"):
        path = Path(folder, f"{repository.partition('/')[2]}.safetensors")
        if not path.is_file():
            raise FacemendError(f"{path}: not there, though FACEMEND_BACKBONES names its folder")
        return str(path)
    try:
        return hf_hub_download(repository, "model.safetensors")
    except OSError as error:
        raise FacemendError(f"{repository}: cannot be downloaded from Hugging Face ({type(error).__name__})") from error


def _frozen(weight: Tensor, bias: Tensor, stride: int = 1) -> nn.Conv2d:
    outputs, inputs, side, _ = weight.shape
    layer = nn.Conv2d(inputs, outputs, side, stride, side // 2, device="meta")
    layer.weight = nn.Parameter(weight.float().contiguous(memory_format=torch.channels_last), requires_grad=False)
    layer.bias = nn.Parameter(bias.float(), requires_grad=False)
    return layer


class Backbone(nn.Module, ABC):
    """Takes pictures between -1 and 1, and gives the features of each stage."""

    widths: tuple[int, ...]
    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN).view(3, 1, 1) * 2 - 1)
        self.register_buffer("deviation", torch.tensor(IMAGENET_DEVIATION).view(3, 1, 1) * 2)

    def forward(self, image: Tensor) -> list[Tensor]:
        return list(self.stages(((image - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last)))

    @abstractmethod
    def stages(self, x: Tensor) -> Iterator[Tensor]: ...


class Vgg16(Backbone):
    """The last ReLU of each stage."""

    widths = (64, 128, 256, 512, 512)
    _LAYERS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.ModuleList()
        with safe_open(download("timm/vgg16.tv_in1k"), "pt") as file:
            for indices in self._LAYERS:
                block = nn.Sequential()
                for index in indices:
                    weight, bias = (file.get_tensor(f"features.{index}.{name}") for name in ("weight", "bias"))
                    block.extend([_frozen(weight, bias), nn.ReLU(inplace=True)])
                self.blocks.append(block)

    def stages(self, x: Tensor) -> Iterator[Tensor]:
        for index, block in enumerate(self.blocks):
            yield (x := block(functional.max_pool2d(x, 2) if index else x))


class ResNet18(Backbone):
    """The stem and the first two layers, with the batch norms folded into the convolutions."""

    widths = (64, 64, 128)

    def __init__(self) -> None:
        super().__init__()
        with safe_open(download("timm/resnet18.a1_in1k"), "pt") as file:

            def folded(conv: str, norm: str, stride: int = 1) -> nn.Conv2d:
                names = ("running_mean", "running_var", "weight", "bias")
                mean, variance, gain, shift = (file.get_tensor(f"{norm}.{name}").float() for name in names)
                gain = gain * (variance + 1e-5).rsqrt()
                return _frozen(file.get_tensor(f"{conv}.weight") * gain.view(-1, 1, 1, 1), shift - mean * gain, stride)

            def branch(name: str, stride: int) -> nn.Module:
                first, second = folded(f"{name}.conv1", f"{name}.bn1", stride), folded(f"{name}.conv2", f"{name}.bn2")
                return nn.Sequential(first, nn.ReLU(inplace=True), second)

            self.stem = folded("conv1", "bn1", 2)
            self.branches = nn.ModuleList(map(branch, ("layer1.0", "layer1.1", "layer2.0", "layer2.1"), (1, 1, 2, 1)))
            self.shortcut = folded("layer2.0.downsample.0", "layer2.0.downsample.1", 2)

    def stages(self, x: Tensor) -> Iterator[Tensor]:
        yield (x := self.stem(x).relu_())
        x = functional.max_pool2d(x, 3, 2, 1)
        for index, branch in enumerate(self.branches):
            x = branch(x).add_(self.shortcut(x) if index == 2 else x).relu_()
            if index % 2:
                yield x
