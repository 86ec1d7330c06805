"""DEGNet's targets (Figure 3), derived from landmarks and parsing."""

import math

import torch
from torch import Tensor

from facemend.face.parsing import OUTSIDE
from facemend.training.papers.dots import draw_dots

DILATION = 0.03  # Of the picture's width.
GAMMA = 0.5
_BROWS_EYES_NOSE_AND_MOUTH = slice(17, 68)
_DIRECTIONS = 32


def face_mask(points: Tensor, size: int) -> Tensor:
    """x_m: the convex hull of eyes, nose and mouth, stretched to the brows and dilated. `points` is N x 68 x 2.

    The hull is taken as an intersection of half-planes, each of which bounds every row on the left or on the right.
    """
    angles = (torch.arange(_DIRECTIONS, device=points.device) + 0.5) * 2 * math.pi / _DIRECTIONS
    x, y = angles.cos(), angles.sin()
    inner = points[:, _BROWS_EYES_NOSE_AND_MOUTH]
    reach = (inner[..., :1] * x + inner[..., 1:] * y).amax(1) + 2 * DILATION
    pixels = (torch.arange(size, device=points.device) + 0.5) * 2 / size - 1
    bounds = (reach[:, None] - pixels[:, None] * y) / x
    left, right = bounds.masked_fill(x > 0, -math.inf).amax(2), bounds.masked_fill(x < 0, math.inf).amin(2)
    return ((pixels >= left[..., None]) & (pixels <= right[..., None]))[:, None].float()


def landmark_image(points: Tensor, size: int) -> Tensor:
    """x_l"""
    return draw_dots(points, points.new_ones(points.shape[1], 1), size).float()


def foreground_weight(labels: Tensor) -> Tensor:
    """W_FB of Equation 4, with face and hair as the foreground, and no weight beyond the source picture."""
    return (GAMMA + (1 - GAMMA) * (labels != 0)) * (labels != OUTSIDE)
