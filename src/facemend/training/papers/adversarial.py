"""DCGAN-style discriminators, and the original GAN losses on their logits."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional


def halvings(widths: Sequence[int], norm: bool = False) -> nn.Sequential:
    """4 x 4 convolutions of stride 2 from RGB, each with a leaky ReLU. DCGAN has no norm in the first."""
    layers = nn.Sequential()
    for index, (inputs, outputs) in enumerate(pairwise((3, *widths))):
        layers.append(nn.Conv2d(inputs, outputs, 4, 2, 1))
        if norm and index:
            layers.append(nn.BatchNorm2d(outputs))
        layers.append(nn.LeakyReLU(0.2, inplace=True))
    return layers


def discriminator(widths: Sequence[int], size: int, norm: bool = False) -> nn.Sequential:
    """One logit for a whole picture of side `size`."""
    return nn.Sequential(halvings(widths, norm), nn.Flatten(), nn.Linear(widths[-1] * (size >> len(widths)) ** 2, 1))


def critic_loss(critic: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
    """-E log D(real) - E log(1 - D(fake))"""
    return functional.softplus(-critic(real).float()).mean() + functional.softplus(critic(fake.detach()).float()).mean()


def generator_loss(critic: nn.Module, fake: Tensor) -> Tensor:
    """-E log D(fake)"""
    return functional.softplus(-critic(fake).float()).mean()
