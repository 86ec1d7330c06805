"""Landmarks as a picture."""

import torch
from torch import Tensor


def draw_dots(points: Tensor, colours: Tensor, size: int) -> Tensor:
    """N x C x size x size, 0 to 1: a dot of about three pixels in its colour (K x C) for each point.

    `points` is N x K x 2, in unit coordinates.
    """
    pixels = torch.arange(size, device=points.device) + 0.5
    across, down = (2 - (pixels - (points[..., None] + 1) * size / 2).abs()).clamp(0, 1).unbind(2)
    return ((colours.T[:, None, :] * down.mT[:, None]) @ across[:, None]).clamp(max=1)
