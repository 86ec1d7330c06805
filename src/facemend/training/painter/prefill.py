"""The smooth fill to which the painter adds detail. It is part of the exported network."""

import torch
from torch import Tensor
from torch.nn import functional

from facemend.face.parsing import HAIR, is_face


def push_pull(image: Tensor, known: Tensor) -> Tensor:
    """Fill smoothly: average the known pixels down to one, then go up again, keeping what each level knows.

    `image` is zero where `known` is.
    """
    if image.shape[-1] == 1:
        return image / (known + 1e-6)
    coarse = push_pull(functional.avg_pool2d(image, 2), functional.avg_pool2d(known, 2))
    trust = (2 * known).clamp(max=1)
    below = functional.interpolate(coarse, scale_factor=2.0, mode="bilinear")
    return image * (trust / known.clamp(min=1e-6)) + below * (1 - trust)


def prefill(image: Tensor, known: Tensor, labels: Tensor) -> Tensor:
    """Fill face, hair and background each from its own visible pixels, then spread what that misses at the edge.

    Without the first step a hidden face would start from the colour of the hair around it.
    """
    labels = labels[:, None, ::2, ::2].float()
    face, hair = is_face(labels).float(), (labels == HAIR).float()
    shares = functional.avg_pool2d(torch.cat([face, hair, 1 - face - hair], 1), 2)[:, :, None]
    # Cells on a border count for little, and a group that is wholly hidden takes the mean of the others.
    weights = shares.square().square() + 1e-3
    sources = ((functional.avg_pool2d(each, 4)[:, None] * weights).flatten(0, 1) for each in (image, known))
    groups = push_pull(*sources).unflatten(0, (-1, 3))
    base = functional.interpolate((shares * groups).sum(1), scale_factor=4.0, mode="bilinear")
    return base + push_pull(image - base * known, known)


def broad_gap(image: Tensor, known: Tensor, guide: Tensor) -> Tensor:
    """By how much a guide's tone differs from the picture's, carried across the hole.

    `guide` is its colours times its visible share, and that share, at the size of `image`.
    """
    colours, offered = guide.split((3, 1), 1)
    gap = push_pull(*(functional.avg_pool2d(each, 2) for each in (colours * known - image * offered, offered * known)))
    return functional.interpolate(gap, scale_factor=4.0, mode="bilinear")
